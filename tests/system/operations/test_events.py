"""status, events list|show|replay|delete, pause and resume."""
import json
import os
import random
import re
import signal
import subprocess
import unicodedata

import pytest

from harness import PROGRAM, is_alive, wait_until
from harness.operating import (accept, counts, fill_redis, ids, on_terminal, states,
                               wait_for_counts)

TWO = {"forms": {}, "pages": {"events": "page.*"}}
HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202eevil\r\nforged"


def test_status_counts_every_state(make_receiver):
    receiver = make_receiver({"main": {"events": "form.*", "retry": "1h", "concurrency": 1},
                              "quiet": {}})
    receiver.hook.then('case $WEBHOOK_EVENT_ID in dead*) exit 65;; retry*) exit 1;; '
                       'slow) exec sleep 60;; esac')
    receiver.start()
    accept(receiver, "done", "dead1", "dead2", "retry", "slow", "waits1", "waits2", "waits3")
    assert receiver.deliver("other", type="page.published").word == "ignored"
    wait_for_counts(receiver, done=1, dead=2, retrying=1, running=1, pending=3, ignored=1)

    main, quiet = receiver.json("status")
    assert (main["endpoint"], main["paused"], main["skipped"]) == ("main", False, 0)
    assert main["oldest_wait_ms"] > 0 and main["spooled"] == 0
    assert (quiet["endpoint"], quiet["oldest_wait_ms"], quiet["newest_at"]) == ("quiet", 0, None)
    text = receiver.run("status").stdout
    assert text.split("\n")[1].split()[:9] == "main on 3 1 1 1 2 1 0".split()
    assert f"up on {receiver.state_dir}" in text

    for verb in "replay", "delete":
        assert "is running" in receiver.run("events", verb, "main", "slow", status=1).stderr
        receiver.run("events", verb, "main", "--state", "running", status=2)
    assert states(receiver)["slow"] == "running"
    assert receiver.events("--state", "retrying")[0]["next_attempt_at"] > main["newest_at"]
    receiver.kill()


def test_list_filters_and_merges_endpoints_newest_first(make_receiver):
    receiver = make_receiver(TWO).start()
    receiver.run("pause", "--all")
    chance = random.Random(1)
    sent = [(f"e{n}", chance.choice(list(TWO)), chance.choice(["page.published", "form.sent"]))
            for n in range(700)]
    for name, endpoint, kind in sent:
        assert receiver.deliver(name, endpoint=endpoint, type=kind).status == 200
    sent.reverse()

    assert ids(receiver) == [name for name, _, _ in sent]
    assert ids(receiver, "--endpoint", "PAGES") == [n for n, e, _ in sent if e == "pages"]
    assert ids(receiver, "--type", "form.*") == [n for n, _, t in sent if t == "form.sent"]
    assert ids(receiver, "--state", "Ignored") == [
        n for n, e, t in sent if (e, t) == ("pages", "form.sent")]
    assert len(ids(receiver, "--state", "ignored,pending", "--state", "dead")) == 700
    assert ids(receiver, "--limit", 3, "--since", "1h") == ["e699", "e698", "e697"]
    assert ids(receiver, "--since", "0") == []

    table = receiver.run("events", "list")
    assert len(table.stdout.splitlines()) == 51 and "--limit" in table.stderr
    assert len(receiver.run("events", "list", "--limit", 0).stdout.splitlines()) == 701
    assert receiver.run("events", "list", "--limit", 5).stderr == ""


def test_the_work_of_a_listing_does_not_grow_with_the_store(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start("--role", "intake")
    accept(receiver, "model")
    receiver.stop()  # Its own work would be counted too.

    def work_with(count):
        redis("EVAL", """
            local record = redis.call('HVALS', KEYS[1])[1]
            for n = 1, ARGV[1] do
              redis.call('HSET', KEYS[1], n, record)
              redis.call('ZADD', KEYS[2], n, n)
            end""", 2, "webhook-receiver:{main}:events", "webhook-receiver:{main}:dead", count)
        redis("CONFIG", "RESETSTAT")
        assert len(receiver.run("events", "list").stdout.splitlines()) == 51
        assert counts(receiver)["dead"] == count
        receiver.run("events", "show", "main", "model")
        calls = redis("INFO", "commandstats").decode()
        return re.findall(r"cmdstat_(z\w+|hstrlen|hmget):calls=(\d+)", calls)

    assert dict(work_with(1000)) == dict(work_with(20_000)) != {}


@pytest.mark.parametrize("words, complaint", [
    ("events list --state gone", "pending, running"),
    ("events list --since yesterday", "--since"),
    ("events list --limit -1", "--limit"),
    ("events list --endpoint nope", "it has main"),
    ("events show nope id", "it has main"),
    ("events show main id --json --body", "either"),
    ("events replay main", "IDs or --state"),
    ("events replay main id --state dead", "IDs or --state"),
    ("events replay --all", "--state"),
    ("events replay main --all --state dead", "either"),
    ("events delete main", "IDs or --state"),
    ("pause", "ENDPOINT or --all"),
    ("resume main --all", "ENDPOINT or --all"),
    ("pause nope", "it has main"),
])
def test_wrong_usage_is_explained(receiver, words, complaint):
    assert complaint in receiver.run(*words.split(), status=2).stderr


def test_a_dead_event_is_found_explained_and_replayed(make_receiver):
    receiver = make_receiver(retry="10ms")
    receiver.hook.then("echo connecting; printf 'a\\0b\\n'; echo 'CRM says: 401' >&2; exit 7")
    receiver.start()
    receiver.deliver("lead", data={"name": "Ann"}, headers={"X-Trace": "abc", "Cookie": "hush"})
    wait_for_counts(receiver, dead=1)

    event, = receiver.events("--state", "dead")
    assert (event["attempts"], event["last_error"]) == (2, "exit 7: CRM says: 401")
    assert "exit 7: CRM says: 401" in receiver.run("events", "list").stdout
    text = receiver.run("events", "show", "main", "lead").stdout
    assert text.count("  CRM says: 401\n") == 2 and "X-Trace: abc" in text and '"Ann"' in text
    assert "hush" not in text

    receiver.hook.then("")
    assert "replayed 1 event of" in receiver.run("events", "replay", "main", "lead", "lead").stdout
    wait_for_counts(receiver, done=1)
    assert [run.attempt for run in receiver.hook.runs()] == [1, 2, 1]
    shown, = receiver.json("events", "show", "main", "lead")
    assert [(a["attempt"], a["result"]) for a in shown["attempt_log"]] == [
        (1, "retry"), (2, "dead"), (1, "done")]
    assert "a\0b" in shown["attempt_log"][0]["output"]
    assert {"name": "X-Trace", "value": "abc"} in shown["headers"]
    assert shown["attempts"] == 1 and "last_error" not in shown


@pytest.mark.parametrize("filler", [b"", b"\xff\x00\x1b", b"x" * 3_000_000], ids=len)
def test_show_body_gives_the_raw_bytes(receiver, filler):
    body = b'{"id":"raw","event":"form.sent","data":"' + filler + b'"}'
    assert receiver.start().deliver(body=body).status == 200
    name = ids(receiver)[0]
    assert receiver.run("events", "show", "main", name, "--body", text=False).stdout == body
    shown, = receiver.json("events", "show", "main", name)
    assert shown["body_bytes"] == len(body)
    assert ("body_base64" in shown) == (b"\xff" in body)


def test_replay_keeps_the_order_and_ends_while_hooks_keep_failing(make_receiver):
    receiver = make_receiver(TWO)
    receiver.hook.then("exit 65")
    receiver.start()
    names = [f"e{n}" for n in range(12)]
    accept(receiver, *names)
    assert receiver.deliver("passed-over", endpoint="pages").word == "ignored"
    wait_for_counts(receiver, dead=12)

    said = receiver.run("events", "replay", "--all", "--state", "dead,ignored").stdout
    assert said == "replayed 12 events of forms\nreplayed 1 event of pages\n"
    runs = receiver.hook.wait_for(25)
    assert [run.id for run in runs if run.endpoint == "forms"] == names * 2


def test_ids_come_from_standard_input_as_editors_save_them(receiver):
    receiver.start().run("pause", "main")
    accept(receiver, "a", "b", "c", "-d")
    result = receiver.run("events", "delete", "main", "-", input="\ufeffa\r\n\r\n  b \r\nnope",
                          status=1)
    assert "deleted 2 events" in result.stdout and 'no event "nope"' in result.stderr
    receiver.run("events", "delete", "main", "--", "-d")
    assert ids(receiver) == ["c"]
    assert "UTF-8" in receiver.run("events", "delete", "main", "-", input="c\0\n\0", status=2).stderr
    assert "deleted 0" in receiver.run("events", "delete", "main", "-", input="").stdout

    assert receiver.deliver("a").word == "duplicate"
    assert "no longer holds" in receiver.run("events", "show", "main", "a", status=1).stderr
    assert "is paused" in receiver.run("events", "replay", "main", "c").stderr


def test_an_event_is_found_after_its_id_has_expired(receiver):
    receiver.start().run("pause", "main")
    accept(receiver, "old", "older")
    receiver.redis("DEL", *receiver.redis("KEYS", "*:id:*"))
    assert receiver.json("events", "show", "main", "old")[0]["id"] == "old"
    assert "deleted 2" in receiver.run("events", "delete", "main", "old", "older", "old").stdout


def test_bulk_work_covers_many_steps_and_leaves_no_key_behind(make_receiver):
    receiver = make_receiver(events="form.*").start()
    receiver.run("pause", "main")
    chance = random.Random(2)
    for n in range(650):
        receiver.deliver(f"e{n}", type=chance.choice(["form.sent", "page.published"]))
    receiver.deliver("large", data="x" * 100_000)

    screen = on_terminal(receiver, "events", "replay", "main", "--state", "ignored,pending")
    assert b"replaying 0 of 651" in screen
    assert screen.split(b"\r\x1b[K")[-1].startswith(b"replayed 651 events")
    assert counts(receiver) == {"pending": 651}
    assert receiver.redis("HGET", "webhook-receiver:accounts", "main history") == b"0"

    result = receiver.run("events", "delete", "main", "--state", "pending")
    assert (result.stdout, result.stderr) == ("deleted 651 events of main\n", "")
    kinds = {key.split(b":")[2] for key in receiver.redis("KEYS", "*:{main}:*")}
    assert kinds <= {b"id", b"guard", b"id_expiry", b"control", b"flags"}
    assert receiver.redis("HGET", "webhook-receiver:accounts", "main events") == b"0"


def test_no_hook_starts_once_pause_has_returned(make_receiver):
    receiver = make_receiver(concurrency=4).start()
    receiver.run("pause", "main")
    accept(receiver, *map(str, range(150)))
    assert receiver.hook.runs() == []
    for _ in range(3):
        seen = len(receiver.hook.runs())
        receiver.run("resume", "main")
        receiver.hook.wait_for(min(seen + 1, 150))
        receiver.run("pause", "main")
        waiting = counts(receiver).get("pending", 0)
        wait_until(lambda: "running" not in counts(receiver), "the hooks to end")
        assert counts(receiver).get("pending", 0) >= waiting
        assert len(receiver.hook.runs()) <= 150 - waiting
    assert receiver.restart().json("status")[0]["paused"] is True


def test_pause_waits_for_a_receiver_that_has_not_seen_it(receiver):
    receiver.hook.then("exec sleep 600")
    accept(receiver.start(), "slow")
    receiver.hook.wait_for(1)
    receiver.signal(signal.SIGSTOP)
    receiver.redis("CONFIG", "RESETSTAT")

    def looks_at_claims():
        calls = re.search(rb"cmdstat_hvals:calls=(\d+)", receiver.redis("INFO", "commandstats"))
        return int(calls[1]) if calls else 0

    with subprocess.Popen([PROGRAM, "pause", "main"], cwd=receiver.folder, env=receiver.env) as pause:
        wait_until(lambda: looks_at_claims() > 3 or pause.poll() is not None, "pause to look")
        waited = pause.poll() is None
        receiver.signal(signal.SIGCONT)
        assert waited and pause.wait(30) == 0
    receiver.kill()


def test_pause_does_not_wait_for_a_running_hook_or_a_dead_receiver(receiver):
    receiver.hook.then("exec sleep 600")
    accept(receiver.start(), "slow")
    receiver.hook.wait_for(1)
    receiver.run("pause", "main")
    receiver.run("resume", "main")
    receiver.kill()
    receiver.run("pause", "main")
    assert counts(receiver) == {"running": 1}


def test_commands_work_on_a_stopped_receiver_and_stop_its_redis(make_receiver):
    receiver = make_receiver(secret=None, secret_env="HUSH", env={"HUSH": "0" * 32})
    receiver.hook.then("exit 65")
    receiver.start().deliver("one", secret="0" * 32)
    wait_for_counts(receiver, dead=1)
    receiver.stop()
    del receiver.env["HUSH"]

    assert "stopped on" in receiver.run("status").stdout
    receiver.run("events", "replay", "main", "one")
    assert states(receiver) == {"one": "pending"}
    assert not receiver.redis_socket.exists()


def test_commands_work_on_a_shared_redis_from_another_machine(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    elsewhere = make_receiver(server={"redis": redis.url})
    elsewhere.run("pause", "main")
    accept(receiver, "one")
    assert states(elsewhere) == {"one": "pending"}
    elsewhere.run("resume", "--all")
    assert receiver.hook.wait_for(1)[0].id == "one"
    assert not elsewhere.state_dir.exists()


def test_status_tells_of_the_spool_while_redis_is_away(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    redis.kill()
    accept(receiver, "one", "two")
    result = receiver.run("status", status=1)
    assert "2 events" in result.stdout and str(redis.port) in result.stderr


def test_a_full_redis_is_reported_and_can_be_emptied(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.run("pause", "main")
    accept(receiver, "one", "two")
    assert receiver.run("status").stderr == ""
    fill_redis(redis)
    accept(receiver, "spooled")

    assert "warning: Redis is using" in receiver.run("status").stderr
    assert receiver.json("status")[0]["spooled"] == 1
    assert "spool" in receiver.run("events", "list").stderr
    receiver.run("events", "replay", "main", "one")
    receiver.run("pause", "main")
    receiver.run("events", "delete", "main", "--state", "pending")
    assert ids(receiver) == []


def test_events_of_an_endpoint_that_is_no_longer_configured(make_receiver):
    receiver = make_receiver(TWO).start()
    receiver.run("pause", "forms")
    accept(receiver, "left")
    receiver.stop()
    receiver.configure({"pages": {}})

    assert [(s["endpoint"], s["configured"]) for s in receiver.json("status")] == [
        ("pages", True), ("forms", False)]
    assert "forms has events but is not in" in receiver.run("status").stderr
    assert ids(receiver) == ids(receiver, "--endpoint", "forms") == ["left"]
    receiver.run("events", "delete", "forms", "left")
    assert len(receiver.json("status")) == 1


def test_search_reads_text_as_people_do(receiver):
    receiver.hook.then('[ $WEBHOOK_EVENT_ID != loud ] || echo "sent to Zoë"')
    receiver.start()
    receiver.deliver("escaped", data="Jürgen MÜLLER 😀")
    receiver.deliver(body='{"id":"greek","event":"e","data":"ΟΔΥΣΣΕΎΣ"}'.encode())
    receiver.deliver("large", data="x" * 200_000 + "Müller")
    receiver.deliver("header", headers={"X-Site": "blog.example"})
    receiver.deliver("loud")
    wait_for_counts(receiver, done=5)
    for text, found in [("müller", ["large", "escaped"]), ("r 😀", ["escaped"]),
                        ("οδυσσεύς", ["greek"]), ("BLOG.example", ["header"]), ("ZOË", ["loud"]),
                        ("muller", []), ("duration_ms", [])]:
        assert ids(receiver, "--search", text) == found


def test_hostile_text_stays_text_and_columns_align(receiver):
    receiver.hook.then('printf "%s" "$WEBHOOK_EVENT_ID"; exit 65')
    receiver.start()
    body = json.dumps({"id": HOSTILE, "event": HOSTILE}, ensure_ascii=False)[:-1]
    receiver.deliver(body=f'{body}, "raw": "{HOSTILE}"}}'.encode())
    wait_for_counts(receiver, dead=1)
    name = ids(receiver)[0]
    assert name == HOSTILE
    for words in (["events", "list"], ["events", "list", "--json"],
                  ["events", "show", "main", name], ["events", "show", "main", name, "--json"],
                  ["events", "show", "main", name, "--body"], ["erase", "--search", "evil"],
                  ["events", "show", "main", name + "x"]):
        screen = on_terminal(receiver, *words).decode().replace("\r\x1b[K", "")
        assert "evil" in screen and not set(screen) & set("\x1b\x07\x9b\u202e"), words

    receiver.run("events", "delete", "main", name)
    accept(receiver, "ascii", "日本語のID", "e\u0301e\u0301")
    starts = set()
    for line in receiver.run("events", "list").stdout.splitlines()[1:]:
        starts.add(sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
                       for c in line[:line.index("form.submitted")]))
    assert len(starts) == 1


@pytest.fixture
def follow(receiver):
    """Starts `events list --follow`, and gives it with a function for the ids that it printed."""
    followers = []

    def start(*options):
        path = receiver.folder / f"followed{len(followers)}"
        with open(path, "w") as out:
            followers.append(subprocess.Popen(
                [PROGRAM, "events", "list", "--follow", "--json", *options], stdout=out,
                cwd=receiver.folder, env=receiver.env))
        return followers[-1], lambda: [json.loads(line)["id"]
                                       for line in path.read_text().split("\n")[:-1]]

    yield start
    for follower in followers:
        follower.kill()
        follower.wait()


def test_follow_prints_each_event_once_as_it_arrives_or_dies(receiver, follow):
    receiver.hook.then("case $WEBHOOK_EVENT_ID in bad*) exit 65;; esac")
    accept(receiver.start(), "bad0", "bad1", "good")
    wait_for_counts(receiver, dead=2, done=1)
    receiver.run("pause", "main")
    accept(receiver, "bad2")
    _, everything = follow("--limit", "2")
    _, dead = follow("--state", "dead", "--limit", "1")
    wait_until(lambda: everything() == ["good", "bad2"] and dead() == ["bad1"], "the backlog")

    accept(receiver, "bad3", "fine")
    wait_until(lambda: "fine" in everything(), "new events")
    receiver.run("resume", "main")
    accept(receiver, "bad4")
    wait_until(lambda: "bad4" in everything() and "bad4" in dead(), "the last event")
    assert everything() == ["good", "bad2", "bad3", "fine", "bad4"]
    assert dead() == ["bad1", "bad2", "bad3", "bad4"]


def test_an_interrupted_command_stops_the_redis_that_it_started(receiver, follow):
    accept(receiver.start(), "one")
    receiver.stop()
    follower, printed = follow()
    wait_until(printed, "the event")
    redis_pid = receiver.redis_pid
    follower.send_signal(signal.SIGTERM)
    assert follower.wait(30) == -signal.SIGTERM
    wait_until(lambda: not is_alive(redis_pid), "Redis to stop")


def test_a_reader_that_leaves_ends_the_listing_quietly(receiver):
    accept(receiver.start(), "one")
    receiver.stop()
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([PROGRAM, "events", "list", "--json"], cwd=receiver.folder,
                            env=receiver.env, stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")
    assert not receiver.redis_socket.exists()
