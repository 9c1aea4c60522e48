"""Which event runs when, and what is kept afterwards."""
import time

from harness import wait_until
from harness.outcomes import HOLD, deliver_all, lines_in, release, wait_for_states

FAIL_UNTIL_RELEASED = '[ $WEBHOOK_EVENT_ID != a ] || [ -e release.a ]'


def test_concurrency_is_used_and_not_exceeded(make_receiver):
    receiver = make_receiver(concurrency=3).start()
    receiver.hook.then(HOLD)
    deliver_all(receiver, *"abcde")
    receiver.hook.wait_for(3)
    wait_for_states(receiver, a="running", b="running", c="running", d="pending", e="pending")
    release(receiver, "b")
    wait_for_states(receiver, a="running", b="done", c="running", d="running", e="pending")
    release(receiver)
    wait_for_states(receiver, **dict.fromkeys("abcde", "done"))
    assert sorted(receiver.hook.ids()) == list("abcde")


def test_a_backlog_starts_in_order_of_arrival(make_receiver):
    receiver = make_receiver(concurrency=8, hook='echo $WEBHOOK_EVENT_ID $$ >>started').start("--role", "intake")
    deliver_all(receiver, *map(str, range(1, 101)))
    receiver.restart()
    runs = sorted(tuple(map(int, line.split())) for line in lines_in(receiver, "started", 100))
    assert [id for id, _ in runs] == list(range(1, 101))
    # Process ids rise with each start, except where they wrap around.
    assert sum(later[1] < earlier[1] for earlier, later in zip(runs, runs[1:])) <= 1


def test_a_waiting_retry_holds_up_no_other_event(make_receiver):
    receiver = make_receiver(retry="1h").start()
    receiver.hook.then(FAIL_UNTIL_RELEASED)
    deliver_all(receiver, "a", "b")
    wait_for_states(receiver, a="retrying", b="done")
    receiver.restart()
    deliver_all(receiver, "c")
    wait_for_states(receiver, a="retrying", c="done")
    assert receiver.hook.ids() == ["a", "b", "c"]


def test_a_retry_waits_its_time(make_receiver):
    receiver = make_receiver(retry="300ms 600ms", hook="date +%s.%N >>times && false").start()
    deliver_all(receiver, "a")
    first, second, third = map(float, lines_in(receiver, "times", 3))
    assert second - first >= 0.299 and third - second >= 0.599


def test_strict_order_lets_nothing_overtake_a_retry_but_passes_the_dead(make_receiver):
    receiver = make_receiver(order="strict", retry="30ms*1000").start()
    receiver.hook.then("[ $WEBHOOK_EVENT_ID != b ] || exit 65\n" + FAIL_UNTIL_RELEASED)
    deliver_all(receiver, *"abc")
    assert {run.id for run in receiver.hook.wait_for(len(receiver.hook.runs()) + 3)} == {"a"}
    release(receiver, "a")
    wait_for_states(receiver, a="done", b="dead", c="done")
    ids = receiver.hook.ids()
    assert ids == ["a"] * (len(ids) - 2) + ["b", "c"]


def test_coalesce_runs_only_the_newest_of_those_that_wait(make_receiver):
    receiver = make_receiver(coalesce="yes").start()
    receiver.hook.then(HOLD)
    deliver_all(receiver, "a")
    receiver.hook.wait_for(1)
    deliver_all(receiver, *"bcd")
    release(receiver)
    wait_for_states(receiver, a="done", b="skipped", c="skipped", d="done")
    assert receiver.hook.ids() == ["a", "d"]


def test_coalesce_skips_a_waiting_retry_for_a_newer_event(make_receiver):
    receiver = make_receiver(coalesce="yes", retry="1h").start()
    receiver.hook.then(FAIL_UNTIL_RELEASED)
    deliver_all(receiver, "a")
    wait_for_states(receiver, a="retrying")
    deliver_all(receiver, "b")
    wait_for_states(receiver, a="skipped", b="done")


def test_one_endpoint_never_holds_up_another(make_receiver):
    receiver = make_receiver({"stuck": {"hook": "sleep 1000"}, "free": {}}, {"stop_timeout": "1ms"}).start()
    deliver_all(receiver, "a", "b", endpoint="stuck")
    deliver_all(receiver, "c", endpoint="free")
    wait_for_states(receiver, a="running", b="pending", c="done")


def test_history_ages_out_but_dead_events_and_ids_stay(make_receiver):
    receiver = make_receiver(history="1s", retry="none").start()
    receiver.hook.then(FAIL_UNTIL_RELEASED)
    began = time.monotonic()
    deliver_all(receiver, "a", "b")
    wait_until(lambda: [(e["id"], e["state"]) for e in receiver.events()] == [("a", "dead")], "history to go")
    assert time.monotonic() - began >= 1
    assert receiver.deliver("b").word == "duplicate"


def test_history_size_makes_memory_level_off(make_receiver):
    receiver = make_receiver(history_size="1M", hook="true", concurrency=4).start()

    def stored_bytes_after(first, last):
        deliver_all(receiver, *map(str, range(first, last)), data={"text": "x" * 50_000})
        receiver.wait_for_log("hook.done", count=last)
        wait_until(lambda: [e["state"] for e in receiver.events()] in (["done"] * n for n in range(15, 21)),
                   "history to shrink to its size")
        sizes = [receiver.redis("MEMORY", "USAGE", key, "SAMPLES", 0) for key in receiver.redis("KEYS", "*")]
        return sum(filter(None, sizes))  # A sweep may remove a key in between.

    early, late = stored_bytes_after(0, 40), stored_bytes_after(40, 200)
    assert late - early < 300_000  # of 8 MB delivered
    assert {e["id"] for e in receiver.events()} <= set(map(str, range(160, 200)))


def test_an_endpoint_that_is_off_still_runs_what_it_has_stored(receiver):
    receiver.start("--role", "intake")
    deliver_all(receiver, "a")
    receiver.configure(secret=None, secret_env="NOT_SET_ANYWHERE", optional="yes").restart()
    wait_for_states(receiver, a="done")
