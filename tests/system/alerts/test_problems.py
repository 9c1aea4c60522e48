"""Each kind of problem is caused for real, and its alert opens and clears."""
import os
import re
import signal
import time

import pytest

from harness import SECRET, wait_until
from harness.admin import Admin
from harness.alerts import problems
from harness.operating import accept, fill_redis, wait_for_counts
from harness.web import WebService

KEYS = "webhook-receiver:"
HOUR = 3600
UNTIL_MENDED = "test -e mended"


def ms_ago(seconds):
    return int((time.time() - seconds) * 1000)


def without_numbers(text):
    return re.sub(r"\d[\w.]*", "N", text)


def opens(receiver, inbox, kind, endpoint="main"):
    """Returns the text. It is the same wherever the problem shows, but for numbers that have grown since."""
    wait_until(lambda: (kind, endpoint) in problems(receiver), f"the problem {kind}")
    text = inbox.wait_until_told(kind, "open", endpoint=endpoint)["text"]
    wait_until(lambda: any(without_numbers(text)[:20] in without_numbers(line)
                           for line in receiver.log_lines("problem.opened", f"problem={kind}")), f"{text} in the log")
    return text


def clears(receiver, inbox, kind, endpoint="main"):
    wait_until(lambda: (kind, endpoint) not in problems(receiver), f"the end of {kind}")
    assert inbox.wait_until_told(kind, "cleared", endpoint=endpoint)["text"].startswith("Cleared: ")
    receiver.wait_for_log("problem.cleared", f"problem={kind}")
    assert [alert["state"] for alert in inbox.alerts(problem=kind, endpoint=endpoint)] == ["open", "cleared"]


def test_dead(receiver, inbox):
    receiver.configure(extra=inbox.section(), hook=f"{UNTIL_MENDED} || exit 65").start()
    assert receiver.run("status", "--check").stdout == "no problems\n"
    accept(receiver, *"abcde")
    text = opens(receiver, inbox, "dead")
    assert "exit 65" in text and "`events replay main --state dead`" in text
    [run] = inbox.runs()
    assert run.env["WEBHOOK_ALERT"] == text
    assert inbox.alerts() == [{"problem": "dead", "endpoint": "main", "state": "open", "text": text}]
    wait_for_counts(receiver, dead=5)
    assert "\ndead: main has 5 dead events." in receiver.run("status").stdout

    (receiver.folder / "mended").touch()
    receiver.run("events", "replay", "main", "--state", "dead")
    clears(receiver, inbox, "dead")


def test_stuck_stays_open_between_attempts(receiver, inbox):
    settings = {"extra": inbox.section(), "hook": f"sleep 0.1; {UNTIL_MENDED}", "retry": "10ms*999"}
    accept(receiver.configure(**settings).start(), "a")
    receiver.wait_for_log("hook.retry", count=2)  # By now the first failure is in the store.
    receiver.configure(**settings, stuck_after="300ms").run("reload")
    assert "exit 1" in opens(receiver, inbox, "stuck")
    assert all(("stuck", "main") in problems(receiver) for _ in range(20))
    (receiver.folder / "mended").touch()
    clears(receiver, inbox, "stuck")


def test_stuck_for_want_of_a_receiver_that_runs_hooks(receiver, inbox):
    receiver.configure(extra=inbox.section(), stuck_after="100ms").start("--role", "intake")
    accept(receiver, "a")
    assert "No receiver runs its hook" in opens(receiver, inbox, "stuck")


@pytest.mark.parametrize("action", ["resume", "replay"])
def test_time_in_a_pause_or_among_the_dead_does_not_make_an_event_stuck(receiver, action):
    receiver.configure(hook=f"{UNTIL_MENDED} && exec sleep 20; exit 65", server={"stop_timeout": "0"}).start()
    accept(receiver, "a", "b")
    wait_for_counts(receiver, dead=2)
    (receiver.folder / "mended").touch()
    dead = KEYS + "{main}:dead"
    for token in receiver.redis("ZRANGE", dead, 0, -1):
        receiver.redis("ZINCRBY", dead, -HOUR * 1_000_000, token)
    if action == "resume":
        receiver.run("pause", "main")
    receiver.run("events", "replay", "main", "--state", "dead")
    if action == "resume":
        receiver.redis("HSET", KEYS + "{main}:flags", "released_ms", ms_ago(HOUR))
        receiver.run("resume", "main")
    assert problems(receiver) == {}
    receiver.redis("HSET", KEYS + "{main}:flags", "released_ms", ms_ago(HOUR))
    assert list(problems(receiver)) == [("stuck", "main")]


def test_paused(receiver, inbox):
    receiver.configure(extra=inbox.section(), stuck_after="1ms").start().run("pause", "main")
    flags = KEYS + "{main}:flags"
    assert abs(int(receiver.redis("HGET", flags, "paused")) - ms_ago(0)) < 60_000
    receiver.redis("HSET", flags, "paused", ms_ago(7 * HOUR))
    assert problems(receiver) == {}, "no event waits yet"
    accept(receiver, "a")
    receiver.run("pause", "main")
    assert "paused for 7h" in opens(receiver, inbox, "paused")
    assert list(problems(receiver)) == [("paused", "main")]
    receiver.run("resume", "main")
    clears(receiver, inbox, "paused")


@pytest.mark.parametrize("ending", ["accept", "recover", "clear"])
def test_refused(receiver, inbox, ending):
    renewed = "whsec_" + "77" * 32
    receiver.configure(extra=inbox.section()).start()
    accept(receiver, "before")
    assert receiver.post("/main", b"{}", {}).status in (400, 401)
    assert problems(receiver) == {}, "a scanner sends no signature"
    assert receiver.deliver("lost", secret=renewed).status == 401
    assert receiver.deliver("forged", secret="whsec_" + "00" * 32).status == 401
    assert "`rejected recover`" in opens(receiver, inbox, "refused")
    if ending == "accept":
        accept(receiver, "after")
    elif ending == "recover":
        receiver.configure(extra=inbox.section(), secret=renewed)
        wait_until(lambda: len(receiver.json("rejected", "list")) == 3, "the kept requests")
        receiver.run("rejected", "recover", status=None)
    else:
        receiver.run("alerts", "clear")
    clears(receiver, inbox, "refused")
    receiver.restart()
    assert problems(receiver) == {}


def test_refused_for_want_of_a_secret_outlasts_a_restart(receiver):
    receiver.configure(secret=None, secret_file="absent", optional="yes").start()
    assert receiver.deliver(secret=SECRET).status == 404
    assert "Give it its secret" in problems(receiver)["refused", "main"]
    receiver.stop()
    assert list(problems(receiver)) == [("refused", "main"), ("stopped", None)]
    receiver.start()
    assert list(problems(receiver)) == [("refused", "main")]
    receiver.stop()
    receiver.run("alerts", "clear")
    assert list(problems(receiver)) == [("stopped", None)]


def test_silent_whatever_restarts_and_history_have_done(receiver, inbox):
    endpoints = {"main": {"hook": None, "expect_every": "3d"},
                 "copy": {"from": "main", "sender": None, "secret": None, "history": "0"}}
    receiver.configure(endpoints, extra=inbox.section()).start()
    accept(receiver, "a")
    receiver.hook.wait_for()
    receiver.redis("HSET", KEYS + "problems", "main expected", ms_ago(240 * HOUR))
    receiver.restart()
    assert problems(receiver) == {}
    for name in "main", "copy":
        receiver.redis("HSET", KEYS + "accounts", f"{name} arrived_ms", ms_ago(96 * HOUR))
    assert "in 4d" in opens(receiver, inbox, "silent")
    accept(receiver, "b")
    clears(receiver, inbox, "silent")


def test_a_sender_that_never_delivered_is_silent_too(receiver):
    receiver.configure(expect_every="200ms").start()
    wait_until(lambda: ("silent", "main") in problems(receiver), "silent")


def test_full(receiver, inbox):
    receiver.configure(server={"memory": "8M", "spool_size": "1M"}, extra=inbox.section(),
                       hook="true").start().run("pause", "main")

    def is_turned_away():
        return receiver.deliver(data={"text": "x" * 200_000}).status == 503

    assert any(is_turned_away() for _ in range(200))
    opens(receiver, inbox, "full")
    wait_until(lambda: "wait in the spool for room. Unfinished" in problems(receiver)["full", "main"], "the cause")
    wait_until(lambda: is_turned_away() and "get 503" in problems(receiver)["full", "main"], "a recent 503")
    receiver.run("resume", "main")
    clears(receiver, inbox, "full")


def test_a_shared_redis_that_others_have_filled(receiver, redis, inbox):
    receiver.configure(server={"redis": redis.url}, extra=inbox.section()).start()
    fill_redis(redis)
    assert "raise its maxmemory" in opens(receiver, inbox, "full", None)
    redis("CONFIG", "SET", "maxmemory", 0)
    clears(receiver, inbox, "full", None)


def test_store(receiver, redis, inbox):
    receiver.configure(server={"redis": redis.url}, extra=inbox.section(), hook="exit 65").start()
    accept(receiver, "a")
    opens(receiver, inbox, "dead")
    redis.stop()
    away = receiver.state_dir / "redis-away"
    wait_until(away.exists, "the outage to be noticed")
    check = receiver.run("status", "--check", status=1)
    assert "could not be checked" in check.stderr and "store:" not in check.stdout
    os.utime(away, (time.time() - 120,) * 2)
    assert "cannot connect" in opens(receiver, inbox, "store", None)
    assert list(problems(receiver)) == [("store", None), ("dead", "main")]
    redis.start()
    clears(receiver, inbox, "store", None)
    assert len(inbox.alerts(problem="dead")) == 1


def test_a_key_of_the_wrong_type_is_its_endpoints_problem(receiver, redis):
    redis("SET", KEYS + "{main}:pending", "x")
    receiver.configure({"main": {}, "other": {}}, {"redis": redis.url}).start()
    assert receiver.deliver().status == 200
    assert "WRONGTYPE" in wait_until(lambda: problems(receiver).get(("store", "main")), "store")
    redis("DEL", KEYS + "{main}:pending")
    wait_until(lambda: problems(receiver) == {}, "the drain")


@pytest.mark.parametrize("place", ["body", "header"])
def test_damaged(receiver, redis, inbox, place):
    receiver.configure(server={"redis": redis.url}, extra=inbox.section()).start()
    redis.stop()
    accept(receiver, "a", data={"amount": "1050"})
    receiver.stop()
    [file] = (receiver.state_dir / "spool").glob("*.seg")
    content = file.read_bytes()
    file.write_bytes(content.replace(b"1050", b"9050") if place == "body" else bytes(len(content) - 1) + b"x")
    redis.start()
    receiver.start()
    assert "spool" in opens(receiver, inbox, "damaged")
    receiver.wait_for_log("alert.sent")
    receiver.restart()
    assert ("damaged", "main") in problems(receiver)
    receiver.run("alerts", "clear")
    clears(receiver, inbox, "damaged")


def test_a_stopped_or_frozen_receiver_does_not_pass_the_check(receiver):
    receiver.configure(hook="exit 65").start()
    accept(receiver, "a")
    wait_for_counts(receiver, dead=1)
    receiver.run("status", "--check", "mian", status=2)
    receiver.signal(signal.SIGSTOP)
    assert "may be frozen" in problems(receiver)["stopped", None]
    receiver.signal(signal.SIGCONT)
    receiver.stop()
    assert list(problems(receiver)) == [("dead", "main"), ("stopped", None)]


def test_the_metrics_and_the_log_have_the_problems_without_alerts(receiver):
    admin = Admin(receiver, hook="exit 65")
    assert admin.metrics()['problems{problem="dead"}'] == 0
    accept(receiver, "a")
    receiver.wait_for_log("problem.opened", "problem=dead", "endpoint=main")
    wait_until(lambda: admin.metrics()['problems{problem="dead"}'], "the metric")
    metrics = admin.metrics()
    assert metrics['problems{problem="dead"}'] == metrics['problem{endpoint="main",problem="dead"}'] == 1


def test_a_removed_endpoints_dead_events_remain_a_problem(receiver):
    receiver.configure({"old": {"hook": "exit 65"}}).start()
    accept(receiver, "a")
    wait_for_counts(receiver, dead=1)
    receiver.configure().run("reload")
    assert "`purge old --yes`" in problems(receiver)["dead", "old"]


def test_nothing_from_a_request_is_in_a_problem(receiver):
    worker = receiver.script("worker", """
        import json, sys
        for line in sys.stdin:
            event = json.loads(line)
            print(event["seq"], "dead", "404 from", event["id"], event["type"], flush=True)
        """, "/usr/bin/python3")
    with WebService() as service:
        service.replies.append((422, {}, b"ann@example.org is not valid"))
        receiver.configure({"work": {"hook": worker, "hook_mode": "worker"},
                            "post": {"hook": None, "forward": service.url}}).start()
        for name in "work", "post":
            accept(receiver, "ann@example.org", endpoint=name, type="ann.wrote")
        found = wait_until(lambda: len(found := problems(receiver)) == 2 and found, "both")
    assert "422 from 127.0.0.1" in found["dead", "post"]
    assert not any(word in text for text in found.values() for word in ("ann", "leads"))


def test_the_list_takes_few_calls_with_two_thousand_endpoints(receiver, redis):
    endpoints = {f"e{number}": {"expect_every": "1d"} for number in range(2000)}
    receiver.configure(endpoints, {"redis": redis.url}).start("--role", "intake")
    assert problems(receiver) == {}
    started = time.monotonic()
    redis("CONFIG", "RESETSTAT")
    assert problems(receiver) == {}
    with redis.client() as client:
        calls = int(client.info("commandstats")["cmdstat_evalsha"].split(",")[0].split("=")[1])
    assert calls <= 15 * (3 + time.monotonic() - started)
