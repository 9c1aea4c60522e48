"""A body that goes to several destinations reaches Redis once, and each has a copy of its own."""
import re

import pytest

from harness import event_body
from harness.aof import kill_redis
from harness.choosing import destination

NAMES = ["a", "b", "c"]
ENDPOINTS = {"site": {"hook": None}} | {name: destination("site") for name in NAMES}


def body_of(id, size=9000):
    return event_body("linkharbor", id, data={"text": f"about-{id} " + "x" * size})


def body_keys(receiver):
    return sorted(receiver.redis("KEYS", "*:body:*"))


def stored_sizes(receiver):
    return ([receiver.redis("STRLEN", key) for key in body_keys(receiver)],
            [len(record) for name in NAMES for record in receiver.redis("HVALS", f"webhook-receiver:{{{name}}}:events")],
            receiver.redis("HMGET", "webhook-receiver:accounts", *(f"{name} events" for name in NAMES)))


@pytest.fixture
def receiver(make_receiver):
    receiver = make_receiver(ENDPOINTS).start()
    receiver.run("pause", "--all")
    return receiver


@pytest.mark.parametrize("size", [9000, 60_000, 500_000])
def test_the_file_has_it_once_and_each_hook_gets_it_after_a_crash(receiver, size):
    assert receiver.deliver(body=body_of("lead", size)).outcome == (200, "accepted")
    assert sum(path.read_bytes().count(b"about-lead") for path in receiver.state_dir.glob("redis/**/*.aof")) == 1
    kill_redis(receiver)
    receiver.wait_for_log("redis.up", count=2)
    assert [receiver.redis("PTTL", key) for key in body_keys(receiver)] == [-1] * 3
    receiver.run("resume", "--all")
    assert sorted((run.endpoint, run.body) for run in receiver.hook.wait_for(3)) == [
        (name, body_of("lead", size)) for name in NAMES]


@pytest.mark.parametrize("size", [9000, 30_000, 200_000, 1_500_000])
def test_many_of_any_size_run_whole_and_in_order(receiver, size):
    bodies = [body_of(f"e{number}", size) for number in range(min(20, 4_000_000 // size))]
    for body in bodies:
        assert receiver.deliver(body=body).outcome == (200, "accepted")
    receiver.run("resume", "--all")
    runs = receiver.hook.wait_for(3 * len(bodies))
    for name in NAMES:
        assert [run.body for run in runs if run.endpoint == name] == bodies


def test_a_duplicate_or_an_erasure_touches_only_its_own_copy(receiver):
    receiver.deliver(body=body_of("lead"))
    before = body_keys(receiver)
    assert receiver.deliver(body=body_of("lead")).outcome == (200, "duplicate")
    assert body_keys(receiver) == before and len(before) == 3
    receiver.run("erase", "-e", "a", "--search", "about-lead", "--yes", status=None)
    assert body_keys(receiver) == before[1:]
    assert [event["endpoint"] for event in receiver.events("--search", "about-lead")] == ["c", "b"]


def test_a_damaged_copy_is_listed_as_such_and_the_others_run(receiver):
    receiver.deliver(body=body_of("lead"))
    receiver.redis("SETRANGE", body_keys(receiver)[0], 100, "?")
    assert "damaged" in receiver.run("events", "list", "-e", "a", status=1).stdout
    receiver.run("resume", "--all")
    receiver.wait_for_log("event.unreadable", "endpoint=a")
    assert sorted(run.endpoint for run in receiver.hook.wait_for(2)) == ["b", "c"]


def test_a_search_reads_them_together_and_still_notices_one_that_is_missing(receiver):
    for number in range(30):
        receiver.deliver(body=body_of(f"e{number}"))
    receiver.redis("CONFIG", "RESETSTAT")
    assert [event["id"] for event in receiver.events("--search", "about-e17 ")] == ["e17"] * 3
    calls = re.findall(rb"cmdstat_m?get:calls=(\d+)", receiver.redis("INFO", "commandstats"))
    assert 0 < sum(map(int, calls)) < 3 * 30 / 2
    receiver.redis("DEL", body_keys(receiver)[40])
    assert "its body is missing" in receiver.run("erase", "--search", "nobody", status=1).stderr


def test_looking_for_an_id_reads_none_of_them(receiver):
    receiver.deliver(body=body_of("lead", 60_000))
    receiver.redis("CONFIG", "RESETSTAT")
    receiver.run("events", "show", "a", "unknown", status=1)
    assert int(re.search(rb"total_net_output_bytes:(\d+)", receiver.redis("INFO", "stats"))[1]) < 60_000


def test_the_others_keep_their_copies_when_the_first_cannot_take_its_own(receiver):
    receiver.redis("SET", "webhook-receiver:{a}:pending", "x")
    assert receiver.deliver(body=body_of("lead")).status == 200
    receiver.redis("DEL", "webhook-receiver:{a}:pending")
    receiver.run("resume", "--all")
    assert [run.body for run in receiver.hook.wait_for(3)] == [body_of("lead")] * 3


def test_a_backup_brings_them_back_as_they_were(receiver, make_receiver):
    receiver.deliver(body=body_of("lead"))
    receiver.run("backup", "copy")
    other = make_receiver(ENDPOINTS).start()
    for options in ([], ["--merge"]):
        other.run("restore", *options, receiver.folder / "copy")
        assert stored_sizes(other) == stored_sizes(receiver)
    other.run("resume", "--all")
    assert [run.body for run in other.hook.wait_for(3)] == [body_of("lead")] * 3


def test_they_are_stored_in_a_redis_that_is_past_its_limit(make_receiver):
    endpoints = ENDPOINTS | {"bad": {}}
    receiver = make_receiver(endpoints, {"memory": "64M"}).start()
    receiver.run("pause", "bad")
    for number in range(45):
        assert receiver.deliver(endpoint="bad", body=body_of(number, 900_000)).status == 200
    receiver.stop()
    receiver.configure(endpoints, {"memory": "32M"}).start()
    assert receiver.deliver(body=body_of("lead")).outcome == (200, "accepted")
    assert [run.body for run in receiver.hook.wait_for(3)] == [body_of("lead")] * 3
