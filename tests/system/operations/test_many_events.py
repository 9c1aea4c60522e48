"""Listings, searches and restores over more events than one page or one batch holds."""
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.admin import Admin

NAMES = [f"e{number}" for number in range(7)]
WORKER = """
import json, sys
for line in sys.stdin:
    print(json.loads(line)["seq"], "dead Ann Lee is unknown" if "doomed" in line else "ok", flush=True)
"""


def ids(events):
    return [event["id"] for event in events]


@pytest.fixture
def store(receiver):
    """Endpoints of very different sizes, whose states alternate. Returns what was sent, in order."""
    hook = receiver.script("hook.py", WORKER, "/usr/bin/python3")
    settings = {"hook": hook, "hook_mode": "worker", "events": "form.*", "retry": "none"}
    admin = Admin(receiver, {name: settings for name in NAMES})
    receiver.run("pause", "e1")
    dice, sent = random.Random(1), []
    for number in range(700):
        event = {"id": f"n{number}", "endpoint": dice.choices(NAMES, [30, 10, 3, 1, 1, 1, 0])[0],
                 "type": dice.choice(["form.sent", "form.sent", "page.saved"]),
                 "data": dice.choices(["plain", "doomed", "Zoë Ng", "x" * 70_000 + "Zoë Ng"], [80, 12, 7, 1])[0]}
        assert receiver.deliver(**event).status == 200
        sent.append(event)
    wait_until(lambda: {event["endpoint"] for event in receiver.events("-s", "pending", "-s", "running")}
               == {"e1"}, "the hooks")
    return admin, sent


def accounts(receiver):
    fields = receiver.redis("HGETALL", "webhook-receiver:accounts")
    return {name: int(value) for name, value in zip(fields[::2], fields[1::2])
            if name.endswith((b" events", b" history", b" ids")) and int(value)}


def test_every_way_to_read_or_copy_them_keeps_them_all_in_order(receiver, make_receiver, store):
    admin, sent = store
    listed = receiver.events()
    assert ids(listed) == ids(sent)[::-1]
    assert {event["state"] for event in listed} == {"pending", "done", "dead", "ignored"}
    assert ids(map(json.loads, receiver.run("events", "export").stdout.splitlines())) == ids(sent)
    assert receiver.events("-s", "dead", "-s", "pending") == [
        event for event in listed if event["state"] in ("dead", "pending")]
    assert receiver.events("-t", "page.*") == [event for event in listed if event["type"] == "page.saved"]

    named = {event["id"] for event in sent if "Zoë" in event["data"]}
    assert receiver.events("--search", "ZOË") == [event for event in listed if event["id"] in named]
    assert receiver.events("--search", "ann lee") == [event for event in listed if event["state"] == "dead"]
    paged, cursor = [], {}
    while True:
        page = admin.get("events", search="zoë", limit=7, **cursor)
        paged += ids(page["events"])
        if not page["next"]:
            break
        cursor = {"before": page["next"]}
    assert paged == [name for name in ids(listed) if name in named]

    receiver.run("backup", "saved")
    other = make_receiver({name: {} for name in NAMES}).start()
    for mode in [], ["--merge"], ["--force"]:
        other.run("restore", receiver.folder / "saved", *mode)
        assert other.events() == listed
        assert accounts(other) == accounts(receiver)

    receiver.run("erase", "--search", "zoë", "--yes")
    assert receiver.events() == [event for event in listed if event["id"] not in named]


def test_an_event_that_changes_its_state_is_listed_once(receiver, store):
    _, sent = store

    def churn():
        for _ in range(10):
            receiver.run("events", "replay", "e0", "--state", "done", "--state", "dead")

    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn)
        while not churning.done():
            assert ids(receiver.events()) == ids(sent)[::-1]
            assert ids(receiver.events("--search", "data")) == ids(sent)[::-1]
        churning.result()
