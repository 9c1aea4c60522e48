"""Several receivers on one Redis."""
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Recorder, is_alive, wait_until

KEYS = "webhook-receiver:{main}:"
LEASE_MS = 15000
# Says who runs it, and goes on until it is told to end.
HELD = """echo $$ > pid.$$; mv pid.$$ pid
    until [ -e finish ]; do sleep 0.2; done
    exit "$(cat finish)" """


@pytest.fixture
def join(make_receiver, redis):
    return lambda **main: make_receiver(server={"redis": redis.url}, **main)


def count(redis, state):
    return redis("ZCARD", KEYS + state)


def hold(receiver):
    receiver.hook.then(HELD)
    return receiver


def held_pid(receiver):
    wait_until((receiver.folder / "pid").exists, "the hook to start")
    return int((receiver.folder / "pid").read_text())


def finish(receiver, status=0):
    (receiver.folder / "finish.new").write_text(str(status))
    (receiver.folder / "finish.new").rename(receiver.folder / "finish")


def test_of_copies_that_reach_three_receivers_at_once_one_runs(join, redis):
    receivers = [join().start() for _ in range(3)]
    ids = [f"event-{n}" for n in range(15)]
    with ThreadPoolExecutor(3) as pool:
        for id in ids:
            words = pool.map(lambda receiver: receiver.deliver(id).word, receivers)
            assert sorted(words) == ["accepted", "duplicate", "duplicate"]
    wait_until(lambda: count(redis, "done") == len(ids))
    assert sorted(id for receiver in receivers for id in receiver.hook.ids()) == sorted(ids)


def test_intake_needs_no_hook_and_hooks_need_no_secret_or_port(join, redis):
    intake = join(hook="./not-on-this-machine").start("--role", "intake")
    assert intake.deliver("early").outcome == (200, "accepted")
    assert count(redis, "pending") == 1

    hooks = join(secret=None, secret_env="NOT_ON_THIS_MACHINE").start("--role", "hooks")
    assert intake.deliver("late").outcome == (200, "accepted")
    assert [run.id for run in hooks.hook.wait_for(2)] == ["early", "late"]
    try:
        assert hooks.deliver("here").status == 404
    except ConnectionRefusedError:
        pass


def test_concurrency_counts_per_receiver(join, redis):
    receivers = [hold(join()).start() for _ in range(2)]
    for n in range(3):
        receivers[0].deliver(f"event-{n}")
    for receiver in receivers:
        held_pid(receiver)
    assert (count(redis, "running"), count(redis, "pending")) == (2, 1)
    for receiver in receivers:
        finish(receiver)
    wait_until(lambda: count(redis, "done") == 3)


def test_prefixes_keep_receivers_apart(make_receiver, redis):
    receivers = [make_receiver(server={"redis": redis.url, "redis_prefix": prefix}).start()
                 for prefix in ("staging", "live")]
    for receiver in receivers:
        assert receiver.deliver("same").word == "accepted"
        receiver.hook.wait_for()
    assert {key.split(b":")[0] for key in redis("KEYS", "*")} == {b"staging", b"live"}


def test_a_stopped_receiver_hands_its_event_to_another(make_receiver, join, redis):
    first = hold(make_receiver(server={"redis": redis.url, "stop_timeout": "0"})).start()
    first.deliver("handed")
    held_pid(first)
    second = join().start()
    first.stop()
    assert [(run.id, run.attempt) for run in second.hook.wait_for()] == [("handed", 1)]


def test_a_lease_is_renewed_for_as_long_as_the_hook_runs(join, redis):
    def deadline_ms():
        return int(redis("HVALS", KEYS + "claims")[0].split()[0])

    first = hold(join()).start()
    first.deliver("slow")
    held_pid(first)
    second = join().start()
    granted_ms = deadline_ms()
    wait_until(lambda: deadline_ms() > granted_ms + LEASE_MS + 2500, "a second lease", timeout=60)
    finish(first)
    wait_until(lambda: count(redis, "done") == 1)
    assert (first.hook.ids(), second.hook.ids()) == (["slow"], [])


def test_the_event_of_a_dead_receiver_is_taken_over_within_30_seconds(join, redis):
    first = hold(join()).start()
    first.deliver("orphan")
    held_pid(first)
    second = join().start()
    first.kill()
    assert [run.id for run in second.hook.wait_for(timeout=30)] == ["orphan"]


def test_receivers_that_lost_their_lease_stop_the_hook_and_change_no_result(join, redis):
    still_running, failed_meanwhile = frozen = [hold(join()).start() for _ in range(2)]
    for id in ("one", "two"):
        still_running.deliver(id)
    pids = [held_pid(receiver) for receiver in frozen]
    for receiver in frozen:
        receiver.signal(signal.SIGSTOP)
    finish(failed_meanwhile, 65)

    heir = hold(join(concurrency=2)).start()
    heir.hook.wait_for(2)
    for receiver in frozen:
        receiver.signal(signal.SIGCONT)
    wait_until(lambda: not any(map(is_alive, pids)), "the hooks to be stopped")
    for receiver in frozen:
        receiver.stop()  # which hands in all that it holds
    assert [count(redis, state) for state in ("running", "dead", "pending")] == [2, 0, 0]
    finish(heir)
    wait_until(lambda: count(redis, "done") == 2)
    assert sorted(heir.hook.ids()) == ["one", "two"]


def test_strict_order_holds_across_receivers_and_retries(join, redis):
    first = join()
    hook = Recorder(first.folder, "ordered", then=f"""
        mkdir {first.folder}/inside || touch {first.folder}/overlap
        sleep 0.01
        rmdir {first.folder}/inside
        case $WEBHOOK_EVENT_ID:$WEBHOOK_ATTEMPT in *3:1) exit 1 ;; esac""")
    settings = {"hook": hook, "order": "strict", "concurrency": 4, "retry": "100ms"}
    receivers = [first.configure(server={"redis": redis.url}, **settings).start(),
                 join(**settings).start(), join(**settings).start()]
    expected = []
    for n in range(20):
        assert receivers[n % 3].deliver(f"event-{n}").word == "accepted"
        expected += [f"event-{n}"] * (2 if n % 10 == 3 else 1)
    wait_until(lambda: count(redis, "done") == 20)
    assert hook.ids() == expected
    assert not (first.folder / "overlap").exists()


def test_a_retry_runs_on_whichever_receiver_is_there(join, redis):
    first = hold(join(retry="100ms")).start()
    first.deliver("again")
    held_pid(first)
    first.signal(signal.SIGTERM)
    first.wait_for_log("serve.stopping")
    finish(first, 1)
    assert first.wait() == 0
    assert [(run.id, run.attempt) for run in join().start().hook.wait_for()] == [("again", 2)]


def test_a_result_is_held_through_a_restart_of_redis(join, redis):
    receiver = hold(join()).start()
    receiver.deliver("patient")
    held_pid(receiver)
    redis.kill()
    finish(receiver)
    receiver.wait_for_log("hook.done")
    redis.start()
    wait_until(lambda: count(redis, "done") == 1)
    assert receiver.hook.ids() == ["patient"]


@pytest.mark.parametrize("is_down", [True, False])
def test_cut_off_from_redis_a_strict_hook_is_stopped_and_runs_again(join, redis, is_down):
    receiver = join(order="strict")
    receiver.hook.then("trap '' TERM; " + HELD)
    receiver.start().deliver("alone")
    pid = held_pid(receiver)
    [claim] = redis("HVALS", KEYS + "claims")
    redis.kill() if is_down else redis("CONFIG", "SET", "min-replicas-to-write", 1)
    wait_until(lambda: not is_alive(pid), "the hook to be stopped")
    # A lease is renewed only once a fifth of it has gone, so it might have ended that much sooner.
    assert time.time() * 1000 < int(claim.split()[0]) - LEASE_MS / 5, "it outlived its lease"
    assert not receiver.log_lines("queue.failed")
    finish(receiver)
    redis.start() if is_down else redis("CONFIG", "SET", "min-replicas-to-write", 0)
    wait_until(lambda: count(redis, "done") == 1)
    assert [(run.id, run.attempt) for run in receiver.hook.runs()] == [("alone", 1)] * 2
