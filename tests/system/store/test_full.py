"""A disk that is really full, and a Redis that is."""
import itertools
import random

import pytest

from harness import short_folder, wait_until
from harness.disks import CannotMount, SmallDisk

PAGES = {"text": "x" * 10000}  # more than the room left in a file's last page


@pytest.fixture
def disk():
    folder = short_folder()
    try:
        disk = SmallDisk(folder, 16)
        yield disk
        disk.close()
    except CannotMount as error:
        pytest.skip(str(error))
    finally:
        folder.rmdir()


def wait_for_health(receiver, status):
    wait_until(lambda: receiver.request("GET", "/healthz").status == status, f"a {status}")


def count(receiver, state):
    return receiver.json("status")[0][state]


@pytest.mark.parametrize("restarted", [False, True])
def test_a_full_disk_gives_503_until_there_is_room(disk, make_receiver, restarted):
    receiver = make_receiver(server={"state_dir": disk.folder}).start()
    receiver.deliver("before")
    wait_until(lambda: count(receiver, "done") == 1)
    disk.fill()
    wait_for_health(receiver, 503)  # before any write has failed
    for id in ("a", "b"):
        assert receiver.deliver(id, data=PAGES).outcome == (503, "unavailable")
    if restarted:
        receiver.kill()
        disk.fill()
        assert receiver.start().deliver("a", data=PAGES).status == 503
    assert receiver.request("GET", "/healthz").status == 503

    disk.free()
    wait_for_health(receiver, 200)
    for id in ("a", "b", "before", "last"):
        assert receiver.deliver(id, data=PAGES).status == 200
    assert [run.id for run in receiver.hook.wait_for(4)] == ["before", "a", "b", "last"]


def test_every_200_on_a_disk_that_fills_up_is_kept(disk, make_receiver, redis):
    receiver = make_receiver(server={"state_dir": disk.folder, "redis": redis.url}).start()
    redis.kill()
    acknowledged = list(itertools.takewhile(
        lambda id: receiver.deliver(id, data={"text": "x" * 1500000}).status == 200,
        map(str, range(20))))
    assert 5 < len(acknowledged) < 20
    disk.fill()
    receiver.kill()
    redis.start()
    receiver.start()  # the drain needs no room
    assert [run.id for run in receiver.hook.wait_for(len(acknowledged))] == acknowledged


def test_a_full_disk_does_not_stop_a_shared_redis_from_taking_events(disk, make_receiver, redis):
    receiver = make_receiver(server={"state_dir": disk.folder, "redis": redis.url}).start()
    disk.fill()
    assert receiver.deliver(secret="guess").status == 401
    assert receiver.deliver("a").word == "accepted"
    assert receiver.request("GET", "/healthz").status == 200
    assert receiver.hook.wait_for()[0].id == "a"


def test_refusals_leave_room_on_the_disk_and_give_way_to_events(disk, make_receiver):
    receiver = make_receiver(server={"state_dir": disk.folder}).start()
    for _ in range(20):
        receiver.deliver(secret="guess", data={"text": "x" * 1000000})
    receiver.wait_for_log("refusals.failed", "nearly full")
    assert receiver.deliver("a", data={"text": "x" * 1000000}).word == "accepted"
    disk.fill()
    receiver.wait_for_log("refusals.deleted")
    assert receiver.deliver("b", data=PAGES).word == "accepted"
    assert [run.id for run in receiver.hook.wait_for(2)] == ["a", "b"]


def test_history_gives_way_before_anything_is_spooled(make_receiver):
    receiver = make_receiver(server={"memory": "8M"}, events="none").start()
    for number in range(300):
        assert receiver.deliver(str(number), data={"text": "x" * 50000}).word == "ignored"
    assert receiver.deliver("0").word == "duplicate"
    assert 0 < count(receiver, "ignored") < 200
    receiver.stop()
    assert not receiver.log_lines("stored=spool")


@pytest.mark.parametrize("size", [50000, 500000])
def test_hooks_drain_a_full_redis_and_service_returns(make_receiver, size):
    receiver = make_receiver(server={"memory": "8M", "spool_size": "1M"},
                             hook="echo $WEBHOOK_EVENT_ID >> ran").start()
    receiver.run("pause", "main")
    acknowledged, ids = [], map(str, range(1000))

    def fills_up():
        """After the first 503, Redis may still take an event from the spool."""
        acknowledged.extend(itertools.takewhile(
            lambda id: receiver.deliver(id, data={"text": "x" * size}).status == 200, ids))
        assert len(acknowledged) < 400
        return receiver.request("GET", "/healthz").status == 503

    wait_until(fills_up, "a 503")
    receiver.wait_for_log("stored=spool")

    receiver.run("resume", "main")
    wait_for_health(receiver, 200)
    wait_until(lambda: receiver.deliver("last").status == 200)
    ran = receiver.folder / "ran"
    wait_until(lambda: ran.exists() and "last" in ran.read_text())
    assert ran.read_text().split() == acknowledged + ["last"]


def test_the_append_only_file_stays_in_proportion_to_the_data(make_receiver):
    receiver = make_receiver(events="none", history_size="1M").start()
    for _ in range(40):
        assert receiver.deliver(data={"text": "x" * (1 << 20)}).word == "ignored"

    def file_bytes():
        try:
            return sum(file.stat().st_size for file in receiver.state_dir.glob("redis/**/*.aof*"))
        except FileNotFoundError:
            return file_bytes()

    wait_until(lambda: 0 < file_bytes() < 20 << 20, "a rewrite")


def test_a_body_larger_than_all_of_redis_runs_and_holds_nothing_up(make_receiver):
    receiver = make_receiver({"main": {}, "forms": {}}, {"memory": "8M"}).start()
    body = b'{"id": "large", "text": "%b"}' % random.Random(1).randbytes(6 << 20).hex().encode()
    for _ in range(2):
        assert receiver.deliver(body=body).status == 200
    assert receiver.deliver("small", endpoint="forms").status == 200
    large, small = receiver.hook.wait_for(2)
    assert (large.body == body, small.id) == (True, "small")
    wait_until(lambda: receiver.deliver("small", endpoint="forms").word == "duplicate")
    assert receiver.hook.ids() == ["large", "small"]


def test_the_output_of_a_failing_hook_does_not_take_redis_past_its_cap(make_receiver):
    receiver = make_receiver(server={"memory": "3M"}, hook="./fail", retry="1ms*49")
    receiver.script("fail", "printf '%8000s' | tr ' ' '\\001'; exit 1")  # 48 KB as JSON
    receiver.start().run("pause", "main")
    for id in "abcd":
        receiver.deliver(id)
    receiver.run("resume", "main")
    wait_until(lambda: count(receiver, "dead") == 4)
    assert sum(receiver.redis("STRLEN", key)
               for key in receiver.redis("KEYS", "*:attempts:*")) < 3 << 20
    [shown] = receiver.json("events", "show", "main", "a")
    assert shown["attempts"] == 50
