"""Requests that are unusual but honest: each gets an answer and, if it is refused, a log line."""
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest

from harness import event_body, sign
from harness.admin import Admin
from harness.wire import Wire, chunked, head

KB, MB = 1 << 10, 1 << 20


def request(id, target="/main", headers=(), size=0, chunk=None):
    body = event_body("linkharbor", id, data={"text": "x" * size})
    framing = ("Transfer-Encoding", "chunked") if chunk else ("Content-Length", len(body))
    return (head(target, [*headers, *sign("linkharbor", body).items(), framing]) +
            (chunked(body, chunk) if chunk else body))


def outcome(receiver, data):
    with Wire(receiver.port, data) as wire:
        return wire.reply().outcome


def test_each_way_to_write_the_clients_address(receiver):
    receiver.start()
    for number, (lines, client) in enumerate([
        (["203.0.113.7:51234"], "203.0.113.7"),
        (['"203.0.113.7:51234"'], "203.0.113.7"),
        (["[2001:db8::7]"], "2001:db8::7"),
        (["[2001:DB8:0::7]:443"], "2001:db8::7"),
        (['"[2001:db8::7]:443"'], "2001:db8::7"),
        (["2001:db8::7:51234"], "2001:db8::7"),
        (["2001:db8::7:443"], "2001:db8::7:443"),
        (["fe80::7%eth0"], "fe80::7"),
        (["[fe80::7%25eth0]:80"], "fe80::7"),
        (["::ffff:203.0.113.7"], "203.0.113.7"),
        (["[::ffff:203.0.113.7]:80"], "203.0.113.7"),
        (["::ffff:203.0.113.7:80"], "203.0.113.7"),
        (["192.0.2.1,203.0.113.7:1,\t[::1]:2 , ,127.0.0.2:3,"], "203.0.113.7"),
        (["192.0.2.1", "203.0.113.7:1", "127.0.0.2"], "203.0.113.7"),
        (["unknown, 203.0.113.7"], "203.0.113.7"),
        # What stands before an address that a proxy hid is only the client's own claim.
        (["192.0.2.1, unknown"], "127.0.0.1"),
        (["192.0.2.1, _hidden, 127.0.0.2"], "127.0.0.2"),
        (["["], "127.0.0.1"), (['"'], "127.0.0.1"), ([":"], "127.0.0.1"), ([""], "127.0.0.1"),
        (["1" * 100], "127.0.0.1"),
    ]):
        outcome(receiver, request(f"e{number}", headers=[("X-Forwarded-For", each) for each in lines]))
        assert receiver.wait_for_log("delivery.accepted", f"id=e{number} ").endswith(f"client={client}"), lines


def test_a_whole_address_as_the_target(make_receiver):
    receiver = make_receiver({"main": {}, "root": {"path": "/"}}).start()
    for number, (target, endpoint) in enumerate([
        ("http://host/main", "main"), ("HTTPS://Host:8443/main/", "main"),
        ("http://user:word@[::1]:80/m%61in?next=http://other/path", "main"),
        ("http://host", "root"), ("http://host?to=/main", "root"), ("http://host%2Fmain", "root"),
    ]):
        assert outcome(receiver, request(f"e{number}", target)) == (200, "accepted")
        receiver.wait_for_log("delivery.accepted", f"id=e{number} endpoint={endpoint}")
    assert outcome(receiver, head("http://host/healthz", {}, "GET")) == (200, "ok")
    assert outcome(receiver, request("x", "http://main/other")) == (404, "unknown")
    assert outcome(receiver, head("*", {}, "OPTIONS")) == (404, "unknown")


@pytest.mark.parametrize("size", [0, 100 * KB])
def test_a_head_below_the_limit_is_accepted_whatever_fills_it(receiver, size):
    receiver.start()
    for number, filling in enumerate([
        {"headers": [("Cookie", "a=" + "x" * 8000)]},
        {"headers": [("Cookie", "a=" + "x" * 14000)]},
        {"headers": [("Cookie", "; ".join(f"c{n}=" + "x" * 75 for n in range(100)))]},
        {"headers": [("X-Long", "x" * 16000)]},
        {"headers": [(f"X-{n}", "x" * 50) for n in range(200)]},
        {"target": "/main?" + "&".join(f"p{n}=1" for n in range(400))},
        {"target": "/main?" + "a&" * 7900},
    ]):
        assert outcome(receiver, request(f"e{number}", size=size, **filling)) == (200, "accepted"), number


def test_a_head_that_is_refused_is_logged_and_counted(receiver):
    admin = Admin(receiver)
    proxied = ("X-Forwarded-For", "203.0.113.7")
    known = ("endpoint=main", "client=203.0.113.7")
    headers_lost = ("endpoint=main",)  # the library needs their memory for its reply
    cases = [
        (head("/main", [proxied, ("X-Long", "x" * 20 * KB)]), 431, known),
        (head("/main", [proxied, ("X-Long", "x" * 40 * KB)]), 431, headers_lost),
        (head("/main", [proxied, ("Cookie", "a=" + "x" * 20 * KB)]), 431, known),
        (head("/main", [proxied, ("Cookie", "a=b;" * 1000)]), 431, headers_lost),
        (head("/main", [proxied, *[("A", "b")] * 1000]), 431, headers_lost),
        (head("/main?" + "x" * 20 * KB, [proxied]), 431, known),
        (head("/main?" + "x" * 40 * KB, []), 414, ()),
        (head("/main", [proxied, ("Content-Length", "ten")]), 400, known),
        (head("/main", [proxied, ("Transfer-Encoding", "chunked")]) + b"zz\r\n", 400, known),
        (b"POST /main HTTP/3.0\r\n\r\n", 505, ()),
    ]
    for number, (data, status, texts) in enumerate(cases, 1):
        with Wire(receiver.port, data) as wire:
            assert wire.recv(12) == b"HTTP/1.1 %d" % status, number
        line = receiver.wait_for_log("delivery.refused", count=number)
        assert all(text in line for text in (f"status={status}", *texts)), number
    metrics = admin.metrics()
    assert metrics['deliveries_total{endpoint="main",result="too_large"}'] == 6
    assert metrics['deliveries_total{endpoint="main",result="malformed"}'] == 2
    assert metrics["unrouted_requests_total"] == 2
    receiver.stop()
    assert len(receiver.log_lines("delivery.refused")) == len(cases)


@pytest.mark.parametrize("chunk", [None, 5000])
def test_a_client_that_closes_its_sending_half_gets_its_reply(receiver, chunk):
    receiver.start()
    for size in (0, 100 * KB, 900 * KB, 5 * MB):
        with Wire(receiver.port, request(f"e{size}", size=size, chunk=chunk)) as wire:
            wire.shutdown(socket.SHUT_WR)
            assert wire.reply().outcome == (200, "accepted"), size


@pytest.mark.parametrize("chunk", [None, 1000])
def test_uploads_that_do_not_fit_together_take_turns(make_receiver, chunk):
    receiver = make_receiver(server={"upload_memory": "8M"}, max_body="3M", hook="true").start()
    together = Barrier(8)

    def upload(number):
        data = request(f"e{number}", size=2 * MB, chunk=chunk)
        with Wire(receiver.port) as wire:
            together.wait()
            wire.sendall(data)
            return wire.reply().outcome

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(upload, range(8))) == [(200, "accepted")] * 8


def test_a_body_that_fills_upload_memory_passes_beside_small_ones(make_receiver):
    receiver = make_receiver(server={"upload_memory": "2M"}, max_body="2M", hook="true").start()
    body = bytes(2 * MB)
    large = head("/main", sign("linkharbor", body) | {"Content-Length": len(body)}) + body
    with ExitStack() as stack:
        small = [request(f"e{number}") for number in range(5)]
        wires = [stack.enter_context(Wire(receiver.port, data[:-1])) for data in small]
        wires.append(stack.enter_context(Wire(receiver.port, large[:-1])))
        for wire in wires:
            wire.wait_until_read()
        assert receiver.deliver().outcome == (200, "accepted")
        for wire, data in reversed(list(zip(wires, [*small, large]))):
            wire.sendall(data[-1:])
            assert wire.reply().outcome == (200, "accepted")


def test_a_slow_and_large_upload_holds_up_a_modest_one_only_briefly(make_receiver):
    receiver = make_receiver(server={"upload_memory": "16M"}, max_body="16M").start()
    with Wire(receiver.port, head("/main", {"Content-Length": 16 * MB}) + bytes(15 * MB)) as slow:
        slow.wait_until_read()
        assert receiver.deliver().status == 200
        with Wire(receiver.port, request("modest", size=70 * KB)) as modest:
            while not select.select([modest, slow], [], [], 0.5)[0]:
                slow.sendall(bytes(32 * KB))
            assert modest.reply().outcome == (200, "accepted")
    receiver.wait_for_log("delivery.refused", "status=503", "upload_memory")


def test_an_upload_that_awaits_its_turn_does_not_spoil_a_stop(make_receiver):
    receiver = make_receiver(server={"upload_memory": "1M", "request_timeout": "1s"}, max_body="1M").start()
    start = head("/main", {"Content-Length": MB}) + bytes(100 * KB)
    with Wire(receiver.port, start) as first, Wire(receiver.port, start) as second:
        assert receiver.deliver().status == 200
        receiver.stop()
        assert {first.reply().status, second.reply().status} <= {408, 503}
