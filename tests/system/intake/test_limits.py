"""What a stranger can make the receiver hold: bytes, time, connections and log lines."""
import re
import resource
import select
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from harness import PROGRAM, event_body, sign, wait_until
from harness.wire import Wire, chunked, head

MB = 1 << 20
BODY = event_body("linkharbor", "e1")

measures_memory = pytest.mark.skipif(b"__asan_init" in PROGRAM.read_bytes(),
                                     reason="the sanitizer's own memory would be measured")


def peak_bytes(receiver):
    status = Path(f"/proc/{receiver.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


def stall(stack, receiver, declared, sent):
    wire = stack.enter_context(Wire(receiver.port, head("/main", {"Content-Length": declared})))
    with suppress(ConnectionError):
        wire.sendall(bytes(sent))
    return wire


def test_a_declared_excess_is_refused_before_the_upload(make_receiver):
    receiver = make_receiver(max_body="1K").start()
    with Wire(receiver.port, head("/main", {"Content-Length": 1025, "Expect": "100-continue"})) as wire:
        assert wire.recv(12) == b"HTTP/1.1 413"
    assert receiver.deliver(body=bytes(1024)).outcome == (200, "accepted")
    receiver.wait_for_log("delivery.refused", "status=413", "max_body")


def test_a_chunked_excess_is_refused(make_receiver):
    receiver = make_receiver(max_body="1K").start()
    start = head("/main", {"Transfer-Encoding": "chunked"})
    with Wire(receiver.port, start + chunked(bytes(1025), 100)) as wire:
        assert wire.reply().status == 413
    with Wire(receiver.port, start) as wire, pytest.raises(ConnectionError):
        for _ in range(1000):
            wire.sendall(b"%x\r\n%b\r\n" % (MB, bytes(MB)))


def test_the_smaller_limit_on_a_shared_path_holds_for_its_own_events(make_receiver):
    receiver = make_receiver({"small": {"path": "/in", "events": "a", "max_body": "1K"},
                              "large": {"path": "/in", "events": "b"}}).start()
    assert receiver.deliver(type="a", data={"x": "x" * 2000}).status == 413
    assert receiver.deliver(type="b", data={"x": "x" * 2000}).outcome == (200, "accepted")


@pytest.mark.parametrize("framing", [
    [("Content-Length", len(BODY)), ("Transfer-Encoding", "chunked")],
    [("Content-Length", len(BODY)), ("Content-Length", 3)],
    [("Transfer-Encoding", "gzip, chunked")],
    [("Transfer-Encoding", "chunked"), ("Transfer-Encoding", "identity")],
    [("Content-Length", len(BODY)), ("Transfer-Encoding ", "chunked")],
    [("Content-Length", "-1")],
])
def test_ambiguous_framing_is_refused(receiver, framing):
    receiver.start()
    request = head("/main", [*sign("linkharbor", BODY).items(), *framing]) + BODY
    with Wire(receiver.port, request) as wire:
        assert wire.recv(12) in (b"HTTP/1.1 400", b"HTTP/1.1 501")
    assert receiver.deliver(body=BODY).outcome == (200, "accepted")


@pytest.mark.parametrize("name, status", [("X-LinkHarbor-Signature", 401),
                                          ("X-LinkHarbor-Timestamp", 400)])
def test_a_repeated_header_is_refused(receiver, name, status):
    receiver.start()
    headers = sign("linkharbor", BODY) | {"Content-Length": len(BODY)}
    with Wire(receiver.port, head("/main", [*headers.items(), (name, headers[name])]) + BODY) as wire:
        assert wire.reply().status == status


@pytest.mark.parametrize("start", [b"P", b"POST /main HTTP/1.1\r\nX: ",
                                   head("/main", {"Content-Length": 9999})])
def test_a_trickle_ends_at_the_deadline(make_receiver, start):
    receiver = make_receiver(server={"request_timeout": "1s"}).start()
    with Wire(receiver.port, start) as wire:
        def has_ended():
            with suppress(ConnectionError):
                wire.sendall(b"x")
            return select.select([wire], [], [], 0.1)[0]

        wait_until(has_ended)
    if b"Length" in start:
        receiver.wait_for_log("delivery.refused", "status=408", "request_timeout")


def test_at_the_connection_cap_the_most_silent_makes_way(make_receiver):
    receiver = make_receiver(server={"max_connections": 16}).start()
    with ExitStack() as stack:
        idle = [stack.enter_context(Wire(receiver.port)) for _ in range(60)]
        assert receiver.deliver().outcome == (200, "accepted")
        assert all(wire.is_hung_up() for wire in idle[:44])


def test_at_the_memory_cap_the_most_silent_upload_makes_way(make_receiver):
    receiver = make_receiver(server={"upload_memory": "2M"}, max_body="1M").start()
    with ExitStack() as stack:
        stalled = [stall(stack, receiver, MB, MB - 1) for _ in range(3)]
        [first, *_] = select.select(stalled, [], [], 30)[0]
        assert first.reply().outcome == (503, "unavailable")
        assert wait_until(lambda: receiver.deliver(body=bytes(MB)).status == 200)


@measures_memory
def test_two_thousand_stalled_uploads_keep_nobody_out(receiver):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    receiver.start()
    with ExitStack() as stack:
        for _ in range(2000):
            stall(stack, receiver, 20 * MB, 150_000)
        assert receiver.deliver().outcome == (200, "accepted")
        assert peak_bytes(receiver) < 250e6


@measures_memory
def test_memory_when_idle_and_for_the_largest_body(receiver):
    receiver.start()
    assert peak_bytes(receiver) < 17e6
    body = b'{"data":[' + b"0," * (25 * MB // 2 - 16) + b'0],"id":"last"}'
    assert receiver.deliver(body=body).outcome == (200, "accepted")
    [run] = receiver.hook.wait_for()
    assert run.id == "last" and run.body == body
    assert peak_bytes(receiver) < 150e6


def test_refusals_are_logged_at_a_bounded_rate_and_all_counted(receiver):
    receiver.start()
    with Wire(receiver.port) as wire:
        for _ in range(1500):
            wire.sendall(head("/main", {"Content-Length": 0}))
            assert wire.reply().status == 400
    receiver.stop()
    logged = receiver.log_lines("delivery.refused ")
    unlogged = sum(map(int, re.findall(r"delivery.refused_unlogged count=(\d+)", receiver.log)))
    assert unlogged > 0 and len(logged) + unlogged == 1500
