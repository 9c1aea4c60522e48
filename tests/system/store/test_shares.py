"""One endpoint that fills the store leaves room for the others."""
import itertools
import resource

import pytest

from harness import wait_until
from harness.operating import accept

BULKY = {"text": "x" * 200_000}


@pytest.fixture
def receiver(make_receiver):
    endpoints = {"bad": {"hook": "test -e mended && echo $WEBHOOK_EVENT_ID >> ran", "retry": "none"},
                 "good": {}}
    return make_receiver(endpoints, {"memory": "32M", "spool_size": "3M"}).start()


def status(receiver, endpoint):
    [row] = [row for row in receiver.json("status") if row["endpoint"] == endpoint]
    return row


def send_until_refused(receiver, endpoint, data=BULKY):
    acknowledged = list(itertools.takewhile(
        lambda id: receiver.deliver(id, endpoint=endpoint, data=data).status == 200,
        map(str, range(2000))))
    assert len(acknowledged) < 2000
    return acknowledged


def ran(receiver):
    file = receiver.folder / "ran"
    return file.read_text().split() if file.exists() else []


def assert_good_works(receiver, id):
    accept(receiver, id, endpoint="good", data={"text": "x" * 70_000})
    wait_until(lambda: id in receiver.hook.ids(), "the healthy endpoint's event")
    assert receiver.request("GET", "/healthz").status == 200


@pytest.mark.parametrize("paused", [False, True])
def test_a_healthy_endpoint_goes_on_beside_one_that_is_full(receiver, paused):
    assert_good_works(receiver, "before")
    if paused:
        receiver.run("pause", "bad")
    acknowledged = send_until_refused(receiver, "bad")
    assert len(acknowledged) * 200_000 > 24 << 20, "it may use most of an idle store"
    receiver.wait_for_log("endpoint.full", "endpoint=bad", "dead events")

    assert_good_works(receiver, "beside")
    assert_good_works(receiver.restart(), "restarted")
    receiver.configure({"good": {}}, {"memory": "32M", "spool_size": "3M"}).run("reload")
    assert_good_works(receiver, "removed")
    wait_until(lambda: status(receiver, "good")["done"] == 4, "its history to be whole")


def test_dead_events_are_replayed_on_a_full_share_and_new_ones_then_flow(receiver):
    acknowledged = send_until_refused(receiver, "bad")
    wait_until(lambda: not (row := status(receiver, "bad"))["pending"] and not row["running"])
    (receiver.folder / "mended").touch()
    receiver.run("events", "replay", "bad", "--state", "dead")
    wait_until(lambda: receiver.deliver("new", endpoint="bad").status == 200)
    wait_until(lambda: "new" in ran(receiver))
    receiver.run("events", "replay", "bad", "--state", "dead")
    wait_until(lambda: sorted(ran(receiver)) == sorted([*acknowledged, "new"]), "each to run once")


def test_endpoints_that_fill_up_one_after_another_still_leave_room(make_receiver):
    names = [f"bad{number}" for number in range(6)]
    receiver = make_receiver({name: {} for name in [*names, "good"]},
                             {"memory": "8M", "spool_size": "1M"}).start()
    for name in names:
        receiver.run("pause", name)
        send_until_refused(receiver, name, {"text": "x" * 40_000})
    accept(receiver, "small", endpoint="good")
    assert receiver.hook.wait_for()[0].id == "small"


def test_a_full_endpoint_does_not_make_the_receiver_spin(receiver):
    receiver.run("pause", "bad")
    send_until_refused(receiver, "bad")
    receiver.wait_for_log("endpoint.full")

    def redis_count(name):
        text = receiver.redis("INFO", "all").decode()
        return int(text.split(name)[1].split(",")[0].split()[0])

    def is_quiet():
        """Sending even one of the waiting events again would be more."""
        received, looks = redis_count("total_net_input_bytes:"), redis_count("cmdstat_hgetall:calls=")
        wait_until(lambda: redis_count("cmdstat_hgetall:calls=") > looks + 6, "looks at the shares")
        return redis_count("total_net_input_bytes:") - received < 200_000

    wait_until(is_quiet, "the receiver to rest")


def test_with_redis_away_one_endpoint_cannot_take_all_of_the_spool(make_receiver, redis):
    receiver = make_receiver({"busy": {"hook": "true"}, "good": {}},
                             {"redis": redis.url, "spool_size": "2M"}).start()
    redis.kill()
    assert len(send_until_refused(receiver, "busy", {"text": "x" * 50_000})) > 30
    accept(receiver, "small", endpoint="good")
    assert receiver.request("GET", "/healthz").status == 200
    redis.start()
    assert receiver.hook.wait_for()[0].id == "small"


def test_in_an_outage_a_healthy_endpoint_gets_most_of_the_spools_reserve(make_receiver, redis):
    receiver = make_receiver({"busy": {"hook": "true"}, "good": {"hook": "true"}, "last": {}},
                             {"redis": redis.url, "spool_size": "4M"}).start()
    redis.kill()
    send_until_refused(receiver, "busy", {"text": "x" * 100_000})
    assert len(send_until_refused(receiver, "good", {"text": "x" * 20_000})) * 20_000 > 300_000
    accept(receiver, "small", endpoint="last")


def test_more_endpoints_can_wait_in_the_spool_than_there_are_descriptors(make_receiver, redis):
    names = [f"e{number}" for number in range(300)]
    receiver = make_receiver({name: {} for name in names}, {"redis": redis.url})
    receiver.start("--role", "intake",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    redis.kill()
    for name in names:
        accept(receiver, name, endpoint=name)
    redis.start()
    wait_until(lambda: not list(receiver.state_dir.glob("spool/*.seg")), "the spool to drain")
    assert sorted(event["id"] for event in receiver.events("-n", 0)) == sorted(names)


def test_a_dead_event_does_not_keep_a_large_one_out(receiver):
    receiver.run("pause", "bad")
    send_until_refused(receiver, "bad")
    receiver.configure(receiver.endpoints | {"good": {"retry": "none"}},
                       {"memory": "32M", "spool_size": "3M"}).run("reload")
    receiver.hook.then('test "$WEBHOOK_EVENT_ID" != dead')
    accept(receiver, "dead", endpoint="good")
    wait_until(lambda: status(receiver, "good")["dead"] == 1)
    accept(receiver, "large", endpoint="good", data={"text": "x" * 1_500_000})
    assert receiver.hook.wait_for(2)[1].id == "large"
