"""What a forward sends, and what each reply does to its event."""
import base64
import email.utils
import gzip
import hmac
import json
import random
import time

import pytest

from harness import event_body, free_port, wait_until
from harness.certificates import certificate
from harness.outcomes import deliver_all, wait_for_states
from harness.web import WebService

KEYS = [b"k" * 32, b"n" * 24]
SECRETS = ["whsec_" + base64.b64encode(key).decode() for key in KEYS]
TOKEN = "T0KEN-in-the-address"


def signature(key, request):
    message = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}."
    return "v1," + base64.b64encode(hmac.digest(key, message.encode() + request.body, "sha256")).decode()


def attempts(receiver, id):
    return receiver.json("events", "show", "main", id)[0]["attempt_log"]


def test_the_body_goes_unchanged_with_its_headers_over_one_connection(forwarder, app):
    receiver = forwarder(forward_header=["Authorization: Bearer abc", "X-Client:acme"])
    bodies = [event_body("linkharbor", "a", data={"name": "Zoë"}), b"",
              event_body("linkharbor", "b", data={"text": "x" * 3_000_000}),
              gzip.compress(event_body("linkharbor", "c"))]
    for body in bodies:
        assert receiver.deliver(body=body).status == 200
    first, _, large, packed = app.wait_for(4)
    assert [request.body for request in app.requests] == bodies
    assert first.path == "/leads?a[]=1"
    assert {name.lower(): value for name, value in first.headers.items() if name != "User-Agent"} == {
        "host": app.origin.removeprefix("http://"), "accept": "*/*", "content-type": "application/json",
        "content-length": str(len(bodies[0])), "webhook-id": "a", "idempotency-key": "a",
        "webhook-endpoint": "main", "webhook-sender": "linkharbor", "webhook-attempt": "1",
        "webhook-event-type": "form.submitted", "authorization": "Bearer abc", "x-client": "acme"}
    assert "Expect" not in large.headers and packed.headers["Content-Encoding"] == "gzip"
    wait_for_states(receiver, a="done", b="done", c="done")
    assert len(app.connections) == 1


def test_each_attempt_is_signed_anew_with_every_secret(forwarder, app):
    receiver = forwarder(forward_secret=SECRETS, retry="1s")
    app.replies = [(500, {}, b"")]
    deliver_all(receiver, "a", data={"text": "x" * 400_000})
    first, second = app.wait_for(2)
    for request in first, second:
        assert request.headers["webhook-signature"].split() == [signature(key, request) for key in KEYS]
    assert int(first.headers["webhook-timestamp"]) < int(second.headers["webhook-timestamp"]) <= time.time()
    assert [request.headers["Webhook-Attempt"] for request in app.requests] == ["1", "2"]


def test_an_odd_id_or_type_adds_no_header_and_merges_with_no_other(forwarder, app):
    choose = random.Random(12)
    ids = ["a.b", "a_b", " a", "a ", "a\r\nX-Evil: 1", "a\0b", "é", "x" * 300, "x" * 301, "\ud83d", "~"]
    ids += {"".join(choose.choices("ab. \r\n\t:~é\0", k=choose.choice([3, 200]))) for _ in range(30)}
    receiver = forwarder(forward_secret=SECRETS[0])
    for id in ids:
        assert receiver.deliver(id, type=id).outcome == (200, "accepted")
    app.wait_for(len(ids))
    assert len(set(app.ids())) == len(ids) and app.ids()[1] == "a_b"
    assert len({tuple(request.headers.keys()) for request in app.requests}) == 1
    for request, id in zip(app.requests, app.ids()):
        assert id.isascii() and id.isprintable() and "." not in id and len(id) <= 255
        assert request.headers["Idempotency-Key"] == id
        assert request.headers["webhook-signature"] == signature(KEYS[0], request)


def test_the_status_decides_the_state_and_begins_the_error(forwarder, app):
    states = {200: "done", 204: "done", 400: "dead", 422: "dead", 302: "retrying", 307: "retrying",
              401: "retrying", 404: "retrying", 429: "retrying", 500: "retrying", 503: "retrying"}
    app.replies = [(status, {"Location": "/elsewhere", "Retry-After": "soon" if status in (429, 503) else "9"},
                    b"" if status == 204 else b"its words") for status in states]
    receiver = forwarder(retry="1h")
    deliver_all(receiver, *(f"e{status}" for status in states))
    events = wait_for_states(receiver, **{f"e{status}": state for status, state in states.items()})
    assert events["e404"]["last_error"] == "404 from 127.0.0.1: its words"
    assert events["e302"]["last_error"].startswith("302 from 127.0.0.1 (redirects are not followed)")
    assert [(each["detail"], each["output"]) for each in attempts(receiver, "e200")] == [
        ("200 from 127.0.0.1", "its words")]
    assert len(app.requests) == len(states)


@pytest.mark.parametrize("status, wait", [(429, lambda: "0"),
                                          (503, lambda: email.utils.formatdate(time.time() + 1, usegmt=True))])
def test_retry_after_uses_no_attempt_and_holds_the_whole_endpoint(forwarder, app, status, wait):
    times = []

    def reply(first):
        return lambda _: times.append(time.monotonic()) or (
            (status, {"retry-after": wait()}, b"slow down") if first else (200, {}, b""))

    app.replies = [reply(True), reply(False), reply(False)]
    receiver = forwarder(retry="none")
    deliver_all(receiver, "a", "b")
    wait_for_states(receiver, a="done", b="done")
    assert app.ids() == ["a", "a", "b"] and times[1] - times[0] >= 0.99
    assert {request.headers["Webhook-Attempt"] for request in app.requests} == {"1"}


def test_a_target_that_keeps_asking_for_a_wait_shows_its_error_and_holds_every_receiver(make_receiver, redis, app):
    app.replies = [(429, {"Retry-After": "1"}, b"wait"), (429, {"Retry-After": "9" * 30}, b"slow down")]
    first, second = (make_receiver(server={"redis": redis.url}, hook=None, forward=app.url, retry="none")
                     for _ in range(2))
    deliver_all(first.start(), "a", "b")
    wait_until(lambda: [event for event in first.events()
                        if event.get("last_error") == "429 from 127.0.0.1: slow down"], "the last error")
    deliver_all(second.start(), "c")
    first.stop()
    wait_for_states(second, a="pending", b="pending", c="pending")
    assert app.ids() == ["a", "a"]


def test_nothing_shows_more_of_the_address_than_its_host(make_receiver, app):
    address = f"127.0.0.1:{{}}/hooks/{TOKEN}?key={TOKEN}"
    common = {"hook": None, "retry": "none", "forward_header": f"X-Key: {TOKEN}"}
    receiver = make_receiver({
        "main": common | {"forward": f"http://u:{TOKEN}@" + address.format(app.server_port)},
        "closed": common | {"forward": f"http://u:{TOKEN}@" + address.format(free_port())},
        "plain": common | {"forward": "https://" + address.format(app.server_port)},
    }, {"log_level": "debug"}).start()
    app.replies = [lambda handler: (404, {}, f"Cannot POST {handler.path}".encode())]
    for name in receiver.endpoints:
        deliver_all(receiver, name, endpoint=name)
    events = wait_for_states(receiver, main="dead", closed="dead", plain="dead")
    assert events["closed"]["last_error"] == "no reply from 127.0.0.1: cannot connect: Connection refused"
    assert events["main"]["last_error"].startswith("404 from 127.0.0.1: Cannot POST ***")
    assert app.requests[0].headers["Authorization"] == "Basic " + base64.b64encode(f"u:{TOKEN}".encode()).decode()
    shown = [receiver.run("events", "show", name, name).stdout for name in receiver.endpoints]
    assert TOKEN not in receiver.log + json.dumps([events, shown]) + receiver.run("check").stdout


def test_tls_is_checked_and_a_reload_changes_whom_it_trusts(make_receiver, tmp_path):
    right = certificate(tmp_path, "right", "IP:127.0.0.1")
    other = certificate(tmp_path, "other", "DNS:other.example")
    trusted = tmp_path / "trusted.pem"
    trusted.write_text(right.read_text())
    with WebService(right) as app, WebService(other) as misnamed:
        common = {"hook": None, "retry": "none", "forward": app.url}
        receiver = make_receiver({
            "main": common | {"forward_ca_file": trusted}, "system": common,
            "misnamed": common | {"forward": misnamed.url, "forward_ca_file": other}}).start()
        for name in receiver.endpoints:
            deliver_all(receiver, name, endpoint=name)
        events = wait_for_states(receiver, main="done", system="dead", misnamed="dead")
        assert all("certificate" in events[id]["last_error"] for id in ("system", "misnamed"))

        trusted.write_text(other.read_text())
        receiver.run("reload")
        deliver_all(receiver, "later")
        wait_for_states(receiver, later="dead")
        assert (app.ids(), misnamed.ids()) == (["main"], [])


def test_a_proxy_is_used_only_where_the_endpoint_names_it(make_receiver, app):
    with WebService() as proxy:
        common = {"hook": None, "forward": app.url}
        receiver = make_receiver(
            {"main": common, "proxied": common | {"env": "http_proxy"},
             "excepted": common | {"env": ["http_proxy", "no_proxy=127.0.0.1"]}},
            env={"http_proxy": proxy.origin, "ALL_PROXY": proxy.origin, "no_proxy": "", "NO_PROXY": ""}).start()
        for name in receiver.endpoints:
            deliver_all(receiver, name, endpoint=name)
        wait_for_states(receiver, main="done", proxied="done", excepted="done")
        assert (sorted(app.ids()), proxy.ids()) == (["excepted", "main"], ["proxied"])


def test_a_reload_switches_between_a_forward_and_a_hook_while_one_is_under_way(forwarder, app):
    app.replies = [app.hold]
    receiver = forwarder(concurrency=2)
    deliver_all(receiver, "a")
    app.wait_for(1)
    receiver.configure(concurrency=2).run("reload")
    deliver_all(receiver, "b")
    wait_for_states(receiver, a="running", b="done")
    app.released.set()
    receiver.configure(hook=None, forward=app.origin + "/new").run("reload")
    deliver_all(receiver, "c")
    wait_for_states(receiver, a="done", c="done")
    assert (receiver.hook.ids(), app.ids(), app.requests[1].path) == (["b"], ["a", "c"], "/new")
