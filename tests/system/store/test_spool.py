"""While Redis cannot take a delivery, the spool does."""
import signal
import subprocess
import time

import pytest

from harness import RedisError, free_port, wait_until
from harness.redis import REDIS_SERVER
from harness.traffic import Traffic


@pytest.fixture
def receiver(make_receiver, redis):
    return make_receiver(server={"redis": redis.url})


def segments(receiver):
    return sorted(receiver.state_dir.glob("spool/*.seg"))


def spool(receiver, *ids, **options):
    for id in ids:
        assert receiver.deliver(id, **options).outcome == (200, "accepted")
        receiver.wait_for_log("delivery.accepted", f"id={id} ", "stored=spool")


def ids_run(receiver):
    """All that ran once the spool has drained; nothing can still be queued behind `last`."""
    wait_until(lambda: not segments(receiver), "the spool to drain")
    assert receiver.deliver("last").word == "accepted"
    wait_until(lambda: "last" in receiver.hook.ids())
    return receiver.hook.ids()[:-1]


# Each outage returns the way to end it.

def down(redis):
    redis.kill()
    return redis.start


def frozen(redis):
    redis.signal(signal.SIGSTOP)
    return lambda: redis.signal(signal.SIGCONT)


def loading(redis):
    redis("EVAL", "for i = 1, 20000 do redis.call('SET', 'filler' .. i, i) end", 0)
    redis.kill()
    redis.process = subprocess.Popen(
        [REDIS_SERVER, redis.folder / "redis.conf", "--key-load-delay", "1000"], cwd=redis.folder)

    def is_loading():
        try:
            redis("GET", "filler1")
        except (OSError, RedisError) as error:
            return "LOADING" in str(error)

    wait_until(is_loading, "Redis to be loading")
    return lambda: (redis.kill(), redis.start())


def full(redis):
    redis("CONFIG", "SET", "maxmemory", 1)
    return lambda: redis("CONFIG", "SET", "maxmemory", 0)


def read_only(redis):
    redis("REPLICAOF", "127.0.0.1", free_port())
    return lambda: redis("REPLICAOF", "NO", "ONE")


@pytest.mark.parametrize("outage", [down, frozen, loading, full, read_only])
def test_an_outage_loses_nothing_keeps_the_order_and_runs_no_duplicate(receiver, redis, outage):
    receiver.start().deliver("before")
    receiver.hook.wait_for()
    end = outage(redis)
    spool(receiver, "a", "b", "before", "a", "c")
    assert receiver.request("GET", "/healthz").status == 200
    assert [file.stat().st_mode & 0o777 for file in segments(receiver)] == [0o600]
    end()
    assert receiver.deliver("after").word == "accepted"
    assert ids_run(receiver) == ["before", "a", "b", "c", "after"]
    assert receiver.deliver("b").word == "duplicate"


def test_it_serves_while_redis_is_away_and_the_spool_survives_a_kill(receiver, redis):
    redis.stop()
    spool(receiver.start(), "a")
    body = b'{"id": "large", "text": "' + b"x" * (24 << 20) + b'"}'
    spool(receiver, "large", body=body)
    spool(receiver, "b")
    receiver.kill()
    redis.start()
    assert ids_run(receiver.start()) == ["a", "large", "b"]
    assert receiver.hook.runs()[1].body == body


def test_the_spool_empties_under_steady_traffic(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.run("pause", "main")
    with Traffic(receiver) as traffic:
        redis.kill()
        traffic.wait_for_more(100)
        redis.start()
        receiver.wait_for_log("spool.drained")
        wait_until(lambda: not segments(receiver), "the spool's files to go")
        traffic.wait_for_more(20)
    assert not segments(receiver)
    assert sorted(event["id"] for event in receiver.events()) == sorted(traffic.acknowledged)


def cut_short(data):
    return data[:-5]


def change_a_body(data):
    return data.replace(b'"id": "b"', b'"id": "B"')


def blank_the_header(data):
    return bytes(32) + data[32:]


@pytest.mark.parametrize("harm, report, survivors", [
    (cut_short, "spool.torn", ["a", "b"]),
    (change_a_body, "spool.damaged", ["a", "c"]),
    (blank_the_header, "spool.damaged", ["a", "b", "c"]),
])
def test_harm_costs_only_its_record_and_is_reported(receiver, redis, harm, report, survivors):
    receiver.start()
    redis.kill()
    spool(receiver, "a", "b", "c")
    receiver.kill()
    [file] = segments(receiver)
    file.write_bytes(harm(file.read_bytes()))
    redis.start()
    assert ids_run(receiver.start()) == survivors
    receiver.stop()
    assert len(receiver.log_lines(f"{report} file=", file.name)) == 1


def test_past_spool_size_the_answer_is_503_and_the_retry_runs_once(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url, "spool_size": "64K"}).start()
    redis.kill()
    data = {"text": "x" * 25000}
    spool(receiver, "a", "b", data=data)
    refusal = receiver.deliver("c", data=data)
    assert refusal.outcome == (503, "unavailable") and int(refusal.headers["Retry-After"]) > 0
    assert receiver.request("GET", "/healthz").status == 503

    redis.start()
    wait_until(lambda: receiver.request("GET", "/healthz").status == 200)
    assert receiver.deliver("c", data=data).word == "accepted"
    assert ids_run(receiver) == ["a", "b", "c"]


def test_a_replay_that_waits_in_the_spool_past_the_window_does_not_run(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}, sender="lobsite", tolerance="1h").start()
    signed = int(time.time())
    assert receiver.deliver("a", delivery_id="real", timestamp=signed).word == "accepted"
    receiver.hook.wait_for()
    end = full(redis)
    assert receiver.deliver("a", delivery_id="replayed", timestamp=signed).status == 200
    receiver.wait_for_log("id=replayed", "stored=spool")
    for key in redis("KEYS", "*"):  # a week goes by
        if 0 <= redis("TTL", key) < 7 * 86400:
            redis("DEL", key)
    end()
    assert ids_run(receiver) == ["real"]
