"""A primary, two replicas and three sentinels."""
import itertools
import signal
import threading
from contextlib import contextmanager

import pytest

from harness import RedisError, wait_until

PASSWORD = "zebra-crossing"
KEYS = "webhook-receiver:{main}:"


def fields(reply):
    return {name.decode(): value.decode() for name, value in zip(reply[::2], reply[1::2])}


class Group:
    def __init__(self, make_redis, sentinel_password=None):
        lines = [f"masterauth {PASSWORD}", "repl-diskless-sync-delay 0"]
        self.primary = make_redis(*lines, password=PASSWORD)
        self.replicas = [
            make_redis(*lines, f"replicaof 127.0.0.1 {self.primary.port}", password=PASSWORD)
            for _ in range(2)]
        wait_until(lambda: self.primary("INFO", "replication").count(b"state=online") == 2)
        self.sentinels = [
            make_redis(f"sentinel monitor main 127.0.0.1 {self.primary.port} 2",
                       f"sentinel auth-pass main {PASSWORD}",
                       "sentinel down-after-milliseconds main 3000",
                       "sentinel failover-timeout main 5000",
                       sentinel=True, password=sentinel_password) for _ in range(3)]
        wait_until(lambda: all(map(self._knows_all, self.sentinels)), "the sentinels to meet")
        hosts = ",".join(f"127.0.0.1:{sentinel.port}" for sentinel in self.sentinels)
        self.url = f"redis+sentinel://:{PASSWORD}@{hosts}/main"

    @staticmethod
    def _knows_all(sentinel):
        links = [fields(each)["master-link-status"] for each in sentinel("SENTINEL", "replicas", "main")]
        return links == ["ok", "ok"] and len(sentinel("SENTINEL", "sentinels", "main")) == 2

    def successor(self):
        """The replica that every sentinel names as the primary, or None."""
        ports = {int(sentinel("SENTINEL", "get-master-addr-by-name", "main")[1])
                 for sentinel in self.sentinels}
        return next((replica for replica in self.replicas if ports == {replica.port}), None)

    def fail_over(self):
        try:
            return self.sentinels[0]("SENTINEL", "failover", "main")
        except RedisError:  # it has not heard from a replica lately
            return False


@contextmanager
def traffic(receiver):
    """Delivers without a pause. Yields the ids so far, each of which must get `accepted`."""
    ids, replies, enough = [], set(), threading.Event()

    def send():
        for n in itertools.count():
            replies.add("no reply")
            replies.add(receiver.deliver(f"event-{n}").outcome)
            replies.remove("no reply")
            ids.append(f"event-{n}")
            if enough.wait(0.02):
                return

    sender = threading.Thread(target=send)
    sender.start()
    try:
        wait_for_more(ids)
        yield ids
        wait_for_more(ids)
    finally:
        enough.set()
        sender.join()
    assert replies == {(200, "accepted")}


def wait_for_more(ids):
    goal = len(ids) + 20
    wait_until(lambda: len(ids) >= goal, "more deliveries", timeout=60)


def start_with_worker(make_receiver, group):
    receiver = make_receiver(server={"redis": group.url}, hook="./worker", hook_mode="worker",
                             concurrency=8)
    receiver.script("worker", """
        import json, sys
        with open("ran", "a", buffering=1) as ran:
            for event in map(json.loads, sys.stdin):
                print(event["id"], file=ran)
                print(event["seq"], "ok", flush=True)""", "/usr/bin/python3")
    (receiver.folder / "ran").touch()
    return receiver.start()


def assert_none_lost(receiver, primary, ids):
    wait_until(lambda: set((receiver.folder / "ran").read_text().split()) == set(ids),
               "every acknowledged event to run", timeout=60)
    wait_until(lambda: primary("ZCARD", KEYS + "done") == len(ids),
               "the new primary to know every event")
    assert PASSWORD not in receiver.log


def test_killing_the_primary_under_load_loses_nothing(make_receiver, make_redis):
    group = Group(make_redis)
    receiver = start_with_worker(make_receiver, group)
    with traffic(receiver) as ids:
        group.primary.kill()
        successor = wait_until(group.successor, "a failover", timeout=90)
    assert_none_lost(receiver, successor, ids)
    assert not receiver.log_lines("redis.lost")
    wait_until(lambda: receiver.deliver(ids[0]).word == "duplicate", "the spool to be left behind")


def test_a_planned_failover_under_load_loses_nothing(make_receiver, make_redis):
    """For a moment the old primary still takes writes, and still has one replica to confirm them."""
    group = Group(make_redis, sentinel_password=PASSWORD)
    receiver = start_with_worker(make_receiver, group)
    with traffic(receiver) as ids:
        wait_until(group.fail_over, "the failover to start")
        successor = wait_until(group.successor, "a failover", timeout=90)
    assert_none_lost(receiver, successor, ids)
    assert not receiver.log_lines("redis.lost")


def test_what_no_replica_confirms_goes_to_the_spool(make_receiver, make_redis):
    group = Group(make_redis)
    group.sentinels[0].kill()
    receiver = make_receiver(server={"redis": group.url}).start()
    for replica in group.replicas:
        replica.signal(signal.SIGSTOP)
    assert receiver.deliver("unconfirmed").outcome == (200, "accepted")
    receiver.wait_for_log("redis.write_failed", "replica")
    assert any(b"unconfirmed" in path.read_bytes()
               for path in (receiver.state_dir / "spool").iterdir())

    group.replicas[0].signal(signal.SIGCONT)  # one is enough, once the other is known to be down
    receiver.wait_for_log("spool.drained")
    assert receiver.deliver("confirmed").word == "accepted"
    receiver.hook.wait_for(2)
    assert receiver.hook.ids() == ["unconfirmed", "confirmed"]


@pytest.fixture
def lone_sentinel(make_redis, redis):
    return make_redis(f"sentinel monitor main 127.0.0.1 {redis.port} 1", sentinel=True)


def test_relaxed_durability_waits_for_no_replica(make_receiver, lone_sentinel):
    url = f"redis+sentinel://127.0.0.1:{lone_sentinel.port}/main/2"
    receiver = make_receiver(server={"redis": url, "durability": "relaxed"}).start()
    assert [receiver.deliver("one").word for _ in range(2)] == ["accepted", "duplicate"]


def test_a_sentinel_is_not_mistaken_for_a_server(make_receiver, lone_sentinel):
    result = make_receiver(server={"redis": lone_sentinel.url}).run("serve", status=2)
    assert "redis+sentinel://" in result.stderr


def test_a_replica_that_joins_later_must_confirm_too(make_receiver, make_redis, redis,
                                                     lone_sentinel):
    def add_replica(count):
        replica = make_redis(f"replicaof 127.0.0.1 {redis.port}")
        with redis.client() as client:
            client("SET", "probe", count)
            wait_until(lambda: client("WAIT", count, 100) == count, "the replica to catch up")
        return replica

    redis("CONFIG", "SET", "repl-diskless-sync-delay", 0)
    add_replica(1)
    url = f"redis+sentinel://127.0.0.1:{lone_sentinel.port}/main"
    receiver = make_receiver(server={"redis": url}).start("--role", "intake")
    add_replica(2).signal(signal.SIGSTOP)

    def misses_its_confirmation():
        assert receiver.deliver().status == 200
        return receiver.log_lines("redis.write_failed", "replica")

    wait_until(misses_its_confirmation, "the receiver to count the replicas again")
