"""What the released program stored opens whole, and runs.

These tests use only commands, HTTP and hooks, so that they hold for every later format.
"""
import lzma
import shutil
import tarfile
import time

import pytest

from harness import RedisServer, wait_until
from harness.outcomes import wait_for_states
from scenario import ENDPOINTS, ERASED, FIXTURES, RENEWED, body_of, report, send, show

REPORT = report()
SIGNED_AT = REPORT["signed_at"]
STORED = {event["id"]: event for event in REPORT["events"]}
UNCONFIRMED = {"unconfirmed-done": "done", "unconfirmed-dead": "dead"}
SPOOLED = {"spooled": "forms", "spooled-large": "forms", "spooled-ignored": "forms",
           "spooled-binary": "contact"}
REMOVED = dict.fromkeys(("deleted", "erased", "spooled-erased"), "forms")
HELD = {id: event["endpoint"] for id, event in STORED.items()} | SPOOLED
# These move on as soon as a receiver starts.
UNSETTLED = {"due", "running", "waiting", *UNCONFIRMED}


def unpack_state(receiver):
    with tarfile.open(FIXTURES / "state.tar.xz") as archive:
        archive.extractall(receiver.folder)


@pytest.fixture(params=["private", "shared", "backup"])
def source(request):
    return request.param


@pytest.fixture
def shared_redis():
    with RedisServer() as redis:
        yield redis


@pytest.fixture
def upgraded(shared_redis, make_receiver, source):
    """Today's program on the released one's files. It is not started."""
    server = {"redis": shared_redis.url} if source == "shared" else {}
    receiver = make_receiver(ENDPOINTS, server)
    receiver.reconfigure = lambda **settings: receiver.configure(
        {name: usual | settings for name, usual in ENDPOINTS.items()}, server)
    if source == "backup":
        backup = lzma.decompress((FIXTURES / "backup.xz").read_bytes())
        receiver.run("restore", "-", input=backup, text=False)
    else:
        unpack_state(receiver)
    if source == "shared":
        shutil.move(receiver.state_dir / "redis/appendonlydir", shared_redis.folder)
        shutil.rmtree(receiver.state_dir / "redis")
        shared_redis.start()
    return receiver


def assert_holds(found, released):
    """A later release may add members to an object, but changes and drops none."""
    if isinstance(released, dict):
        for name, value in released.items():
            assert_holds(found[name], value)
    elif isinstance(released, list):
        assert len(found) == len(released)
        for pair in zip(found, released):
            assert_holds(*pair)
    else:
        assert found == released


def runs_of(receiver, endpoint):
    return [(run.id, run.attempt) for run in receiver.hook.runs() if run.endpoint == endpoint]


def run_everything(receiver):
    """Waits until no event is left that could run."""
    receiver.run("resume", "--all")
    wait_for_states(receiver, **dict.fromkeys(
        ("spooled-large", "spooled-binary", "due", "running", "waiting"), "done"))
    wait_until(lambda: not receiver.events("--state", "pending,running")
               and not any(row["spooled"] for row in receiver.json("status")), "an idle receiver")


def test_every_event_is_whole(upgraded, source):
    wait_for_states(upgraded.start(), **{"spooled-binary": "pending"})
    wait_until(lambda: set(SPOOLED) <= {event["id"] for event in upgraded.events()}, "every spool to drain")
    assert [event["id"] for event in upgraded.events()][len(SPOOLED):] == list(STORED)
    for id, event in STORED.items():
        changing = ("state", "attempts", "attempt_log", "last_error", "next_attempt_at")
        assert_holds(show(upgraded, event["endpoint"], id),
                     {name: value for name, value in event.items()
                      if id not in UNSETTLED or name not in changing})
    assert_holds(show(upgraded, "busy", "due")["attempt_log"][:1], STORED["due"]["attempt_log"])
    for id, endpoint in HELD.items():
        shown = upgraded.run("events", "show", endpoint, id, "--body", text=False).stdout
        assert shown == body_of(endpoint, id), id
    paused = {row["endpoint"] for row in upgraded.json("status") if row["paused"]}
    assert paused == (set(ENDPOINTS) if source == "backup" else {"contact"})
    assert runs_of(upgraded, "contact") == []
    assert upgraded.json("erase", "--search", ERASED) == []


def test_unfinished_events_run_once_and_in_order(upgraded, source):
    run_everything(upgraded.start())
    assert runs_of(upgraded, "forms") == [("spooled", 1), ("spooled-large", 1)]
    assert runs_of(upgraded, "pages") == []
    assert runs_of(upgraded, "contact") == [
        (id, 1) for id in ("pending", "pending-large", "pending-binary", "spooled-binary")]
    busy = runs_of(upgraded, "busy")
    assert sorted(id for id, _ in busy) == ["due", "running", "waiting"] and ("due", 2) in busy
    if source == "backup":  # A backup holds no unconfirmed results, so those hooks run again.
        assert sorted(runs_of(upgraded, "legacy")) == [(id, 1) for id in sorted(UNCONFIRMED)]
    else:
        assert runs_of(upgraded, "legacy") == []
        wait_for_states(upgraded, **UNCONFIRMED)
    wait_for_states(upgraded, **{"spooled-ignored": "ignored"})

    upgraded.run("events", "replay", "forms", "dead-large", "dead", "retrying", "done-large")
    wait_for_states(upgraded, **{"dead-large": "done", "dead": "done", "retrying": "done"})
    wait_until(lambda: len(runs_of(upgraded, "forms")) == 6, "the replayed events")
    for run in upgraded.hook.runs():
        assert run.body == body_of(run.endpoint, run.id), run.id
        if event := STORED.get(run.id):
            assert (run.type, run.env["WEBHOOK_RECEIVED_AT"]) == (event["type"], event["received_at"])
    assert upgraded.log_lines("Z error ") == []


def test_duplicates_and_replays_stay_blocked(upgraded):
    run_everything(upgraded.start())
    for id, endpoint in (HELD | REMOVED).items():
        assert send(upgraded, endpoint, id, SIGNED_AT + 1).outcome == (200, "duplicate"), id
    # Lobsite does not sign its id, so only a guard stops these.
    for id in ("pending", "pending-large", "spooled-binary"):
        assert send(upgraded, "contact", id, SIGNED_AT, delivery_id=f"new-{id}").word == "duplicate"
    assert {event["id"] for event in upgraded.events()} == set(HELD)
    for endpoint in ENDPOINTS:
        assert send(upgraded, endpoint, f"new-{endpoint}", SIGNED_AT).word == "accepted"


def test_rejections_are_whole_and_can_be_recovered(upgraded):
    upgraded.start()
    assert_holds(upgraded.json("rejected", "show", "--limit=0"), REPORT["rejections"])
    for rejection in REPORT["rejections"]:
        [note] = [each["value"] for each in rejection["headers"] if each["name"] == "X-Note"]
        shown = upgraded.run("rejected", "show", rejection["id"], "--body", text=False).stdout
        assert shown == body_of(rejection["endpoint"], note.removeprefix("about "))

    run_everything(upgraded)
    upgraded.reconfigure(secret=RENEWED)
    [outcomes] = upgraded.json("rejected", "recover")
    assert (outcomes["recovered"], outcomes["duplicate"]) == (2, 1)
    wait_for_states(upgraded, **{"late": "done", "late-large": "done"})
    assert {run.id: run.body for run in upgraded.hook.runs() if run.id not in HELD} == {
        "late": body_of("forms", "late"), "late-large": body_of("contact", "late-large")}


@pytest.mark.parametrize("source", ["private"])
def test_a_rejection_is_judged_as_of_its_arrival(upgraded):
    assert time.time() > SIGNED_AT + 30
    upgraded.reconfigure(secret=RENEWED, tolerance="30s").start()
    assert upgraded.json("rejected", "recover")[0]["recovered"] == 2
