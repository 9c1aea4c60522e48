"""What the receiver tidies by itself, and when two copies count as one event."""
import itertools
import time

import pytest

from harness import wait_until
from harness.files import files_in
from harness.operating import accept, ids, wait_for_counts

PREFIX = "webhook-receiver:"
KEYS = PREFIX + "{main}:"


@pytest.fixture
def receiver(make_receiver, redis):
    return make_receiver(server={"redis": redis.url})


def account(redis, kind):
    return int(redis("HGET", PREFIX + "accounts", f"main {kind}") or 0)


def test_copies_merge_by_their_arrival_however_late_they_drain(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}, tolerance="500ms", dedup_ttl="1s").start()
    redis.kill()

    def arrive(id):
        wait_until(lambda: receiver.deliver(id, timestamp=round(time.time())).status == 200)
        return time.time()

    def outlast_ttl(since):
        wait_until(lambda: time.time() > since + 1.05, "dedup_ttl to pass")

    outlast_ttl(arrive("apart"))
    arrive("apart")
    for number in itertools.count():  # until a pair has surely come within the TTL
        close, start = f"close{number}", time.time()
        arrive(close)
        if (last := arrive(close)) - start < 0.9:
            break
    outlast_ttl(last)
    redis.start()
    receiver.wait_for_log("spool.drained")
    assert (ids(receiver).count("apart"), ids(receiver).count(close)) == (2, 1)


@pytest.mark.parametrize("sender, second_id", [("linkharbor", "first"), ("lobsite", "replayed")])
def test_a_copy_in_the_spool_merges_though_the_first_id_has_expired(make_receiver, redis, sender, second_id):
    receiver = make_receiver(server={"redis": redis.url}, sender=sender, tolerance="2s",
                             dedup_ttl="4s").start()
    signed = int(time.time()) + 2  # Both copies have at least 3 s to arrive.
    assert receiver.deliver("a", delivery_id="first", timestamp=signed).word == "accepted"
    stored = time.time()
    redis.kill()
    assert receiver.deliver("a", delivery_id=second_id, timestamp=signed).word == "accepted"
    wait_until(lambda: time.time() > stored + 5.1, "the id and the guard to expire")
    redis.start()
    receiver.wait_for_log("spool.drained", "duplicates=1")
    assert len(ids(receiver)) == 1


def test_a_removed_endpoint_loses_its_history_at_the_age_that_was_set(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}, history="2s").start()
    accept(receiver, "old")
    receiver.wait_for_log("hook.done")
    wait_until(lambda: not redis("EXISTS", KEYS + "running"), "the result to be stored")
    receiver.configure({"other": {}}, {"redis": redis.url}).run("reload")
    wait_until(lambda: redis("HLEN", KEYS + "events") == 0, "its history to expire")
    assert (account(redis, "events"), account(redis, "history")) == (0, 0)


def test_ids_leave_the_account_as_they_expire(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}, tolerance="500ms", dedup_ttl="1s").start()
    wait_until(lambda: receiver.deliver(timestamp=round(time.time())).status == 200
               and account(redis, "ids") == 1, "an id to be seen before it expires")
    wait_until(lambda: account(redis, "ids") == 0)


def test_a_record_whose_script_never_ran_is_cleared_away(receiver, redis):
    receiver.start().run("pause", "main")
    accept(receiver, "kept")
    [token, record] = redis("HGETALL", KEYS + "events")
    redis("HSET", KEYS + "events", int(token) + 1000, record)
    receiver.wait_for_log("store.strays", "endpoint=main", "deleted=1", "queued=0")
    assert redis("HKEYS", KEYS + "events") == [token]


def test_a_lost_script_leaves_no_record_and_loses_no_event(receiver, redis):
    receiver.start().run("pause", "main")
    accept(receiver, "before")
    redis("SCRIPT", "FLUSH")
    accept(receiver, "after")
    wait_for_counts(receiver, pending=2)
    wait_until(lambda: redis("HLEN", KEYS + "events") == 2)


def test_events_whose_set_was_destroyed_are_queued_again_and_history_is_not(receiver, redis):
    accept(receiver.start(), "finished")
    wait_for_counts(receiver, done=1)
    receiver.run("pause", "main")
    accept(receiver, "first", "second")
    redis("DEL", KEYS + "pending", KEYS + "done")
    receiver.wait_for_log("store.strays", "deleted=1", "queued=2")
    receiver.run("resume", "main")
    wait_for_counts(receiver, done=2)
    assert receiver.hook.ids() == ["finished", "first", "second"]


def test_a_duplicate_of_an_erased_event_leaves_the_disk_within_a_day(make_receiver):
    receiver = make_receiver().start()
    receiver.run("pause", "main")
    person = {"email": "ann@example.com"}
    accept(receiver, "lead", data=person)
    receiver.run("erase", "--search", person["email"], "--yes")

    def is_on_disk():
        return any(b"ann@example.com" in content for content in files_in(receiver.state_dir).values())

    assert not is_on_disk()
    assert receiver.deliver("lead", data=person).word == "duplicate"
    assert is_on_disk()
    receiver.redis("HINCRBY", PREFIX + "meta", "duplicate_ms", -23 * 3600_000)
    wait_until(lambda: not is_on_disk(), "the file to be rewritten")


@pytest.mark.parametrize("harm", [["DEL"], ["SET", "x"]])
def test_lost_accounts_are_worked_out_again(receiver, redis, harm):
    accept(receiver.start(), "a", "b", data={"text": "x" * 70_000})
    wait_for_counts(receiver, done=2)
    receiver.run("pause", "main")
    accept(receiver, "c")
    wait_until(lambda: sum(map(int, redis("HVALS", KEYS + "id_expiry"))) == 3)
    kinds = ("events", "history", "ids")
    before = [account(redis, kind) for kind in kinds]
    redis(harm[0], PREFIX + "accounts", *harm[1:])
    wait_until(lambda: redis("TYPE", PREFIX + "accounts") == "hash")
    assert [account(redis, kind) for kind in kinds] == before
    receiver.run("resume", "main")
    wait_for_counts(receiver, done=3)
