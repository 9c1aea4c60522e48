"""kill -9 of the receiver, of its private Redis, and of both."""
import os
import signal
from collections import Counter

import pytest

from harness import is_alive, wait_until
from harness.aof import damage_notes, kill_redis
from harness.traffic import Traffic


@pytest.mark.parametrize("victims", ["receiver", "redis", "receiver and redis"])
def test_a_kill_under_traffic_loses_nothing(make_receiver, victims):
    receiver = make_receiver(hook="echo $WEBHOOK_EVENT_ID >> ran", concurrency=2).start()
    (receiver.folder / "ran").touch()
    kills = 3
    with Traffic(receiver) as traffic:
        for kill in range(kills):
            receiver.wait_for_log("redis.up", count=kill + 1)
            traffic.wait_for_more(15)
            if "receiver" in victims:
                receiver.kill()
            if "redis" in victims:
                kill_redis(receiver)
            if "receiver" in victims:
                receiver.start()
        traffic.wait_for_more(15)

    def runs():
        return Counter((receiver.folder / "ran").read_text().split())

    wait_until(lambda: runs().keys() >= set(traffic.acknowledged), "every acknowledged event")
    reruns = runs().total() - len(runs())
    assert reruns <= (2 * kills if "receiver" in victims else 0)
    assert not damage_notes(receiver)


@pytest.mark.parametrize("with_redis", [False, True])
def test_only_the_running_event_runs_again_and_needs_no_lease_to_expire(receiver, with_redis):
    receiver.hook.then('[ "$WEBHOOK_EVENT_ID" != running ] || [ -e released ] || sleep 600')
    receiver.start()
    for id in ("finished", "running", "waiting"):
        receiver.deliver(id)
    receiver.hook.wait_for(2)
    receiver.kill()

    [claims] = receiver.redis("KEYS", "*:claims")
    token, claim = receiver.redis("HGETALL", claims)
    receiver.redis("HSET", claims, token, b"9" + claim)  # the lease now lasts for centuries
    if with_redis:
        kill_redis(receiver)
    (receiver.folder / "released").touch()
    runs = receiver.start().hook.wait_for(4)
    assert [run.id for run in runs] == ["finished", "running", "running", "waiting"]
    assert receiver.deliver("finished").word == "duplicate"


def test_a_redis_that_outlived_us_is_used_again_and_stopped_with_us(receiver):
    receiver.start().deliver("a")
    pid = receiver.redis_pid
    receiver.kill()
    assert is_alive(pid)
    assert receiver.start().deliver("a").word == "duplicate"
    assert receiver.redis_pid == pid
    receiver.stop()
    wait_until(lambda: not is_alive(pid))


HALF_A_WRITE = b"*1\r\n$5\r\nMULTI\r\n*4\r\n$4\r\nHS"


def crash_with_an_event(receiver, power_cut):
    """Returns the file that Redis was appending to."""
    receiver.start().run("pause", "main")
    receiver.deliver("a")
    receiver.kill()
    kill_redis(receiver)
    if power_cut:
        os.utime(receiver.state_dir / "redis/redis.pid", (0, 0))  # as if from an earlier boot
    return max(receiver.state_dir.glob("redis/**/*.aof"), key=lambda path: path.stat().st_mtime)


@pytest.mark.parametrize("written, zeros", [(HALF_A_WRITE, 0), (HALF_A_WRITE, 40_000), (b"", 1)])
def test_a_torn_append_only_file_does_not_stop_the_start(receiver, written, zeros):
    with open(crash_with_an_event(receiver, power_cut=zeros > 0), "ab") as file:
        file.write(written + bytes(zeros))
    receiver.start().run("resume", "main")
    assert receiver.hook.wait_for()[0].id == "a"


@pytest.mark.parametrize("power_cut", [False, True])
def test_zeros_that_no_torn_write_explains_are_left_for_the_operator(receiver, power_cut):
    damaged = crash_with_an_event(receiver, power_cut)
    zeros = bytes(damaged.stat().st_size)
    damaged.write_bytes(zeros)
    if power_cut:  # during a rewrite, which had opened a later file
        damaged.with_name("appendonly.aof.10.incr.aof").touch()
        with open(damaged.with_name("appendonly.aof.manifest"), "a") as manifest:
            manifest.write("file appendonly.aof.10.incr.aof seq 10 type i\n")
    assert receiver.start().deliver("b").outcome == (200, "accepted")
    receiver.wait_for_log("delivery.accepted", "id=b", "stored=spool")
    receiver.wait_for_log("error", "redis.damaged", damaged.name)
    assert damaged.read_bytes() == zeros


def test_a_second_serve_on_the_same_state_dir_is_refused(make_receiver):
    first = make_receiver().start()
    second = make_receiver(server={"state_dir": first.state_dir})
    refusal = second.run("serve", status=None)
    assert refusal.returncode in (1, 2) and str(first.state_dir) in refusal.stderr
    assert first.deliver("a").word == "accepted"
    first.run("reload")
    assert first.hook.wait_for()[0].id == "a"


def test_what_a_killed_rewrite_left_behind_is_removed(receiver):
    receiver.start().run("pause", "main")
    receiver.deliver("a")
    receiver.redis("CONFIG", "SET", "rdb-key-save-delay", 60_000_000)
    receiver.redis("BGREWRITEAOF")
    [leftover] = wait_until(lambda: list(receiver.state_dir.glob("redis/temp-*")), "the rewrite")
    os.killpg(receiver.redis_pid, signal.SIGKILL)
    receiver.wait_for_log("redis.up", count=2)
    assert not leftover.exists()
    receiver.run("resume", "main")
    assert receiver.hook.wait_for()[0].id == "a"
