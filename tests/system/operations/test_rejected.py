"""Rejected requests: what is kept, how it is shown, and what recovery lets through."""
import json
import os
import shutil
import signal
import time
from datetime import datetime

import pytest

from harness import SECRET, SENDERS, event_body, sign, wait_until
from harness.wire import Wire, head

RENEWED = "fedcba9876543210fedcba9876543210"


def kept(receiver, count, *arguments):
    """Rejected requests are written after their reply."""
    return wait_until(lambda: len(rows := receiver.json("rejected", "list", *arguments)) == count
                      and rows, f"{count} refusals")


def recover(receiver, *arguments):
    [counts] = receiver.json("rejected", "recover", *arguments)
    return {outcome: count for outcome, count in counts.items() if count}


def refusal_files(receiver):
    return list(receiver.state_dir.glob("refusals/*/*"))


def disk_bytes(receiver):
    try:
        return sum(path.stat().st_size for path in refusal_files(receiver))
    except FileNotFoundError:
        return disk_bytes(receiver)


def expire_guards(receiver):
    guards = receiver.redis("KEYS", "*:guard:*")
    assert guards
    receiver.redis("DEL", *guards)


@pytest.mark.parametrize("sender", SENDERS)
def test_a_late_secret_loses_nothing_and_lets_nothing_else_in(make_receiver, sender):
    receiver = make_receiver(sender=sender).start()
    assert receiver.deliver("early").status == 200
    for id, secret in [("a", RENEWED), ("forged", "guess"), ("b", RENEWED), ("a", RENEWED),
                       ("early", RENEWED)]:
        assert receiver.deliver(id, secret=secret).outcome == (401, "signature")
    assert {row["standing"] for row in kept(receiver, 5)} == {"refused"}
    assert recover(receiver) == {"refused": 5}

    receiver.configure(sender=sender, secret=RENEWED).run("reload")
    assert [row["standing"] for row in kept(receiver, 5)].count("authentic") == 4
    assert recover(receiver) == {"recovered": 2, "duplicate": 2, "refused": 1}
    assert recover(receiver, "main") == {"duplicate": 4, "refused": 1}
    assert receiver.deliver("b").word == "duplicate"
    receiver.deliver("last")
    runs = receiver.hook.wait_for(4)
    assert [run.id for run in runs] == ["early", "a", "b", "last"]
    assert runs[1].body == event_body(sender, "a")


def test_recovery_mends_a_wrong_sender_on_a_stopped_receiver(make_receiver):
    receiver = make_receiver(sender="lobsite").start()
    body = event_body("linkharbor", "a")
    assert receiver.post("/main", body, sign("linkharbor", body)).status == 400
    receiver.stop()
    assert "linkharbor" in receiver.run("rejected", "show").stdout
    receiver.configure(sender="linkharbor")
    assert receiver.run("rejected", "recover").stdout == "1 recovered\n"
    assert [run.id for run in receiver.start().hook.wait_for()] == ["a"]


def test_recovery_routes_like_intake(make_receiver):
    def endpoints(secret):
        return {name: {"path": "/in", "events": f"{name}.*", "secret": secret}
                for name in ("page", "form")}

    receiver = make_receiver(endpoints(SECRET)).start()
    for type in ("form.submitted", "page.published", "domain.verified"):
        receiver.deliver(type, type=type, secret=RENEWED)
    kept(receiver, 3, "form")
    receiver.configure(endpoints(RENEWED))
    assert recover(receiver, "form") == {"recovered": 2, "ignored": 1}
    assert {(run.endpoint, run.id) for run in receiver.hook.wait_for(2)} == {
        ("form", "form.submitted"), ("page", "page.published")}


@pytest.mark.parametrize("sender", ["linkharbor", "lobsite"])
@pytest.mark.parametrize("skew", [-1000, 1000])
def test_a_stale_one_needs_tolerance(make_receiver, sender, skew):
    receiver = make_receiver(sender=sender).start()
    then = int(time.time()) + skew
    assert receiver.deliver("a", timestamp=then, delivery_id="a").status == 400
    assert receiver.deliver("forged", timestamp=then, secret="guess").status == 400
    assert [row["standing"] for row in kept(receiver, 2)] == ["refused", "stale"]
    assert recover(receiver) == {"stale": 1, "refused": 1}
    assert recover(receiver, "--tolerance", "10m") == {"stale": 1, "refused": 1}
    assert recover(receiver, "--tolerance", "365d") == {"recovered": 1, "refused": 1}
    assert recover(receiver, "--tolerance", "1h") == {"duplicate": 1, "refused": 1}
    assert receiver.hook.wait_for()[0].id == "a"


def test_a_rejection_keeps_its_time_of_arrival(receiver):
    """released/test_stored_files.py shows, on an old one, that recovery judges as of that time."""
    receiver.start()
    before = time.time()
    assert receiver.deliver("a", secret=RENEWED).status == 401
    after = time.time()
    [row] = kept(receiver, 1)
    assert before - 0.001 <= datetime.fromisoformat(row["received_at"]).timestamp() <= after


@pytest.mark.parametrize("history, outcome", [("7d", "duplicate"), ("1ms", "unsure")])
def test_a_stale_replay_under_a_new_id_does_not_run_again(make_receiver, history, outcome):
    receiver = make_receiver(sender="lobsite", tolerance="1h", history=history).start()
    signed = [int(time.time()) - 50, int(time.time()) - 40]  # a delivery, and its retry
    assert [receiver.deliver("a", delivery_id="real", timestamp=then).word
            for then in signed] == ["accepted", "duplicate"]
    receiver.hook.wait_for()
    if outcome == "unsure":
        wait_until(lambda: not receiver.events())

    receiver.configure(sender="lobsite", tolerance="30s", history=history).run("reload")
    expire_guards(receiver)
    for then in signed:
        assert receiver.deliver("a", delivery_id=f"new-{then}", timestamp=then).status == 400
    kept(receiver, 2)
    assert recover(receiver, "--tolerance", "1h") == {outcome: 2}


def test_a_refusal_whose_replay_was_accepted_meanwhile_does_not_run_again(make_receiver):
    receiver = make_receiver(sender="lobsite").start()
    signing = {"secret": RENEWED, "timestamp": int(time.time())}
    assert receiver.deliver("a", delivery_id="real", **signing).status == 401
    receiver.configure(sender="lobsite", secret=RENEWED).run("reload")
    assert receiver.deliver("a", delivery_id="replayed", **signing).word == "accepted"
    expire_guards(receiver)
    kept(receiver, 1)
    assert recover(receiver) == {"duplicate": 1}


def test_nothing_older_than_dedup_ttl_is_recovered(make_receiver):
    receiver = make_receiver(dedup_ttl="1h").start()
    assert receiver.deliver(timestamp=int(time.time()) - 3600).status == 400
    kept(receiver, 1)
    assert recover(receiver, "--tolerance", "1d") == {"expired": 1}


def test_show_explains_masks_and_keeps_no_credential(make_receiver):
    receiver = make_receiver({"main": {}, "other": {"secret": RENEWED}}).start()
    body = b"\x1b[2J\xff\x00 body"
    headers = sign("linkharbor", body, RENEWED) | {
        "Authorization": "Bearer hunter2", "Cookie": "s=hunter2", "X-Note": "\x1b[31m\xff"}
    receiver.post("/main", body, headers)
    [row] = kept(receiver, 1)
    assert (row["endpoint"], row["verdict"], row["client"]) == ("main", "signature", "127.0.0.1")
    assert receiver.json("rejected", "list", "other") == []

    [details] = receiver.json("rejected", "show", "main", row["id"])
    assert "other" in details["explanation"] and "body_base64" in details
    assert {"name": "X-LinkHarbor-Signature", "value": "sha256=[64 characters]"} in details["headers"]
    text = receiver.run("rejected", "show", row["id"]).stdout
    assert details["explanation"] in text and "\x1b" not in text
    assert row["id"] in receiver.run("rejected", "list").stdout
    for secret in (RENEWED, headers["X-LinkHarbor-Signature"][-20:]):
        assert secret not in text + json.dumps(details)
    assert receiver.run("rejected", "show", row["id"], "--body", text=False).stdout == body
    [file] = refusal_files(receiver)
    assert b"hunter2" not in file.read_bytes() and file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("arguments, status, words", [
    (["list", "mian"], 2, "main"),
    (["list", "--limit", "x"], 2, "--limit"),
    (["recover", "--tolerance", "soon"], 2, "--tolerance"),
    (["show", "--body"], 2, "id"),
    (["show", "0123456789ab"], 1, "0123456789ab"),
    (["list"], 0, "No rejected requests"),
])
def test_mistakes_are_named(receiver, arguments, status, words):
    assert words in receiver.run("rejected", *arguments, status=status).stderr


def test_listing_needs_no_secret_but_recovery_does(make_receiver):
    receiver = make_receiver(secret=None, secret_env="KEY", env={"KEY": SECRET}).start()
    receiver.deliver(secret=RENEWED)
    del receiver.env["KEY"]
    assert kept(receiver, 1)[0]["standing"] == "unknown"
    assert "KEY" in receiver.run("rejected", "show").stderr
    assert "KEY" in receiver.run("rejected", "recover", status=2).stderr


def test_the_folder_may_be_deleted_at_any_time(receiver):
    receiver.start()
    for _ in range(2):
        receiver.deliver(secret=RENEWED)
        kept(receiver, 1)
        shutil.rmtree(receiver.state_dir / "refusals")


def test_a_burst_is_kept_whole_and_recovered_in_order(receiver):
    receiver.start().run("pause", "main")
    ids = [f"id-{number}" for number in range(300)]
    for id in ids:
        receiver.deliver(id, secret=RENEWED)
    receiver.deliver("large", secret=RENEWED, data={"text": "x" * (20 << 20)})
    kept(receiver, 301)
    everything = receiver.json("rejected", "list")
    for limit in (1, 2, 3, 7, 300, 301, 302):  # some cut between requests of one millisecond
        assert receiver.json("rejected", "list", "--limit", limit) == everything[:limit]
    receiver.configure(secret=RENEWED)
    assert recover(receiver) == {"recovered": 301}
    assert [event["id"] for event in receiver.events()] == ["large"] + ids[::-1]


def test_those_just_before_a_stop_are_kept(receiver):
    receiver.start()
    with Wire(receiver.port, head("/main", {"Content-Length": 0}) * 50) as wire:
        replies = b""
        while replies.count(b"HTTP/1.1 400") < 50:
            assert (more := wire.recv(65536))
            replies += more
    receiver.stop()
    assert len(receiver.json("rejected", "list", "--limit", 100)) == 50


def test_a_flood_stays_within_its_own_endpoints_cap(make_receiver):
    receiver = make_receiver({"main": {"rejected_size": "64K"}, "calm": {},
                              "none": {"rejected_size": 0}}).start()
    receiver.deliver(endpoint="calm", secret=RENEWED)
    receiver.deliver(endpoint="none", secret=RENEWED)
    for number in range(200):
        receiver.deliver(secret="guess", data={"text": "x" * 1000 * (number % 7) ** 2})
        assert number % 20 or receiver.deliver().word == "accepted"
    receiver.deliver(secret="guess", data={"text": "x" * 70000})
    receiver.stop()
    assert 0 < disk_bytes(receiver) < (64 << 10) + 1000
    assert len(receiver.json("rejected", "list", "calm")) == 1
    assert receiver.json("rejected", "list", "none") == []
    assert receiver.log_lines("refusals.dropped", "endpoint=main")


def test_the_newest_push_out_the_oldest(make_receiver):
    receiver = make_receiver(rejected_size="16K").start()
    for number in range(40):
        receiver.deliver(f"id-{number}.", secret=RENEWED, data={"text": "x" * 500})
        # One at a time, since part of a flood is dropped.
        wait_until(lambda: f"id-{number}." in receiver.run("rejected", "show", "--limit=1",
                                                           "--json").stdout)
    receiver.stop()
    ids = [json.loads(each["body"])["id"] for each in receiver.json("rejected", "show", "--limit=0")]
    assert 10 < len(ids) < 20 and ids == [f"id-{number}." for number in range(40 - len(ids), 40)]


@pytest.mark.parametrize("limit", [{"rejected": "100ms"}, {"rejected_size": 0}])
def test_files_go_when_they_pass_a_limit(receiver, limit):
    receiver.start().deliver(secret=RENEWED)
    kept(receiver, 1)
    receiver.configure(**limit).signal(signal.SIGHUP)
    wait_until(lambda: not refusal_files(receiver))


def test_those_of_a_removed_endpoint_are_listed_and_go_after_a_week(receiver):
    receiver.start().deliver(secret=RENEWED)
    receiver.stop()
    receiver.configure({"new": {}})
    assert "no longer configured" in receiver.run("rejected", "show").stdout
    os.utime(refusal_files(receiver)[0], (0, time.time() - 8 * 86400))
    receiver.start()
    wait_until(lambda: not refusal_files(receiver))
