"""What makes a delivery from LinkHarbor, Lobsite or LegalStack authentic, and a duplicate."""
import hashlib
import json
import time

import pytest

from harness import SECRET, SENDERS, event_body, sign

ACCEPTED, DUPLICATE = (200, "accepted"), (200, "duplicate")
TIMESTAMP, SIGNATURE = (400, "timestamp"), (401, "signature")


@pytest.fixture
def four(make_receiver):
    """An endpoint for each format, named after it."""
    return make_receiver({name: {"sender": name} for name in SENDERS}).start()


def post(receiver, sender, body, headers=None, **signing):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return receiver.deliver(endpoint=sender, body=body, headers=headers, **signing).outcome


def without(headers, name):
    return {key: value for key, value in headers.items() if key != name}


def test_only_fresh_authentic_deliveries_run_and_once_per_endpoint(four):
    now = int(time.time())
    for sender in SENDERS:
        body = event_body(sender, "same-everywhere", data={"name": "Zoë"})
        assert post(four, sender, body, secret="another") == SIGNATURE
        assert four.post(f"/{sender}", body + b" ", sign(sender, body)).outcome == SIGNATURE
        if sender != "legalstack-legacy":
            for timestamp in (now - 400, now + 400, now * 1000, f"+{now}", f"{now}.0", "", "9" * 30):
                assert post(four, sender, body, timestamp=timestamp) == TIMESTAMP, timestamp
            assert post(four, sender, body, timestamp=now - 400, secret="another") == TIMESTAMP
        assert post(four, sender, body, timestamp=now - 200) == ACCEPTED
        assert post(four, sender, body) == DUPLICATE
    runs = four.hook.wait_for(4)
    assert sorted((run.endpoint, run.id, run.body) for run in runs) == sorted(
        (name, "same-everywhere", event_body(name, "same-everywhere", data={"name": "Zoë"}))
        for name in SENDERS)


def test_what_is_signed_wins(four):
    headers = {"x-legalstack-event-id": "header", "x-legalstack-event-type": "header.type"}
    cases = [
        ({"id": "a", "submissionId": "no", "type": "t", "event": "no"}, "a", "t"),
        ({"id": None, "submissionId": "b", "type": "", "event": "e"}, "b", "e"),
        ({"id": ["no"], "submissionId": 7, "type": {"type": "no"}}, "7", "header.type"),
        (b'{"id": "no", "\\u0069d": "last", "type": "t"}', "last", "t"),
        ({"ID": "no", "data": {"id": "no"}, "Type": "no"}, "header", "header.type"),
    ]
    for body, _, _ in cases:
        assert post(four, "legalstack", body, headers) == ACCEPTED
    assert [(run.id, run.type) for run in four.hook.wait_for(5)] == [case[1:] for case in cases]

    assert post(four, "linkharbor", {"id": "first"}) == ACCEPTED
    assert post(four, "linkharbor", {"id": "second", "delivery_root": "first"}) == DUPLICATE


def test_a_replay_under_another_unsigned_id_is_a_duplicate(four):
    body, now = event_body("lobsite", "sub_1"), int(time.time())
    first = sign("lobsite", body, timestamp=now - 60, delivery_id="dlv_1")
    retry = sign("lobsite", body, timestamp=now, delivery_id="dlv_1")
    assert four.post("/lobsite", body, first).outcome == ACCEPTED
    assert four.post("/lobsite", body, retry).outcome == DUPLICATE
    for captured in (first, retry):
        time_entry, mac = captured["X-Lobsite-Signature"].split(",v1=")
        rewritten = f"v1={'0' * 64}, v1={mac.upper()},{time_entry}"
        for headers in (captured | {"X-Lobsite-Delivery": "dlv_2"},
                        captured | {"X-Lobsite-Delivery": "dlv_3", "X-Lobsite-Signature": rewritten},
                        without(captured, "X-Lobsite-Delivery")):
            assert four.post("/lobsite", body, headers).outcome == DUPLICATE
    assert post(four, "lobsite", event_body("lobsite", "sub_2"), delivery_id="dlv_2") == ACCEPTED

    # The same the other way round: first with no id at all, then with one added.
    for sender in ("lobsite", "legalstack", "legalstack-legacy"):
        assert post(four, sender, b"no id", timestamp=now) == ACCEPTED
        assert post(four, sender, b"no id", timestamp=now, delivery_id="added") == DUPLICATE


def test_text_cannot_move_between_a_linkharbor_id_and_its_body(four):
    headers = sign("linkharbor", b"b.c", delivery_id="a")
    assert four.post("/linkharbor", b"c", headers | {"X-LinkHarbor-Delivery-Id": "a.b"}
                     ).outcome == SIGNATURE
    assert four.post("/linkharbor", b"b.c", without(headers, "X-LinkHarbor-Delivery-Id")
                     ).outcome == SIGNATURE
    assert four.post("/linkharbor", b"b.c", headers).outcome == ACCEPTED
    assert four.hook.wait_for(1)[0].id == "a"


def test_the_legacy_format_is_no_fallback(four):
    body = event_body("legalstack", "evt_1")
    legacy = sign("legalstack-legacy", body)
    assert four.post("/legalstack", body, legacy).outcome == TIMESTAMP
    assert four.post("/legalstack", body, sign("legalstack", body) | legacy).outcome == SIGNATURE
    assert four.post("/legalstack-legacy", body, sign("legalstack", body)).outcome == SIGNATURE
    assert four.post("/legalstack-legacy", body, legacy).outcome == ACCEPTED
    assert post(four, "legalstack-legacy", b"guarded", delivery_id="unsigned") == ACCEPTED
    keys = four.redis("KEYS", "*legalstack-legacy}:id:*") + four.redis("KEYS", "*}:guard:*")
    assert [round(four.redis("TTL", key) / 86400) for key in keys] == [400] * 3


def test_content_never_refuses_or_merges(four):
    awkward = [b'"\\ud83d"', b'"\\u0000"', b"[" * 100000 + b"]" * 100000, b"1e999999", b'"\xff"']
    expected = []
    for number, data in enumerate(awkward):
        body = b'{"data": %s, "id": "id-%d"}' % (data, number)
        assert post(four, "legalstack", body) == ACCEPTED
        expected.append((f"id-{number}", body))
    for body, id, header in [(b'{"id": 9007199254740992}', "9007199254740992", None),
                             (b'{"id": 9007199254740993}', "9007199254740993", None),
                             (b'{"id": "cut", "data": [', "header-1", "header-1"),
                             (b'{"id": "cut"} and more', "header-2", "header-2"),
                             (b"a=1&b=2", hashlib.sha256(b"a=1&b=2").hexdigest(), None),
                             (b"", hashlib.sha256(b"").hexdigest(), None)]:
        assert post(four, "legalstack", body, delivery_id=header) == ACCEPTED
        expected.append((id, body))
    assert [(run.id, run.body) for run in four.hook.wait_for(len(expected))] == expected


def test_ids_that_no_environment_can_hold_stay_different(four):
    ids = ["a\0b", "a\0c", "a", "a\\x00b", "\ud83d", "\ud83e", "x" * 200000 + "1", "x" * 200000 + "2"]
    for id in ids:
        assert post(four, "legalstack", {"id": id, "type": id}) == ACCEPTED
    shown = [run.id for run in four.hook.wait_for(len(ids))]
    assert post(four, "legalstack", {"id": shown[0]}) == ACCEPTED
    assert post(four, "legalstack", {"id": ids[0]}) == DUPLICATE
    assert len({run.id for run in four.hook.wait_for(len(ids) + 1)}) == len(ids) + 1


def test_repeats_are_refused_and_any_secret_verifies(make_receiver):
    receiver = make_receiver(secret=["older", SECRET]).start()
    body = event_body("linkharbor", "one")
    headers = sign("linkharbor", body)
    for name, outcome in [("X-LinkHarbor-Signature", SIGNATURE), ("X-LinkHarbor-Timestamp", TIMESTAMP),
                          ("X-LinkHarbor-Delivery-Id", SIGNATURE)]:
        assert receiver.post("/main", body, headers | {name.lower(): headers[name]}).outcome == outcome
    assert receiver.post("/main", body, headers).outcome == ACCEPTED
    assert receiver.deliver("two", secret="older").outcome == ACCEPTED
