"""The main job: receive, verify, deduplicate, run the hook."""
import json
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import SECRET, SENDERS, event_body, sign, wait_until
from harness.wire import Wire, chunked, head

ACCEPTED, DUPLICATE, IGNORED = (200, "accepted"), (200, "duplicate"), (200, "ignored")


def keys(receiver, pattern):
    return receiver.redis("KEYS", f"webhook-receiver:{{main}}:{pattern}")


@pytest.mark.parametrize("sender", SENDERS)
def test_an_event_runs_once_even_over_a_restart(make_receiver, sender):
    receiver = make_receiver(sender=sender).start()
    body = '{ "id":"e1",\r\n "data": "Ünïcödé \\ud83d 日本" }\n'.encode()
    assert receiver.deliver(body=body).outcome == ACCEPTED
    assert receiver.deliver(body=body).outcome == DUPLICATE
    receiver.hook.wait_for()
    receiver.restart()
    assert receiver.deliver(body=body).outcome == DUPLICATE
    assert receiver.deliver("e2").outcome == ACCEPTED
    first, second = receiver.hook.wait_for(2)
    assert (first.body, second.id) == (body, "e2")


def test_of_simultaneous_copies_one_is_accepted(receiver):
    receiver.start()
    with ThreadPoolExecutor(16) as pool:
        words = list(pool.map(lambda n: receiver.deliver(f"e{n % 4}").word, range(64)))
    assert (words.count("accepted"), words.count("duplicate")) == (4, 60)
    assert sorted(run.id for run in receiver.hook.wait_for(4)) == ["e0", "e1", "e2", "e3"]
    assert receiver.redis("HLEN", "webhook-receiver:{main}:events") == 4


def deliver_together(receiver, ids):
    bodies = [event_body("linkharbor", event_id) for event_id in ids]
    wires = [Wire(receiver.port, head("/main", sign("linkharbor", body)
                                      | {"Content-Length": len(body)})) for body in bodies]
    receiver.request("GET", "/healthz")
    receiver.signal(signal.SIGSTOP)
    for wire, body in zip(wires, bodies):
        wire.sendall(body)
    receiver.signal(signal.SIGCONT)
    return [wire.reply().outcome for wire in wires]


def test_requests_that_arrive_together_share_a_write(receiver):
    receiver.start()
    assert deliver_together(receiver, map(str, range(30))) == [ACCEPTED] * 30
    assert receiver.redis("XLEN", "webhook-receiver:news") <= 4


def test_an_id_expires_and_a_duplicate_does_not_prolong_it(make_receiver):
    receiver = make_receiver(dedup_ttl="1h").start()
    receiver.deliver("e1")
    [key] = keys(receiver, "id:*")
    assert 3500 < receiver.redis("TTL", key) <= 3600
    receiver.redis("EXPIRE", key, 100)
    assert receiver.deliver("e1").outcome == DUPLICATE
    assert receiver.redis("TTL", key) <= 100
    receiver.redis("PEXPIRE", key, 1)
    wait_until(lambda: not receiver.redis("EXISTS", key))
    assert receiver.deliver("e1").outcome == ACCEPTED
    assert [run.id for run in receiver.hook.wait_for(2)] == ["e1", "e1"]


@pytest.mark.parametrize("size", [0, 65536, 65537, 1 << 20, (3 << 20) + 1])
def test_bodies_of_any_size_arrive_whole_and_their_duplicates_leave_nothing(receiver, size):
    body = random.Random(size).randbytes(size)
    receiver.start()
    assert receiver.deliver(body=body, delivery_id="d").outcome == ACCEPTED
    assert receiver.deliver(body=body, delivery_id="d").outcome == DUPLICATE
    assert receiver.hook.wait_for()[0].body == body
    assert [receiver.redis("TTL", key) for key in keys(receiver, "body:*")] == [-1] * (size > 65536)


def test_a_chunked_body_and_a_kept_alive_connection(receiver):
    receiver.start()
    bodies = [event_body("linkharbor", f"e{n}", data={"text": "x" * 100_000}) for n in range(2)]
    with Wire(receiver.port) as wire:
        for body in bodies:
            wire.sendall(head("/main", sign("linkharbor", body) | {"Transfer-Encoding": "chunked"})
                         + chunked(body, 777))
            assert wire.reply().outcome == ACCEPTED
    assert [run.body for run in receiver.hook.wait_for(2)] == bodies


def test_a_refusal_is_named_and_leaves_nothing(receiver):
    receiver.start()
    body = event_body("linkharbor", "e1", data={"name": "a visitor's text"})
    assert receiver.deliver(body=body, secret="wrong").outcome == (401, "signature")
    assert receiver.deliver(body=body, timestamp=int(time.time()) - 400).outcome == (400, "timestamp")
    assert receiver.post("/main", body, {}).outcome == (400, "timestamp")
    assert receiver.post("/other", body, sign("linkharbor", body)).status == 404
    reply = receiver.request("GET", "/main")
    assert (reply.status, reply.headers["Allow"]) == (405, "POST")
    receiver.wait_for_log("delivery.refused", "cause=", count=5)
    flags = b"webhook-receiver:{main}:flags"  # which its queue writes at the start
    assert wait_until(lambda: keys(receiver, "*"), "the first sync") == [flags]
    assert receiver.redis("HGETALL", flags) == [b"untried_after", b"0"]

    headers = sign("linkharbor", body) | {"Authorization": "Basic cHJveHk6cGFzcw=="}
    assert receiver.post("/main", body, headers).outcome == ACCEPTED
    receiver.wait_for_log("delivery.accepted", "id=e1", "endpoint=main")
    [stored] = receiver.redis("HVALS", "webhook-receiver:{main}:events")
    for private in SECRET, headers["X-LinkHarbor-Signature"][7:], "cHJveHk6cGFzcw":
        assert private not in receiver.log and private.encode() not in stored
    assert "visitor" not in receiver.log


@pytest.mark.parametrize("path", ["/a/b?x=1", "/a/b/", "//a///b"])
def test_the_spelling_of_a_path_makes_no_difference(make_receiver, path):
    receiver = make_receiver(path="/a/b").start()
    body = event_body("linkharbor", "e1")
    assert receiver.post(path, body, sign("linkharbor", body)).outcome == ACCEPTED


def test_endpoints_that_share_a_path_take_what_is_theirs(make_receiver):
    receiver = make_receiver({
        "pages": {"path": "/in", "events": "page.*"},
        "all": {"path": "/in", "events": "page.* form.*"},
        "other": {"path": "/in", "secret": "another secret"},
    }).start()
    assert receiver.deliver("p", type="page.published").outcome == ACCEPTED
    assert receiver.deliver("p", type="page.published").outcome == DUPLICATE
    assert receiver.deliver("f", type="form.submitted").outcome == ACCEPTED
    assert receiver.deliver("d", type="domain.verified").outcome == IGNORED
    assert receiver.deliver("p", endpoint="other").outcome == ACCEPTED
    assert receiver.deliver("x", secret="nobody's").status == 401
    assert sorted((run.endpoint, run.id) for run in receiver.hook.wait_for(4)) == [
        ("all", "f"), ("all", "p"), ("other", "p"), ("pages", "p")]
    assert [event["id"] for event in receiver.events("--state", "ignored")] == ["d"]


def test_an_endpoint_without_its_secret_is_closed(make_receiver):
    receiver = make_receiver(secret=None, secret_env="UNSET", optional="yes").start()
    receiver.wait_for_log("endpoint.off", "endpoint=main")
    assert receiver.deliver(secret="").status == 404


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_request_text_stays_on_its_own_log_line(make_receiver, log_format):
    receiver = make_receiver(server={"log_format": log_format}).start()
    hostile = 'a\nforged line\x1b[2J" x=\u202e'
    receiver.deliver(hostile)
    receiver.request("GET", "/%0aforged%1b%ff")
    line = receiver.wait_for_log("delivery.accepted")
    receiver.wait_for_log("delivery.refused")
    receiver.stop()
    assert not any(character in receiver.log for character in ("\nforged", "\x1b", "\u202e"))
    if log_format == "json":
        assert json.loads(line)["id"] == hostile
        assert all(json.loads(line)["event"] for line in receiver.log_lines())


@pytest.mark.parametrize("trusted, forwarded, client", [
    (None, "198.51.100.7", "198.51.100.7"),
    (None, "192.0.2.1, 2001:db8::1", "2001:db8::1"),
    (None, "not an address", "127.0.0.1"),
    ("127.0.0.1 192.0.2.0/24", "203.0.113.9, 198.51.100.7, 192.0.2.1", "198.51.100.7"),
    ("192.0.2.0/24", "198.51.100.7", "127.0.0.1"),
])
def test_only_trusted_proxies_name_the_client(make_receiver, trusted, forwarded, client):
    receiver = make_receiver(server={"trusted_proxies": trusted}).start()
    receiver.deliver(headers={"X-Forwarded-For": forwarded})
    assert receiver.wait_for_log("delivery.accepted").endswith(f"client={client}")


def test_health(receiver):
    receiver.start()
    assert receiver.request("GET", "/healthz").outcome == (200, "ok")
    assert receiver.request("HEAD", "/healthz").status == 200
    assert receiver.request("POST", "/healthz").status == 405


def test_flushed_scripts_lose_nothing_and_leave_nothing(receiver):
    receiver.start()
    receiver.redis("SCRIPT", "FLUSH")
    assert receiver.deliver("e1").outcome == ACCEPTED
    assert receiver.hook.wait_for()[0].id == "e1"
    assert receiver.redis("HLEN", "webhook-receiver:{main}:events") == 1


def test_data_of_another_format_is_left_alone(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.stop()
    assert redis("HGET", "webhook-receiver:meta", "format") == b"2"
    redis("HSET", "webhook-receiver:meta", "format", 3)
    assert "format 3" in receiver.run("serve", status=2).stderr


def test_a_long_state_dir_works_and_is_private(make_receiver):
    receiver = make_receiver(server={"state_dir": "s" * 150}).start()
    assert receiver.deliver().outcome == ACCEPTED
    assert (receiver.folder / ("s" * 150)).stat().st_mode & 0o777 == 0o700


def test_without_redis_server_the_start_says_so(receiver):
    receiver.env["PATH"] = str(receiver.folder)
    assert "redis-server is not on PATH" in receiver.run("serve", status=2).stderr


def test_a_script_that_fails_after_remembering_an_id_keeps_its_event(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start("--role", "intake")
    receiver.deliver("old")
    redis("ACL", "SETUSER", "default", "-hsetnx")  # which only dropping the duplicate needs
    assert deliver_together(receiver, ["new", "old"]) == [ACCEPTED] * 2
    redis("ACL", "SETUSER", "default", "+hsetnx")
    receiver.wait_for_log("spool.drained")
    receiver.restart()
    wait_until(lambda: "new" in receiver.hook.ids())
