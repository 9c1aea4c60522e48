"""Somebody else has written over one endpoint's keys in Redis."""
import pytest

from harness import wait_until

KEYS = "webhook-receiver:{damaged}:"


@pytest.fixture
def receiver(make_receiver, redis):
    return make_receiver({"damaged": {}, "sound": {}}, {"redis": redis.url})


def repair_and_check(receiver, redis, key):
    redis("DEL", KEYS + key)
    wait_until(lambda: "held" in receiver.hook.ids(), "the damaged endpoint's event")
    assert receiver.hook.ids() == ["other", "held"]
    assert not receiver.log_lines("redis.down")


@pytest.mark.parametrize("key, damage", [
    ("claims", ("SET", "x")), ("running", ("SET", "x")), ("tries", ("SET", "x"))])
def test_a_queue_that_fails_keeps_its_events_and_holds_up_no_other(receiver, redis, key, damage):
    redis(damage[0], KEYS + key, *damage[1:])
    assert receiver.start().deliver("held").status == 200
    receiver.wait_for_log("queue.failed", "endpoint=damaged")
    assert receiver.deliver("other", endpoint="sound").status == 200
    receiver.hook.wait_for()
    assert len(receiver.log_lines("queue.failed")) == 1
    repair_and_check(receiver, redis, key)


@pytest.mark.parametrize("key", ["events", "pending"])
def test_an_event_that_cannot_be_queued_waits_in_the_spool(receiver, redis, key):
    redis("SET", KEYS + key, "x")
    receiver.start().run("pause", "sound")
    assert receiver.deliver("other", endpoint="sound").status == 200
    assert receiver.deliver("held").status == 200
    receiver.wait_for_log("redis.write_failed", "WRONGTYPE")
    receiver.run("resume", "sound")
    receiver.hook.wait_for()
    repair_and_check(receiver, redis, key)
    assert redis("HLEN", KEYS + "events") == 1


@pytest.mark.parametrize("key", ["events", "pending"])
def test_later_deliveries_pass_the_one_that_cannot_be_queued(receiver, redis, key):
    redis("SET", KEYS + key, "x")
    assert receiver.start().deliver("held").status == 200
    receiver.wait_for_log("redis.write_failed", "endpoint=damaged", "WRONGTYPE")
    assert [receiver.deliver("other", endpoint="sound").word for _ in range(2)] == [
        "accepted", "duplicate"]
    receiver.hook.wait_for()
    repair_and_check(receiver, redis, key)


def test_a_running_event_whose_claim_was_destroyed_runs(receiver, redis):
    receiver.start().run("pause", "damaged")
    assert receiver.deliver("held").status == 200
    redis("RENAME", KEYS + "pending", KEYS + "running")
    receiver.run("resume", "damaged")
    assert receiver.hook.wait_for()[0].id == "held"
