"""Events are claimed ahead of quick hooks. Nothing that users rely on may show it."""
import os
import signal
import socket
import struct
import sys
from collections import Counter

import pytest

from harness import event_body, sign, wait_until
from harness.wire import Wire, head

COUNT = 1500
WORKER = """
    import json, os, sys, time
    ran = os.open("ran", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for line in sys.stdin:
        event = json.loads(line)
        os.write(ran, f"{event['id']}\\n".encode())
        while event["id"] == "700" and not os.path.exists("go"):
            time.sleep(0.001)
        print(event["seq"], "ok", flush=True)
"""


def request_for(event_id):
    body = event_body("linkharbor", event_id)
    return head("/main", sign("linkharbor", body) | {"Content-Length": len(body)}) + body


def ran(receiver):
    path = receiver.folder / "ran"
    return list(map(int, path.read_text().split())) if path.exists() else []


def counts(receiver):
    return receiver.json("status")[0]


@pytest.fixture
def stalled(receiver):
    """It has raced through half a backlog, and its worker stands at event 700."""
    receiver.configure(hook=receiver.script("worker", WORKER, sys.executable), hook_mode="worker")
    receiver.start().run("pause", "main")
    with Wire(receiver.port) as wire:
        for number in range(COUNT):
            wire.sendall(request_for(str(number)))
            assert wire.reply().status == 200
    receiver.run("resume", "main")
    wait_until(lambda: 700 in ran(receiver))
    return receiver


def test_a_stalled_hook_keeps_no_reserve_and_the_order_holds(stalled):
    wait_until(lambda: [counts(stalled)[state] for state in ("done", "running")] == [700, 1])
    (stalled.folder / "go").touch()
    wait_until(lambda: counts(stalled)["done"] == COUNT)
    assert ran(stalled) == list(range(COUNT))
    assert {event["attempts"] for event in stalled.events("--limit", COUNT)} == {1}


def test_a_kill_repeats_only_the_event_that_was_running(stalled):
    (stalled.folder / "go").touch()
    wait_until(lambda: len(ran(stalled)) > 900)
    redis_pid = stalled.redis_pid
    stalled.kill()
    os.kill(redis_pid, signal.SIGKILL)
    stalled.start()
    wait_until(lambda: counts(stalled)["done"] == COUNT)
    runs = Counter(ran(stalled))
    assert sorted(runs) == list(range(COUNT)) and runs.total() <= COUNT + 1


def test_nothing_in_reserve_starts_after_a_pause(stalled):
    (stalled.folder / "go").touch()
    stalled.run("pause", "main")
    started = len(ran(stalled)) + 1  # one may be in the worker's input
    wait_until(lambda: counts(stalled)["running"] == 0)
    assert len(ran(stalled)) <= started


def test_a_result_that_redis_never_got_survives_a_kill(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.hook.then("until [ -e go ]; do sleep 0.01; done")
    receiver.deliver("e1")
    receiver.hook.wait_for()
    redis.kill()
    (receiver.folder / "go").touch()
    receiver.wait_for_log("hook.done")
    receiver.kill()
    redis.start()
    receiver.start()
    wait_until(lambda: counts(receiver)["done"] == 1)
    assert receiver.hook.ids() == ["e1"]


def test_senders_that_hang_up_while_their_write_is_under_way(receiver):
    receiver.configure(hook="true").start()
    for number in range(200):
        with Wire(receiver.port, request_for(str(number))) as wire:
            wire.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", number % 2, 0))
    assert all(receiver.deliver(str(number)).status == 200 for number in range(200))
    wait_until(lambda: counts(receiver)["done"] == 200)
