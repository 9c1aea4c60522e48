"""A search spares Redis the logs of events that were never tried, and misses no other."""
import pytest

from harness import wait_until
from harness.operating import accept, ids, wait_for_counts

FLAGS = "webhook-receiver:{main}:flags"
OTHERS = [f"e{number}" for number in range(60)]  # more than the first two pages


def reads_logs(receiver):
    receiver.redis("CONFIG", "RESETSTAT")
    assert receiver.events("--search", "nobody") == []
    return b"cmdstat_mget" in receiver.redis("INFO", "commandstats")


def assert_found_by_its_output(receiver):
    assert [(event["id"], event["state"]) for event in receiver.events("--search", "ann lee")] == [("tried", "pending")]
    assert [(match["where"], match["id"]) for match in receiver.json("erase", "--search", "ann lee")] == [
        ("output", "tried")]


@pytest.fixture
def replayed(receiver):
    """The tried event is pending again, between others that are pending too."""
    receiver.hook.then('[ "$WEBHOOK_EVENT_ID" != tried ] || { echo "Ann Lee is unknown"; exit 65; }')
    accept(receiver.start(), *OTHERS[:20], "tried")
    wait_for_counts(receiver, done=20, dead=1)
    receiver.run("pause", "main")
    receiver.run("events", "replay", "main", "--state", "dead")
    receiver.run("events", "replay", "main", "--state", "done")
    accept(receiver, *OTHERS[20:])
    return receiver


def test_a_backlog_of_new_events_is_searched_without_its_logs(receiver):
    receiver.start().run("pause", "main")
    wait_until(lambda: receiver.redis("HEXISTS", FLAGS, "untried_after"), "the first sync")
    accept(receiver, *OTHERS)
    assert not reads_logs(receiver)


def test_the_output_of_a_replayed_event_is_searched(replayed):
    assert_found_by_its_output(replayed)


def test_the_output_of_an_interrupted_event_is_searched(receiver):
    receiver.configure(server={"stop_timeout": "1s"})
    receiver.hook.then('echo "Ann Lee is slow"; touch started; exec sleep 600')
    accept(receiver.start(), "tried", *OTHERS)
    wait_until((receiver.folder / "started").exists, "the hook")
    receiver.stop()
    assert_found_by_its_output(receiver)


def test_the_output_of_a_restored_event_is_searched(replayed, make_receiver):
    replayed.run("backup", "copy")
    other = make_receiver().start()
    wait_until(lambda: other.redis("HEXISTS", FLAGS, "untried_after"), "the first sync")
    other.run("restore", replayed.folder / "copy")
    assert ids(other) == ids(replayed)
    assert_found_by_its_output(other)


def test_in_a_store_without_the_flag_any_event_may_have_been_tried(replayed):
    replayed.redis("HDEL", FLAGS, "untried_after")
    assert_found_by_its_output(replayed)
    replayed.redis("HDEL", "webhook-receiver:meta", "last_position")
    replayed.restart()
    wait_until(lambda: replayed.redis("HEXISTS", FLAGS, "untried_after"), "the first sync")
    accept(replayed, "later")
    assert_found_by_its_output(replayed)
