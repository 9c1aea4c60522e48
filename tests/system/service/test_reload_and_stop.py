"""A reload is all or nothing, and neither it nor a stop fails a request."""
import fcntl
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PROGRAM, SECRET, event_body, is_alive, sign, wait_until
from harness.wire import Wire, head

ACCEPTED = (200, "accepted")


def test_a_reload_reads_the_secrets_again(make_receiver):
    receiver = make_receiver(secret=None, secret_file="secret")
    (receiver.folder / "secret").write_text("the old secret\n")
    receiver.start()
    (receiver.folder / "secret").write_text("the new secret\n")
    assert receiver.deliver(secret="the old secret").outcome == ACCEPTED
    assert receiver.run("reload").stdout == "reloaded\n"
    assert receiver.deliver(secret="the old secret").status == 401
    assert receiver.deliver(secret="the new secret").outcome == ACCEPTED


@pytest.mark.parametrize("server, endpoint, named", [
    ({}, {"hook": "./missing"}, "missing"),
    ({}, {"timeuot": "1s"}, "timeuot"),
    ({"redis_prefix": "other"}, {}, "redis_prefix needs a restart"),
])
def test_a_faulty_reload_changes_nothing(receiver, server, endpoint, named):
    receiver.start()
    receiver.configure({"main": {"secret": "another secret"} | endpoint, "added": {}}, server)
    assert named in receiver.run("reload", status=2).stderr
    receiver.signal(signal.SIGHUP)
    receiver.wait_for_log("reload.failed", named)
    assert receiver.deliver(secret=SECRET).outcome == ACCEPTED
    assert receiver.deliver(endpoint="added").status == 404


def test_reloads_under_traffic_fail_no_request(make_receiver):
    receiver = make_receiver(hook="true").start()
    done = threading.Event()

    def send(_):
        outcomes = {receiver.deliver().outcome}
        while not done.is_set():
            outcomes.add(receiver.deliver().outcome)
        return outcomes

    with ThreadPoolExecutor(3) as pool:
        senders = pool.map(send, range(3))
        try:
            for _ in range(8):
                receiver.run("reload")
        finally:
            done.set()
        assert set.union(*senders) == {ACCEPTED}


def test_a_reload_says_that_a_new_endpoint_has_no_secret(receiver):
    forms = {"secret": None, "secret_file": "mistyped", "optional": "yes"}
    receiver.start().configure({"main": {}, "forms": forms})
    assert "forms was added, but is off: it has no secret" in receiver.run("reload").stdout


def test_a_removed_endpoint_keeps_its_events(make_receiver):
    both = {"main": {}, "forms": {}}
    receiver = make_receiver(both).start()
    receiver.run("pause", "forms")
    receiver.deliver("kept", endpoint="forms")
    assert "forms was removed" in receiver.configure().run("reload").stdout
    receiver.wait_for_log("endpoint.unconfigured", "endpoint=forms", "events=1")
    assert "forms was added" in receiver.configure(both).run("reload").stdout
    receiver.run("resume", "forms")
    assert receiver.hook.wait_for()[0].id == "kept"


def test_a_reload_applies_a_new_memory_cap(receiver):
    receiver.start()
    receiver.configure(server={"memory": "2G"}).run("reload")
    wait_until(lambda: receiver.redis("CONFIG", "GET", "maxmemory")[1] == b"%d" % (2 << 30))


def test_reload_without_a_receiver_says_so(receiver):
    assert "no receiver is running" in receiver.run("reload", status=1).stderr


def test_a_stop_answers_what_is_under_way(receiver):
    receiver.start()
    redis_pid = receiver.redis_pid
    body = event_body("linkharbor", "late")
    start = head("/main", sign("linkharbor", body) | {"Content-Length": len(body)})
    with Wire(receiver.port, start + body[:5]) as upload, Wire(receiver.port) as idle:
        receiver.signal(signal.SIGTERM)
        receiver.wait_for_log("serve.stopping")
        assert idle.is_hung_up()
        with pytest.raises(ConnectionRefusedError):
            Wire(receiver.port)
        upload.sendall(body[5:])
        reply = upload.reply()
    assert (reply.outcome, reply.headers["Connection"]) == (ACCEPTED, "close")
    assert receiver.wait() == 0
    wait_until(lambda: not is_alive(redis_pid))
    receiver.start()
    assert receiver.hook.wait_for()[0].id == "late"


def test_a_stalled_upload_does_not_hold_up_a_stop(make_receiver):
    receiver = make_receiver(server={"stop_timeout": "100ms", "request_timeout": "1h"}).start()
    with Wire(receiver.port, head("/main", {"Content-Length": 10})):
        receiver.stop()


def test_a_stop_spools_what_a_frozen_redis_has_not_answered(make_receiver, redis):
    receiver = make_receiver(server={"stop_timeout": "100ms", "redis": redis.url}).start()
    redis.signal(signal.SIGSTOP)
    body = event_body("linkharbor", "e1")
    request = head("/main", sign("linkharbor", body) | {"Content-Length": len(body)}) + body
    with Wire(receiver.port, request) as wire:
        receiver.stop()
        assert wire.reply().outcome == ACCEPTED
    redis.signal(signal.SIGCONT)
    receiver.start()
    assert receiver.hook.wait_for()[0].id == "e1"


def test_a_log_that_nobody_reads_stalls_nothing(make_receiver):
    receiver = make_receiver(hook="true")
    receiver.process = subprocess.Popen([PROGRAM, "serve"], cwd=receiver.folder, env=receiver.env,
                                        stderr=subprocess.PIPE)
    with receiver.process.stderr as log:
        assert any(b"serve.ready" in line for line in log)
        for n in range(60):
            assert receiver.deliver(f"{n}" + "x" * 2000).outcome == ACCEPTED
        receiver.stop()


def test_a_stop_does_not_wait_for_ever_for_what_hangs(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    redis.kill()
    assert receiver.deliver("a").outcome == ACCEPTED
    spool = os.open(receiver.state_dir / "spool", os.O_RDONLY)
    try:
        fcntl.flock(spool, fcntl.LOCK_EX)  # as an erasure that someone has suspended
        redis.start()
        receiver.wait_for_log("redis.up", count=2)
        assert receiver.deliver("b").outcome == ACCEPTED
        receiver.stop()
    finally:
        os.close(spool)
    assert [run.id for run in receiver.start().hook.wait_for(2)] == ["a", "b"]


def test_a_shorter_request_timeout_applies_to_connections_old_and_new(make_receiver):
    receiver = make_receiver(server={"request_timeout": "1h"}).start()
    start = head("/main", {"Content-Length": 10})
    with Wire(receiver.port, start) as old:
        receiver.configure(server={"request_timeout": "1s"}).run("reload")
        with Wire(receiver.port, start) as new:
            assert (new.reply().status, old.reply().status) == (408, 408)
