"""Compressed bodies, which are recognised by their bytes and not by a header."""
import base64
import gzip
import hashlib
import json
import zlib

import pytest

from harness import wait_until
from harness.wider_senders import TOKEN, mac

BODY = b'{"id":"m1","type":"message.new","text":"Written by ada@example.com"}'
PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress}
SENDERS = "".join(f"""
    [sender {signs}]
    signature_header = X-Sig
    signs = {signs}
    id = json:id
    type = json:type
    """ for signs in ("sent", "decoded"))


def start(make_receiver, sender, **settings):
    return make_receiver(**{"sender": sender, "secret": TOKEN, "extra": SENDERS} | settings).start()


def post(receiver, sent, signed, **headers):
    return receiver.post("/main", sent, {"X-Sig": mac(TOKEN, signed)} | headers).outcome


@pytest.mark.parametrize("encoding", PACKERS)
def test_signed_after_compression(make_receiver, encoding):
    receiver = start(make_receiver, "sent", events="message.*")
    packed = PACKERS[encoding](BODY)
    assert post(receiver, packed, packed) == (200, "accepted")
    assert post(receiver, packed, packed, **{"Content-Encoding": "br"}) == (200, "duplicate")
    run, = receiver.hook.wait_for(1)
    assert (run.id, run.type, run.body) == ("m1", "message.new", packed)
    assert run.env["WEBHOOK_CONTENT_ENCODING"] == encoding


@pytest.mark.parametrize("encoding", PACKERS)
def test_signed_before_compression(make_receiver, encoding):
    receiver = start(make_receiver, "sent")
    packed = PACKERS[encoding](BODY)
    assert post(receiver, packed, BODY, **{"Content-Encoding": encoding}) == (401, "signature")
    wait_until(lambda: receiver.json("rejected", "list"), "the rejection")
    assert f"compressed ({encoding})" in receiver.run("rejected", "show").stdout

    receiver.configure(sender="decoded", secret=TOKEN, extra=SENDERS).run("reload")
    assert "verifies it" in receiver.run("rejected", "show").stdout
    receiver.run("rejected", "recover")
    run, = receiver.hook.wait_for(1)
    assert (run.id, run.body) == ("m1", BODY) and "WEBHOOK_CONTENT_ENCODING" not in run.env
    for sent in (BODY, packed, gzip.compress(BODY[:9]) + gzip.compress(BODY[9:])):
        assert post(receiver, sent, BODY) == (200, "duplicate")
    assert post(receiver, packed[:-1], BODY) == (401, "signature")
    assert "signed after compression" in receiver.run(
        "verify", "main", "-H", f"X-Sig: {mac(TOKEN, packed)}", "--body", "-", input=packed,
        text=False, status=1).stdout.decode()


def test_decoding_stops_at_max_body(make_receiver):
    def padded(id, size):
        start = json.dumps({"id": id}).encode()
        return start + b" " * (size - len(start))

    fits, too_large = padded("fits", 65536), padded("large", 65537)
    receiver = start(make_receiver, "decoded", max_body="64K")
    assert post(receiver, gzip.compress(too_large), too_large) == (413, "oversized")
    assert post(receiver, gzip.compress(fits), fits) == (200, "accepted")

    receiver.configure(sender="sent", secret=TOKEN, extra=SENDERS, max_body="64K").run("reload")
    undecodable = [gzip.compress(too_large), gzip.compress(BODY)[:-9]]
    for body in undecodable:
        assert post(receiver, body, body) == (200, "accepted")
    assert [run.id for run in receiver.hook.wait_for(3)] == [
        "fits", *(hashlib.sha256(body).hexdigest() for body in undecodable)]


def test_search_and_erase_read_the_decoded_body(make_receiver):
    receiver = start(make_receiver, "sent")
    packed = gzip.compress(BODY)
    assert b"ada@example.com" not in packed
    assert post(receiver, packed, packed) == (200, "accepted")
    assert post(receiver, packed, b"another") == (401, "signature")
    wait_until(lambda: receiver.events("--state", "done") and receiver.json("rejected", "list"))
    assert [event["id"] for event in receiver.events("--search", "ADA@example.com")] == ["m1"]
    receiver.run("erase", "--search", "ada@example.com", "--yes")
    assert receiver.events() == [] and receiver.json("rejected", "list") == []


def test_a_worker_is_told_the_encoding(receiver):
    worker = receiver.script("worker", 'IFS= read -r line; printf "%s\\n" "$line" > line.new; mv line.new line')
    receiver.configure(sender="sent", secret=TOKEN, extra=SENDERS, hook=worker, hook_mode="worker").start()
    packed = gzip.compress(BODY)
    assert post(receiver, packed, packed) == (200, "accepted")
    wait_until((receiver.folder / "line").exists, "the worker's line")
    line = json.loads((receiver.folder / "line").read_text())
    assert (line["content_encoding"], base64.b64decode(line["body_base64"])) == ("gzip", packed)
