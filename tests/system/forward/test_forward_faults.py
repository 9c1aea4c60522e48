"""A target that misbehaves harms no other endpoint, and loses nothing."""
import os
import re
import resource
import socket
import subprocess
import time
from pathlib import Path

import pytest

from harness import wait_until
from harness.outcomes import deliver_all, wait_for_states
from harness.processes import cpu_seconds


def raw(start, again=b"", pause=0.0):
    """A reply of these bytes, and then of those in again without end."""
    def reply(handler):
        handler.wfile.write(start)
        while again and not handler.server.released.wait(pause):
            handler.wfile.write(again)
    return reply


def descriptors(receiver):
    return len(os.listdir(f"/proc/{receiver.pid}/fd"))


@pytest.mark.parametrize("reply, error", [
    (raw(b"", b" ", 60), "timeout"),
    (raw(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x", 0.05), "timeout"),
    (raw(b"HTTP/1.1 200 OK\r\n", b"X-Flood: x\r\n" * 1000), "no reply from 127.0.0.1: its headers are too long"),
    (raw(b"", b"HTTP/1.1 102 Processing\r\n\r\n" * 1000), "no reply from 127.0.0.1: its headers are too long"),
    (raw(b""), "no reply from 127.0.0.1: it closed the connection"),
    (raw(b"HTTP/1.1 200 OK\r\nX-Cut"), "no reply from 127.0.0.1: it closed the connection"),
    (raw(b"220 mail.example ESMTP\r\n"), "no reply from 127.0.0.1: it does not speak HTTP"),
], ids=["hangs", "trickles", "floods", "floods-1xx", "closes", "cut", "not-http"])
def test_without_a_whole_head_the_event_is_retried(make_receiver, app, reply, error):
    app.replies = [reply]
    forwarding = {"hook": None, "forward": app.url, "timeout": "1s" if error == "timeout" else "1m", "retry": "1h"}
    receiver = make_receiver({"main": forwarding, "other": forwarding | {"timeout": "1m"}}).start()
    deliver_all(receiver, "a")
    app.wait_for(1)
    deliver_all(receiver, "b", endpoint="other")
    assert wait_for_states(receiver, a="retrying", b="done")["a"]["last_error"] == error


@pytest.mark.parametrize("status, state", [(200, "done"), (500, "retrying")])
@pytest.mark.parametrize("again, pause", [(b"x" * 65536, 0), (b"x", 0.05), (b"", 0)],
                         ids=["floods", "trickles", "cut"])
def test_after_the_head_the_status_decides_whatever_the_body_does(forwarder, app, status, state, again, pause):
    app.replies = [raw(b"HTTP/1.1 %d X\r\nContent-Length: 999999999999\r\n\r\nstart" % status, again, pause)]
    receiver = forwarder(retry="1h")
    deliver_all(receiver, "a", "b")
    wait_for_states(receiver, a=state, b="done")
    [attempt] = receiver.json("events", "show", "main", "a")[0]["attempt_log"]
    assert attempt["output"].startswith("start") and len(attempt["output"]) <= 2048


def test_a_kept_connection_that_the_target_closes_costs_no_attempt(forwarder, app):
    receiver = forwarder(retry="none")
    deliver_all(receiver, "a")
    wait_for_states(receiver, a="done")
    app.connections[0].shutdown(socket.SHUT_RDWR)
    deliver_all(receiver, "b")
    wait_for_states(receiver, b="done")
    # It may also close just as the next request arrives, whose body must then be sent again.
    app.replies = [raw(b"")]
    deliver_all(receiver, "c", data={"text": "x" * 2_000_000})
    wait_for_states(receiver, c="done")
    assert app.ids() == ["a", "b", "c", "c"] and app.requests[2].body == app.requests[3].body
    app.replies = [raw(b""), (200, {}, b"")] * 8
    deliver_all(receiver, *(f"e{number}" for number in range(8)))
    wait_for_states(receiver, **{f"e{number}": "done" for number in range(8)})


def test_a_kept_connection_that_the_target_closes_does_not_keep_the_receiver_busy(forwarder, app):
    receiver = forwarder()
    deliver_all(receiver, "a")
    wait_for_states(receiver, a="done")
    port, before = app.connections[0].getpeername()[1], cpu_seconds(receiver.pid)
    app.connections[0].shutdown(socket.SHUT_RDWR)
    still_open = re.compile(rf":{port:04X} \S+ 0[18] ")
    wait_until(lambda: not still_open.search(Path("/proc/net/tcp").read_text()), "the receiver to close it")
    assert cpu_seconds(receiver.pid) - before < 1


def test_a_200_that_comes_before_the_body_has_gone_does_not_cut_it_short(make_receiver):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        server.settimeout(20)
        receiver = make_receiver(hook=None, forward="http://127.0.0.1:%d" % server.getsockname()[1],
                                 timeout="1500ms", retry="1h").start()
        deliver_all(receiver, "a", data={"text": "x" * 12_000_000})
        with server.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n")
            assert wait_for_states(receiver, a="retrying")["a"]["last_error"] == "timeout"


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_forward_that_is_cut_short_runs_again(make_receiver, app, end):
    app.replies = [app.hold]
    receiver = make_receiver(server={"stop_timeout": "100ms"}, hook=None, forward=app.url, retry="1ms").start()
    deliver_all(receiver, "a")
    app.wait_for(1)
    getattr(receiver, end)()
    wait_for_states(receiver.start(), a="done")
    assert app.ids() == ["a", "a"]
    assert end == "kill" or app.requests[1].headers["Webhook-Attempt"] == "1"


def test_pause_does_not_wait_for_a_target_that_hangs(forwarder, app):
    app.replies = [app.hold]
    receiver = forwarder()
    deliver_all(receiver, "a", "b")
    app.wait_for(1)
    receiver.run("pause", "main")
    app.released.set()
    wait_for_states(receiver, a="done", b="pending")
    assert app.ids() == ["a"]
    receiver.run("resume", "main")
    wait_for_states(receiver, b="done")


def with_slow_lookups(receiver):
    library = receiver.folder / "slow_lookup.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("slow_lookup.c")], check=True)
    receiver.env |= {"LD_PRELOAD": str(library),
                     "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
    return receiver


def test_the_descriptors_of_lookups_that_were_given_up_can_be_used_again(make_receiver):
    slow = {"hook": None, "forward": "http://slow.test", "timeout": "200ms", "retry": "1h", "concurrency": 8}
    loud = {"hook": "seq 100000; seq 100000 >&2", "concurrency": 8}  # It ends only if its output is read.
    receiver = with_slow_lookups(make_receiver({"main": slow, "loud": loud})).start()
    deliver_all(receiver, *"abcdefgh")
    wait_for_states(receiver, **dict.fromkeys("abcdefgh", "retrying"))
    deliver_all(receiver, *"stuvwxyz", endpoint="loud")
    wait_for_states(receiver, **dict.fromkeys("stuvwxyz", "done"))


def test_a_lookup_that_hangs_holds_up_neither_the_loop_nor_a_stop(make_receiver, app):
    common = {"hook": None, "retry": "1h"}
    slow = common | {"forward": app.url.replace("127.0.0.1", "slow.test")}
    receiver = make_receiver(
        {"main": slow | {"timeout": "200ms"}, "patient": slow, "unknown": common | {"forward": "http://no.test"}},
        {"stop_timeout": "100ms"})
    with_slow_lookups(receiver).start()
    deliver_all(receiver, "a")
    assert wait_for_states(receiver, a="retrying")["a"]["last_error"] == "timeout"
    deliver_all(receiver, "b", endpoint="unknown")
    assert wait_for_states(receiver, b="retrying")["b"]["last_error"].startswith("no reply from no.test: Could")

    wait_until((receiver.folder / "asked").exists, "the first lookup")
    (receiver.folder / "asked").unlink()
    deliver_all(receiver, "c", endpoint="patient")
    wait_until((receiver.folder / "asked").exists, "the lookup")
    began = time.monotonic()
    receiver.stop()
    assert time.monotonic() - began < 8  # A receiver that is stuck leaves only after 9 s.
    (receiver.folder / "answer").touch()
    wait_for_states(receiver.start(), c="done")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_our_own_want_of_descriptors_uses_no_attempt(forwarder, app, host):
    receiver = forwarder(forward=app.url.replace("127.0.0.1", host), retry="none")
    receiver.run("pause", "main")
    deliver_all(receiver, "a")
    limits = resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    receiver.run("resume", "main")
    receiver.wait_for_log("short of file descriptors")
    resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE, limits)
    wait_for_states(receiver, a="done")
    assert [request.headers["Webhook-Attempt"] for request in app.requests] == ["1"]


def test_concurrency_is_kept_and_an_idle_endpoint_holds_nothing(make_receiver, app):
    forwarding = {"hook": None, "forward": app.url, "concurrency": 8}
    receiver = make_receiver({"main": forwarding}).start()
    before = descriptors(receiver)
    receiver.configure({name: forwarding for name in ["main", *(f"idle{n}" for n in range(50))]}).run("reload")
    app.replies = [app.hold] * 9
    deliver_all(receiver, *(f"e{number}" for number in range(20)))
    app.wait_for(8)
    assert len(receiver.events("--state", "pending")) == 12 and len(app.requests) == 8
    app.released.set()
    wait_for_states(receiver, **{f"e{number}": "done" for number in range(20)})
    assert len(app.connections) == 8
    wait_until(lambda: all(each.fileno() < 0 for each in app.connections), "the connections to close")
    wait_until(lambda: descriptors(receiver) < before + 8, "their descriptors to close")
