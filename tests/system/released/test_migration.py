"""The migration to format 2: beside a released receiver, and killed at any point."""
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.operating import accept, counts, ids
from harness.receiver import PROGRAM
from harness.released import released_program

PREFIX = "webhook-receiver:"


def released(receiver):
    receiver.today, receiver.program = receiver.program, released_program()
    return receiver


def upgrade(receiver):
    receiver.program = receiver.today
    return receiver


def segments(receiver):
    return sorted(receiver.state_dir.glob("spool/*.seg"))


def test_a_released_receiver_on_the_same_redis_harms_nothing_and_loses_nothing(make_receiver, redis):
    endpoints = {"main": {}, "unused": {}}
    old = released(make_receiver(endpoints, {"redis": redis.url})).start()
    accept(old, "before")
    wait_until(lambda: counts(old) == {"done": 1})

    new = make_receiver(endpoints, {"redis": redis.url}).start("--role", "intake")
    accept(new, "through-new")
    accept(new, "first-there", endpoint="unused")
    accept(old, "through-old", "before")
    old.wait_for_log("id=through-old", "stored=spool")
    for endpoint in endpoints:
        old.wait_for_log("queue.failed", f"endpoint={endpoint}")
    assert {event["id"]: event["state"] for event in new.events()} == {
        "before": "done", "through-new": "pending", "first-there": "pending"}

    old.kill()
    upgrade(old).start()
    wait_until(lambda: not segments(old) and len(new.events("--state", "done")) == 4)
    assert sorted(old.hook.ids()) == ["before", "first-there", "through-new", "through-old"]
    wait_until(lambda: redis("HLEN", PREFIX + "{main}:events") == 3, "no record in no state")


def test_a_pause_from_before_any_event_is_kept(make_receiver, redis):
    receiver = released(make_receiver({"main": {}, "idle": {}}, {"redis": redis.url})).start()
    receiver.run("pause", "idle")
    receiver.stop()
    assert [row["paused"] for row in upgrade(receiver).json("status")] == [False, True]


def test_the_accounts_come_out_the_same_wherever_the_migration_is_cut_off(make_receiver, redis):
    """Redis's file is cut after each step in turn, which is what a kill leaves."""
    receiver = released(make_receiver(server={"redis": redis.url}, events="form.*")).start()
    receiver.run("pause", "main")
    accept(receiver, "a", "b", data={"text": "x" * 100_000})
    receiver.deliver("c", type="page.published")
    receiver.stop()

    newest = max(redis.folder.rglob("*.aof"), key=lambda file: ("incr" in file.name, file.name))
    start = newest.stat().st_size
    upgrade(receiver).run("status")
    expected = sorted(redis("HGETALL", PREFIX + "accounts"))
    assert int(redis("HGET", PREFIX + "accounts", "main events")) > 200_000
    assert redis("HGET", PREFIX + "accounts", "main ids") == b"3"

    redis.kill()
    log = newest.read_bytes()
    steps = [at for at in range(start, len(log)) if log.startswith(b"\r\nEXEC\r\n", at)]
    assert len(steps) >= 3
    for at in steps:
        newest.write_bytes(log[:at + len(b"\r\nEXEC\r\n")])
        redis.start()
        assert counts(receiver) == {"pending": 2, "ignored": 1}
        assert receiver.json("status")[0]["paused"]
        assert sorted(redis("HGETALL", PREFIX + "accounts")) == expected
        redis.kill()


@pytest.mark.parametrize("call, number", [("pwritev", 2), ("pwritev", 5), ("fdatasync", 1),
                                          ("fdatasync", 2), ("unlink", 1)])
def test_a_kill_while_the_spool_is_migrated_loses_nothing(make_receiver, redis, call, number):
    receiver = released(make_receiver({"main": {}, "other": {}}, {"redis": redis.url})).start()
    redis.kill()
    sent = [(f"e{number}", ["main", "other"][number % 2]) for number in range(6)]
    for id, endpoint in sent:
        accept(receiver, id, endpoint=endpoint)
    receiver.kill()
    [shared] = segments(receiver)

    upgrade(receiver).start(wait=False, prefix=[
        shutil.which("strace"), "-qq", "-o", "/dev/null", "-e", f"trace={call}",
        "-e", f"inject={call}:signal=KILL:when={number}",
        *(["-P", shared] if call == "unlink" else [])])
    assert receiver.wait() != 0 and shared.exists()

    redis.start()
    receiver.start()
    wait_until(lambda: not segments(receiver), "the spool to drain")
    for name in ("main", "other"):
        assert ids(receiver, "-e", name)[::-1] == [id for id, endpoint in sent if endpoint == name]


@pytest.mark.parametrize("cause", ["upgrade", "lowered limit"])
def test_healthy_endpoints_run_in_a_store_that_another_has_left_overfull(make_receiver, cause):
    endpoints = {"bad": {"hook": "echo $WEBHOOK_EVENT_ID >> ran"}, "good": {}, "held": {}}
    receiver = make_receiver(endpoints, {"memory": "32M" if cause == "upgrade" else "64M"})
    if cause == "upgrade":
        released(receiver)
    receiver.start().run("pause", "bad")
    receiver.run("pause", "held")
    bulky = [str(number) for number in range(45)]
    accept(receiver, *bulky, data={"text": "x" * 900_000})
    accept(receiver, "before", endpoint="good")
    receiver.stop()
    receiver.program = PROGRAM
    receiver.configure(endpoints, {"memory": "32M"}).start()

    small = [f"small{number}" for number in range(20)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda id: accept(receiver, id, endpoint="good"), small))
    receiver.hook.wait_for(21)
    accept(receiver, "large", endpoint="good", data={"text": "x" * 70_000})
    assert sorted(run.id for run in receiver.hook.wait_for(22)) == sorted(["before", "large", *small])
    assert receiver.deliver("small0", endpoint="good").status == 200
    accept(receiver, "behind-a-duplicate", endpoint="good")
    assert receiver.hook.wait_for(23)[-1].id == "behind-a-duplicate"

    # One that does not work its events off soon stops too.
    accept(receiver, *map(str, range(10)), endpoint="held", data={"text": "x" * 50_000})
    receiver.wait_for_log("endpoint.full", "endpoint=held")
    assert len(receiver.events("-e", "held")) < 5
    assert len(receiver.hook.ids()) == 23

    receiver.run("resume", "bad")
    ran = receiver.folder / "ran"
    wait_until(lambda: ran.exists() and sorted(ran.read_text().split()) == sorted(bulky))
