"""Rejected requests keep a mark once they are recovered, and can be counted, chosen and paged."""
import time

from harness import wait_until
from harness.admin import Admin

RENEWED = "fedcba9876543210fedcba9876543210"


def test_the_mark_outlasts_the_secret_and_needs_no_redis(receiver):
    receiver.start()
    receiver.deliver("lead", secret=RENEWED)
    receiver.deliver(secret="a guess")
    wait_until(lambda: len(receiver.json("rejected", "list")) == 2)
    receiver.configure(secret=RENEWED)
    assert receiver.json("rejected", "recover")[0]["recovered"] == 1
    receiver.configure(secret="yet another secret, a year later")
    counts = receiver.json("rejected", "recover")[0]
    assert (counts["duplicate"], counts["refused"]) == (1, 1)
    token = receiver.events()[0]["token"]
    receiver.stop()

    [marked] = receiver.json("rejected", "list", "--standing", "Recovered")
    assert marked["event"] == {"endpoint": "main", "token": token, "id": "lead"}
    table = receiver.run("rejected", "list")
    assert "now event lead of main" in table.stdout
    assert "1 recovered, 1 refused" in table.stderr
    assert "its event is at main" in receiver.run("rejected", "show", marked["id"]).stdout
    assert "there are authentic" in receiver.run("rejected", "list", "--standing", "real", status=2).stderr


def test_a_replay_under_a_new_id_gets_no_mark(receiver):
    admin = Admin(receiver, sender="lobsite")
    now = int(time.time())
    for id in ("first", "copy"):
        receiver.deliver(body=b"{}", delivery_id=id, timestamp=now, secret=RENEWED)
    wait_until(lambda: admin.get("refusals")["total"] == 2)
    admin.configure(sender="lobsite", secret=RENEWED)
    receiver.run("rejected", "recover")
    assert [each["standing"] for each in receiver.json("rejected", "list")] == ["authentic", "recovered"]


def test_pages_hold_each_request_once_in_either_order(receiver):
    admin = Admin(receiver, {"main": {}, "other": {}})
    for number in range(60):
        receiver.deliver(endpoint=("main", "other")[number % 2], secret="a guess")
    wait_until(lambda: admin.get("refusals")["total"] == 60)
    whole = admin.get("refusals", limit=60)
    assert (whole["next"], whole["counts"]["refused"]) == (None, 60)
    for order, cursor, step in [("newest", "before", 1), ("oldest", "after", -1)]:
        found, page = [], {"next": ""}
        while page["next"] is not None:
            page = admin.get("refusals", order=order, limit=7, **{cursor: page["next"]})
            found += page["refusals"]
        assert found[::step] == whole["refusals"]
