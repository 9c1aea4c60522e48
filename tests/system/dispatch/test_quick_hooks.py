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
# Claiming ahead starts after 8 hooks that are quick beside a sync. One at a time, a loaded machine
# may never get there; with this many in the worker's input it always does.
WIDE = 64
# The worker stands at each of two events until a file appears, so the backlog cannot run out early.
WORKER = """
    import json, os, sys, time
    ran = os.open("ran", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for line in sys.stdin:
        event = json.loads(line)
        os.write(ran, f"{event['id']}\\n".encode())
        gate = {"700": "go", "1200": "finish"}.get(event["id"])
        while gate and not os.path.exists(gate):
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


def announcements(receiver, after="-"):
    """The ids in the stream. A resume adds one, and so does putting claims back."""
    [stream] = receiver.redis("KEYS", "*:news")
    return [entry[0] for entry in receiver.redis("XRANGE", stream, after, "+")]


@pytest.fixture(params=[1, WIDE])
def concurrency(request):
    return request.param


@pytest.fixture
def stalled(receiver, concurrency):
    """It has raced through half a backlog, and its worker stands at event 700."""
    worker = receiver.script("worker", WORKER, sys.executable)
    receiver.configure(hook=worker, hook_mode="worker", concurrency=concurrency)
    receiver.start().run("pause", "main")
    with Wire(receiver.port) as wire:
        for number in range(COUNT):
            wire.sendall(request_for(str(number)))
            assert wire.reply().status == 200
    last_arrival = announcements(receiver)[-1]
    receiver.run("resume", "main")
    wait_until(lambda: 700 in ran(receiver))
    if concurrency == WIDE:  # Past the last arrival and the resume, a reserve has gone back.
        wait_until(lambda: len(announcements(receiver, last_arrival)) > 2)
    return receiver


def test_a_stalled_hook_keeps_no_reserve_and_the_order_holds(stalled, concurrency):
    wait_until(lambda: [counts(stalled)[state] for state in ("done", "running")] == [700, concurrency])
    (stalled.folder / "go").touch()
    (stalled.folder / "finish").touch()
    wait_until(lambda: counts(stalled)["done"] == COUNT)
    assert ran(stalled) == list(range(COUNT))
    assert {event["attempts"] for event in stalled.events("--limit", COUNT)} == {1}


def test_a_kill_repeats_only_the_event_that_was_running(stalled, concurrency):
    redis_pid = stalled.redis_pid
    (stalled.folder / "go").touch()
    wait_until(lambda: len(ran(stalled)) > 900)
    stalled.kill()
    os.kill(redis_pid, signal.SIGKILL)
    assert len(ran(stalled)) < COUNT
    (stalled.folder / "finish").touch()
    stalled.start()
    wait_until(lambda: counts(stalled)["done"] == COUNT)
    runs = Counter(ran(stalled))
    assert sorted(runs) == list(range(COUNT)) and runs.total() <= COUNT + concurrency


def test_nothing_in_reserve_starts_after_a_pause(stalled, concurrency):
    (stalled.folder / "go").touch()
    stalled.run("pause", "main")
    started = len(ran(stalled)) + concurrency  # So many may be in the worker's input.
    (stalled.folder / "finish").touch()
    wait_until(lambda: counts(stalled)["running"] == 0)
    assert len(ran(stalled)) <= started < COUNT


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
