"""Public keys, signed addresses and handshakes, with the built-in senders that use them."""
import hashlib
import json
import time
from urllib.parse import urlencode

import pytest

from harness import wait_until
from harness.wider_senders import (KINDS, PUBLIC, TOKEN, VERIFY_TOKEN, WIDER_SENDERS, Key, b64,
                                   headers_for, mac, make, secret_of, settings, twilio_signature)

ACCEPTED, DUPLICATE = (200, "accepted"), (200, "duplicate")
TAKEN = {"discord": (204, ""), "twilio": (200, ""), "xero": (200, "")}


def configured(receiver, *names, **more):
    secrets = {name: secret_of(receiver.folder, name) for name in names}
    receiver.configure({name: settings(name, secrets[name]) | more for name in names})
    return secrets


def post(receiver, name, delivery):
    return receiver.post(f"/{name}", delivery.body, delivery.headers)


@pytest.mark.parametrize("copied", [False, True], ids=["built in", "copied from `senders NAME`"])
def test_each_is_verified_named_and_deduplicated(receiver, copied):
    secrets = configured(receiver, *WIDER_SENDERS)
    if copied:
        receiver.configure(
            {name: settings(name, secrets[name]) | {"sender": f"my-{name}"} for name in WIDER_SENDERS},
            extra="".join(receiver.run("senders", name).stdout.replace("[sender ", "[sender my-")
                          for name in WIDER_SENDERS))
    receiver.start()
    sent = {name: make(name, secrets[name]) for name in WIDER_SENDERS}
    for name, delivery in sent.items():
        forged = post(receiver, name, make(name, secret_of(receiver.folder, name, "other")))
        assert (forged.status, forged.word) == (401, "" if name == "xero" else "signature"), name
        assert post(receiver, name, delivery).outcome == TAKEN.get(name, ACCEPTED), name
        assert post(receiver, name, delivery).outcome == TAKEN.get(
            name, ACCEPTED if name == "dropbox" else DUPLICATE), name
    runs = receiver.hook.wait_for(len(sent) + 1)
    assert sorted(event["endpoint"] for event in receiver.events()) == sorted([*sent, "dropbox"])
    for run in runs:
        delivery = sent[run.endpoint]
        assert (run.body, run.id, run.type) == (delivery.body, delivery.id or run.id, delivery.type)


def test_each_is_judged_by_verify_and_recovered_once(receiver):
    real = {name: secret_of(receiver.folder, name, "real") for name in WIDER_SENDERS}
    configured(receiver, *WIDER_SENDERS)
    receiver.start()
    sent = {name: make(name, real[name]) for name in WIDER_SENDERS}
    assert {post(receiver, name, sent[name]).status for name in sent} == {401}
    wait_until(lambda: len(receiver.json("rejected", "list")) == len(sent), "the rejections")
    receiver.configure({name: settings(name, real[name]) for name in sent})
    for name, delivery in sent.items():
        options = [word for header in delivery.headers.items() for word in ("-H", ": ".join(header))]
        assert receiver.run("verify", name, *options, "--body", "-", input=delivery.body.decode()
                            ).stdout.startswith("authentic\n"), name
    receiver.run("reload")
    assert receiver.json("rejected", "recover")[0]["recovered"] == len(sent)
    assert receiver.json("rejected", "recover")[0]["duplicate"] == len(sent)
    assert {run.endpoint: run.body for run in receiver.hook.wait_for(len(sent))} == {
        name: delivery.body for name, delivery in sent.items()}


def test_send_reaches_each_hook(receiver):
    secrets = configured(receiver, *WIDER_SENDERS)
    assert "openssl genpkey" in receiver.run("send", "discord", status=2).stderr
    test_keys = {name: Key(receiver.folder, name, "test").file for name in KINDS}
    receiver.configure({name: settings(name, secrets[name]) | {"secret_file": test_keys.get(name)}
                        for name in WIDER_SENDERS}).start()
    for name in WIDER_SENDERS:
        receiver.run("send", name)
    receiver.run("send", "twilio", "--body", "-", input='{"a": 1}')
    assert sorted(run.endpoint for run in receiver.hook.wait_for(len(WIDER_SENDERS) + 1)) == sorted(
        [*WIDER_SENDERS, "twilio"])
    printed = receiver.run("send", "token", "--print").stdout
    assert "Bearer PUT-THE-TOKEN-HERE" in printed and TOKEN not in printed


@pytest.mark.parametrize("sender", KINDS)
def test_a_public_key_as_people_save_it(receiver, sender):
    key = Key(receiver.folder, sender)
    delivery = make(sender, key)
    options = [word for header in delivery.headers.items() for word in ("-H", ": ".join(header))]
    receiver.configure(sender=sender, secret=None, secret_file="public")
    for text in (key.shown, key.pem, key.pem.replace("\n", "\r\n"), key.pem.replace("\n", "\\n"),
                 key.pem.replace("\n", " ")):
        (receiver.folder / "public").write_bytes(text.encode())
        receiver.run("verify", "main", *options, "--body", "-", input=delivery.body.decode())
    other = Key(receiver.folder, next(name for name in KINDS if name != sender))
    for text in (other.pem, other.shown, key.shown[:-8], "0" * 64, "SG.an-api-key"):
        (receiver.folder / "public").write_text(text)
        assert "is not a secret for" in receiver.run("check", status=2).stderr
    (receiver.folder / "public").write_text(key.pem)
    receiver.configure(sender="github", secret=None, secret_file="public")
    assert "is not a secret for" in receiver.run("check", status=2).stderr


def test_a_stale_request_is_refused(receiver):
    names = ["discord", "hubspot", "sendgrid", "twitch"]
    secrets = configured(receiver, *names)
    receiver.start()
    for name in names:
        stale = make(name, secrets[name], now=time.time() - 26 * 3600)
        assert post(receiver, name, stale).outcome == (400, "timestamp"), name


def test_a_sender_that_signs_the_address_needs_it(receiver):
    for public_url, fault in [(None, "needs a public_url"), ("hooks.example/in", "whole address")]:
        receiver.configure(sender="square", public_url=public_url)
        assert fault in receiver.run("check", status=2).stderr
    delivery = make("square", TOKEN)
    options = [word for header in delivery.headers.items() for word in ("-H", ": ".join(header))]
    for public_url, story in [(f"{PUBLIC}/square/", "has no / at its end"),
                              ("http://hooks.example/square", "starts with https://"),
                              (f"{PUBLIC}/elsewhere", "public_url must be exactly")]:
        receiver.configure(sender="square", secret=TOKEN, public_url=public_url)
        assert story in receiver.run("verify", "main", *options, "--body", "-", status=1,
                                     input=delivery.body.decode()).stdout


def test_twilio_signs_the_query_and_the_sorted_fields(receiver):
    secret = configured(receiver, "twilio")["twilio"]
    receiver.start()

    def status(query, body, url, pairs):
        signature = twilio_signature(secret, url, pairs)
        return receiver.post(f"/twilio{query}", body, {"X-Twilio-Signature": signature}).status

    url, pairs = f"{PUBLIC}/twilio", [("Digits", "1"), ("CallSid", "CA1")]
    form = urlencode(pairs).encode()
    assert status("?step=1%2B+", form, url + "?step=1%2B+", pairs) == 200
    assert status("?step=2", form, url + "?step=2", pairs) == 200
    assert status("?step=3", form, "https://hooks.example:443/twilio?step=3", pairs) == 200
    assert status("?step=4", form, url + "?step=2", pairs) == 401
    for moved in (b"Digits=1&CallSid=CA1&Digits=1", b"CallSidCA1Digits=1", b"CallSid=CA1Digits1"):
        assert status("?step=2", moved, url + "?step=2", pairs) == 200

    document = b'{"a": 1}'
    query = "?bodySHA256=" + hashlib.sha256(document).hexdigest()
    assert status(query, document, url + query, []) == 200
    assert status(query, b'{"a": 2}', url + query, []) == 401
    assert status("", document, url, []) == 401
    assert status("", b"a&" * 10001, url, [("a", "")]) == 401
    assert [run.body for run in receiver.hook.wait_for(4)] == [form, form, form, document]
    assert len(receiver.events()) == 4


def test_hubspot_signs_the_address_with_its_punctuation_unescaped(receiver):
    secret = configured(receiver, "hubspot")["hubspot"]
    receiver.start()
    ms = str(int(time.time() * 1000))
    signature = mac(secret, f"POST{PUBLIC}/hubspot?to=a@b%20c[]{ms}".encode(), encode=b64)
    headers = {"X-HubSpot-Signature-v3": signature, "X-HubSpot-Request-Timestamp": ms}
    assert receiver.post("/hubspot?to=a%40b%20c", b"[]", headers).outcome == ACCEPTED
    assert receiver.post("/hubspot?to=a@b%20c", b"[]", headers).outcome == DUPLICATE
    assert receiver.post("/hubspot?to=a@b%20c[", b"]", headers).outcome == DUPLICATE


def test_get_handshakes_echo_bounded_plain_text(receiver):
    configured(receiver, "dropbox", "meta", "square")
    receiver.start()
    reply = receiver.request("GET", "/dropbox?challenge=%3Cb%3Eabc")
    assert (reply.status, reply.text) == (200, "<b>abc")
    assert reply.headers["Content-Type"].startswith("text/plain")
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    for query, status in [("", 405), ("challenge=" + "a" * 1025, 403), ("challenge=a%0Ab", 403),
                          ("challenge=a%00b", 403)]:
        assert receiver.request("GET", f"/dropbox?{query}").status == status
    assert receiver.request("GET", "/square?challenge=abc").status == 405
    assert receiver.post("/dropbox?challenge=abc", b"", {}).status == 401

    query = "hub.mode=subscribe&hub.challenge=123&hub.verify_token="
    assert receiver.request("GET", f"/meta?{query}{VERIFY_TOKEN}")[:2] == (200, "123")
    for wrong in ("", VERIFY_TOKEN[:-1], VERIFY_TOKEN + "x"):
        assert receiver.request("GET", f"/meta?{query}{wrong}").outcome == (403, "handshake")
    receiver.wait_for_log("the verify token does not match", count=3)
    assert VERIFY_TOKEN[:-1] not in receiver.log and receiver.events() == []
    assert "handshake" in receiver.run("verify", "meta", "--get", "--query", query + VERIFY_TOKEN).stdout
    assert "403" in receiver.run("verify", "meta", "-H", f"GET /meta?{query}x HTTP/1.1", status=1).stdout


def test_the_verify_token_is_checked(receiver):
    assert "no verify_token" in receiver.configure(sender="meta").run("check").stdout
    assert "too short" in receiver.configure(sender="meta", verify_token="short").run("check", status=2).stderr
    assert "no handshake" in receiver.configure(verify_token=VERIFY_TOKEN).run("check", status=2).stderr


def test_signed_handshakes_are_answered_only_when_signed(receiver):
    secrets = configured(receiver, "discord", "twitch", "xero")
    receiver.start()
    for name, document, answer in [
        ("discord", {"type": 0}, (204, "")),
        ("discord", {"type": 1, "id": "1"}, (200, '{"type":1}')),
        ("twitch", {"challenge": "pogchamp", "subscription": {}}, (200, "pogchamp")),
        ("twitch", {"challenge": "a" * 1025}, (200, "")),
        ("xero", {"events": [], "lastEventSequence": 0, "entropy": "x"}, (200, "")),
    ]:
        body = json.dumps(document).encode()
        assert receiver.post(f"/{name}", body, headers_for(name, secrets[name], body))[:2] == answer
        other = secret_of(receiver.folder, name, "other")
        assert receiver.post(f"/{name}", body, headers_for(name, other, body)).status == 401
    assert receiver.events() == []


def test_a_handshake_of_your_own(make_receiver):
    receiver = make_receiver(sender="mine", secret=TOKEN, extra="""
        [sender mine]
        signature_header = X-Sig
        handshake = get query:ping == * and query:mode != off reply pong {query:ping}
        handshake = signed json:kind == hello reply {"a": "{json:a}", "mac": "{hmac:json:a}"}
        """).start()
    assert receiver.request("GET", "/main?ping=1")[:2] == (200, "pong 1")
    assert receiver.request("GET", "/main?ping=1&mode=off").status == 405
    body = json.dumps({"kind": "hello", "a": 'x"y'}).encode()
    assert json.loads(receiver.post("/main", body, {"X-Sig": mac(TOKEN, body)}).text) == {
        "a": 'x"y', "mac": mac(TOKEN, b'x"y')}
