"""Retries and new events take turns, and a waiting event can say what it waits for."""
import time
from datetime import datetime

import pytest

from harness import wait_until
from harness.admin import Admin
from harness.operating import wait_for_counts
from harness.outcomes import HOLD, deliver_all, release, wait_for_states

BAD, GOOD = [f"bad{n}" for n in range(6)], [f"good{n}" for n in range(4)]
FAIL_THE_BAD = 'case $WEBHOOK_EVENT_ID in bad*) exit 1;; esac\n'


def kinds(ids):
    return "".join(id[0] for id in ids)


def make_both_wait(receiver, **data):
    """Leaves it paused, with six retries that are due and four new events. Returns how many have run."""
    receiver.hook.then(FAIL_THE_BAD)
    deliver_all(receiver, *BAD, **data)
    wait_until(lambda: set(receiver.hook.ids()) == set(BAD))
    receiver.run("pause", "main")
    wait_for_counts(receiver, retrying=len(BAD))
    deliver_all(receiver, *GOOD, **data)
    return len(receiver.hook.ids())


@pytest.mark.parametrize("settings", [{}, {"key": "json:data.page", "concurrency": 4}], ids=["all", "one key"])
def test_retries_and_new_events_take_turns(make_receiver, settings):
    receiver = make_receiver(retry="1ms*1000", **settings).start()
    before = make_both_wait(receiver, data={"page": 1})
    receiver.run("resume", "main")
    receiver.hook.wait_for(before + 8)
    assert kinds(receiver.hook.ids()[before:before + 8]) in ("gb" * 4, "bg" * 4)


def test_the_turn_passes_between_receivers_that_each_run_one_event(make_receiver, redis):
    settings = {"retry": "1ms*1000", "server": {"redis": redis.url}}
    first = make_receiver(**settings).start()
    before = make_both_wait(first)
    first.stop()
    first.run("resume", "main")
    first.hook.then(HOLD)
    for count in range(1, 5):
        make_receiver(hook=first.hook, **settings | {"server": {"redis": redis.url, "stop_timeout": "1ms"}}).start()
        first.hook.wait_for(before + count)
    assert kinds(first.hook.ids()[before:]) in ("gbgb", "bgbg")


def waiting(receiver, id):
    [event] = receiver.json("events", "show", "main", id)
    return event["waiting"] and event["waiting"]["reason"]


def test_an_event_says_why_it_waits(make_receiver):
    receiver = make_receiver(retry="1h", key="json:data.page", concurrency=2).start()
    receiver.hook.then(FAIL_THE_BAD + HOLD)
    for id, page in ("bad", 0), ("a1", 1), ("a2", 1), ("b", 2), ("c", 3):
        deliver_all(receiver, id, data={"page": page})
    wait_for_states(receiver, bad="retrying", a1="running", b="running")
    assert [waiting(receiver, id) for id in ("bad", "a1", "a2", "c")] == ["retry", None, "key", "turn"]
    assert "same key" in receiver.run("events", "show", "main", "a2").stdout
    receiver.run("pause", "main")
    assert waiting(receiver, "c") == "pause"
    release(receiver)


def test_the_api_says_until_when_an_event_waits(receiver):
    admin = Admin(receiver, hook="false", retry="1h")
    deliver_all(receiver, "a")
    wait_for_states(receiver, a="retrying")
    waits = admin.get("endpoints/main/event", id="a")["waiting"]
    assert waits["reason"] == "retry" and waits["until"] in waits["text"]
    assert datetime.fromisoformat(waits["until"]).timestamp() > time.time() + 3500


def test_an_idle_endpoint_does_not_poll(make_receiver):
    receiver = make_receiver({"busy": {}, "idle": {}}).start()
    receiver.hook.then(HOLD)
    deliver_all(receiver, "a", endpoint="busy")
    receiver.hook.wait_for()
    receiver.redis("CONFIG", "SET", "slowlog-log-slower-than", 0, "slowlog-max-len", 100_000)

    def syncs(name):
        calls = [entry[3] for entry in receiver.redis("SLOWLOG", "GET", 100_000)]
        return sum(words[0] == b"EVALSHA" and words[3].endswith(b"{%b}:" % name) for words in calls)
    wait_until(lambda: syncs(b"busy"))  # The syncs of the start are over by its first renewal.
    before, renewals = syncs(b"idle"), syncs(b"busy")
    wait_until(lambda: syncs(b"busy") > renewals)
    assert syncs(b"idle") == before
    release(receiver)


@pytest.mark.parametrize("key", [None, "json:data.page"])
@pytest.mark.parametrize("name, value", [("debounce", "1h"), ("rate", "1/h")])
def test_an_event_waits_for_debounce_or_rate_until_a_reload_lifts_it(make_receiver, key, name, value):
    receiver = make_receiver(key=key, **{name: value}).start()
    deliver_all(receiver, "a", "b", data={"page": 1})
    wait_for_states(receiver, a="done" if name == "rate" else "skipped", b="pending")
    receiver.restart()
    assert waiting(receiver, "b") == name
    receiver.configure(key=key, concurrency=2).run("reload")
    wait_for_states(receiver, b="done")


def test_the_store_keeps_the_last_success_and_arrival_without_history(make_receiver):
    receiver = make_receiver(history="0").start()
    began_ms = time.time() * 1000 - 1
    deliver_all(receiver, "a")
    receiver.hook.wait_for()
    wait_for_counts(receiver)
    receiver.restart()

    def arrived_ms():
        return int(receiver.redis("HGET", "webhook-receiver:accounts", "main arrived_ms"))
    first_ms = arrived_ms()
    assert began_ms <= first_ms <= int(receiver.redis("HGET", "webhook-receiver:{main}:flags", "succeeded_ms"))
    assert receiver.deliver("forged", secret="wrong").status == 401 and arrived_ms() == first_ms
    assert receiver.deliver("a").word == "duplicate" and arrived_ms() > first_ms
