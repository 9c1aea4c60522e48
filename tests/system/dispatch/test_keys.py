"""key, debounce and rate, with a real Redis."""
import random
import sys
import time
from collections import defaultdict

import pytest

from harness.operating import wait_for_counts
from harness.outcomes import HOLD, deliver_all, lines_in, release, wait_for_states

KEY = "json:data.page"
QUEUE = "webhook-receiver:{main}:"
INDEX = ["by_key", "ready_keys", "due_keys", "bursts"]


def deliver_keyed(receiver, *ids, **more):
    """The first letter of an id is its page. One that starts with x has none."""
    for id in ids:
        deliver_all(receiver, id, data=({} if id[0] == "x" else {"page": id[0]}) | more)


def test_one_key_never_runs_twice_at_once_and_others_run_beside_it(make_receiver):
    receiver = make_receiver(key=KEY, concurrency=8).start()
    receiver.hook.then(HOLD)
    deliver_keyed(receiver, "a1", "a2", "x1", "x2", "b1")
    wait_for_states(receiver, a1="running", a2="pending", x1="running", x2="pending", b1="running")
    release(receiver, "a1")
    wait_for_states(receiver, a1="done", a2="running", x2="pending")
    release(receiver)
    wait_for_counts(receiver, done=5)
    assert receiver.redis("EXISTS", *(QUEUE + name for name in INDEX)) == 0


@pytest.mark.parametrize("change", ["delete", "erase", "replay"])
def test_a_retry_holds_up_its_own_key_until_an_operator_steps_in(make_receiver, change):
    receiver = make_receiver(key=KEY, order="strict", retry="1h").start()
    receiver.hook.then('[ $WEBHOOK_EVENT_ID != a1 ] || [ -e release.all ]')
    deliver_keyed(receiver, "a1", name="ann@example.org")
    deliver_keyed(receiver, "a2", "b1")
    wait_for_states(receiver, a1="retrying", a2="pending", b1="done")
    release(receiver)
    receiver.run(*{"delete": ("events", "delete", "main", "a1"), "replay": ("events", "replay", "main", "a1"),
                   "erase": ("erase", "--search", "ann@example.org", "--yes")}[change])
    wait_for_states(receiver, a2="done")
    assert receiver.hook.ids() == ["a1", "b1"] + ["a1"] * (change == "replay") + ["a2"]


def test_a_restored_backup_keeps_the_order_of_each_key(make_receiver):
    settings = {"key": KEY, "order": "strict", "retry": "1h"}
    old = make_receiver(hook="false", **settings).start()
    deliver_keyed(old, "a1", "a2")
    wait_for_states(old, a1="retrying")
    old.run("pause", "main")
    deliver_keyed(old, "b1")
    old.run("backup", old.folder / "backup")
    new = make_receiver(**settings).start()
    new.run("restore", old.folder / "backup")
    new.run("resume", "main")
    wait_for_states(new, a1="retrying", a2="pending", b1="done")
    new.run("events", "replay", "main", "a1")
    wait_for_counts(new, done=3)
    assert new.hook.ids() == ["b1", "a1", "a2"]


def test_coalesce_keeps_the_newest_of_each_key_and_all_that_lack_one(make_receiver):
    receiver = make_receiver(key=KEY, coalesce="yes").start()
    receiver.run("pause", "main")
    deliver_keyed(receiver, "a1", "x1", "b1", "a2", "x2", "a3")
    receiver.run("resume", "main")
    wait_for_counts(receiver, done=4, skipped=2)
    assert receiver.hook.ids() == ["x1", "b1", "x2", "a3"]


@pytest.mark.parametrize("before", [None, "json:data.other"])
def test_events_that_wait_follow_a_new_key_setting(make_receiver, before):
    settings = {"order": "strict", "concurrency": 4, "server": {"stop_timeout": "1ms"}}
    receiver = make_receiver(key=before, **settings).start()
    receiver.hook.then(HOLD)
    deliver_keyed(receiver, "a1", "a2", other=1)
    deliver_keyed(receiver, "b1", other=1, padding="x" * 100_000)
    wait_for_states(receiver, a1="running", a2="pending", b1="pending")
    receiver.configure(key=KEY, **settings).run("reload")
    deliver_keyed(receiver, "a3", "b2", "c1")
    wait_for_states(receiver, a1="running", a2="pending", a3="pending", b1="running", b2="pending", c1="running")

    receiver.configure(**settings).run("reload")
    release(receiver)
    wait_for_counts(receiver, done=6)
    assert receiver.hook.ids()[3:] == ["a2", "a3", "b2"]
    assert receiver.redis("EXISTS", *(QUEUE + name for name in INDEX)) == 0


STAMP = 'echo $WEBHOOK_EVENT_ID $(date +%s.%N) >>{}/starts'


def starts(receiver, count):
    return [(line.split()[0], float(line.split()[1])) for line in lines_in(receiver, "starts", count)]


@pytest.mark.parametrize("key", [None, KEY])
def test_debounce_waits_for_quiet(make_receiver, key):
    receiver = make_receiver(key=key, debounce="500ms", hook=STAMP.format(".")).start()
    receiver.run("pause", "main")
    deliver_keyed(receiver, "a1", "a2")
    last_sent = time.time()
    deliver_keyed(receiver, "a3")
    receiver.run("resume", "main")
    [(id, started)] = starts(receiver, 1)
    assert id == "a3" and started - last_sent >= 0.5


@pytest.mark.parametrize("key", [None, KEY])
def test_a_steady_stream_does_not_hold_a_debounced_event_for_ever(make_receiver, key):
    receiver = make_receiver(key=key, debounce="150ms").start()
    deadline, sent = time.monotonic() + 20, 0
    while not receiver.hook.ids():
        assert time.monotonic() < deadline
        deliver_keyed(receiver, f"a{(sent := sent + 1)}")
        time.sleep(0.01)


def test_a_rate_holds_over_two_receivers(make_receiver, redis):
    settings = {"rate": "10/s", "concurrency": 8, "server": {"redis": redis.url}}
    first = make_receiver(**settings)
    hook = STAMP.format(first.folder)
    first.configure(hook=hook, **settings).start()
    make_receiver(hook=hook, **settings).start()
    began = time.time()
    deliver_all(first, *map(str, range(11)))
    for index, started in enumerate(sorted(started for _, started in starts(first, 11))):
        assert started - began >= index * 0.1 - 0.01


@pytest.mark.parametrize("value", ["5", "0/s", "5/d", "fast", "1.5/s", "/s"])
def test_check_names_a_wrong_rate(make_receiver, value):
    assert "such as 5/s" in make_receiver(rate=value).run("check", status=None).stderr


# Copies the first event that waits. ARGV: the numbers of the first copy and the last, and whether
# each has a key of its own.
CLONE = """
local q = KEYS[1]
local token = redis.call('ZRANGE', q .. 'pending', 0, 0)[1]
local record, key = redis.call('HGET', q .. 'events', token), redis.call('HGET', q .. 'keys', token)
local last = redis.call('HINCRBY', 'webhook-receiver:meta', 'last_position', ARGV[2] - ARGV[1] + 1)
for i = ARGV[1], ARGV[2] do
  local copy = string.format('1%018d', i)
  redis.call('HSET', q .. 'events', copy, record)
  redis.call('HSET', q .. 'keys', copy, ARGV[3] == '1' and key:sub(1, 4) .. string.format('%012d', i) or key)
  redis.call('ZADD', q .. 'pending', string.format('%d', last - ARGV[2] + i), copy)
end
"""


def scripts_in(slow_log):
    """The commands of each script. Redis logs a script after the commands that it has called."""
    commands = []
    for entry in reversed(slow_log):
        commands.append([word.decode(errors="replace") for word in entry[3]])
        if commands[-1][0] == "EVALSHA":
            yield commands
            commands = []


def words_to_choose(make_receiver, waiting, has_many_keys):
    """The most words that one of five claims sends to the index, behind so many events that wait."""
    receiver = make_receiver(key=KEY, order="strict", concurrency=1 if has_many_keys else 2,
                             server={"stop_timeout": "1ms"}).start()
    receiver.hook.then("rm -f go; until mv step go 2>/dev/null; do sleep 0.01; done" if has_many_keys else
                       "[ $WEBHOOK_EVENT_ID != a1 ] || sleep 1000")
    receiver.run("pause", "main")
    deliver_keyed(receiver, "a1")
    for done in range(0, waiting, 5000):  # One long script would look like an outage.
        receiver.redis("EVAL", CLONE, 1, QUEUE, done + 1, min(done + 5000, waiting), int(has_many_keys))
    receiver.run("resume", "main")
    receiver.hook.wait_for(1)
    assert receiver.redis("ZCARD", QUEUE + "by_key") == waiting + 1
    receiver.redis("CONFIG", "SET", "slowlog-log-slower-than", 0, "slowlog-max-len", 100_000)
    for count in range(5):
        if has_many_keys:
            (receiver.folder / "step").touch()
        else:
            deliver_keyed(receiver, f"b{count}")
        receiver.hook.wait_for(2 + count)
    # Sweeps and renewals come by the clock, so only the syncs that claim an event are compared.
    return max(sum(len(words) for words in script if words[1:] and words[1][len(QUEUE):] in INDEX)
               for script in scripts_in(receiver.redis("SLOWLOG", "GET", 100_000))
               if any(words[:2] == ["ZADD", QUEUE + "running"] for words in script))


@pytest.mark.parametrize("has_many_keys", [True, False], ids=["many keys", "one blocked key"])
def test_choosing_costs_the_same_however_many_wait(make_receiver, has_many_keys):
    few, many = (words_to_choose(make_receiver, waiting, has_many_keys) for waiting in (10, 100_000))
    assert 0 < many <= 2 * few  # A sync may also hand in the result of the event before.


# It notes each start and end, answers in a random order, and fails an event as often as that asks.
WORKER = """
    import json, os, random, select, sys
    log, held, unread = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT), [], b""
    while True:
        if select.select([0], [], [], 0 if held else None)[0]:
            more = os.read(0, 65536)
            if not more:
                break
            *lines, unread = (unread + more).split(b"\\n")
            for event in map(json.loads, lines):
                os.write(log, f"start {event['id']} {os.getpid()}\\n".encode())
                held.append(event)
        elif held:
            event = held.pop(random.randrange(len(held)))
            answer = "retry" if event["attempt"] <= int(event["id"].split("-")[2]) else "ok"
            os.write(log, f"{answer} {event['id']} {os.getpid()}\\n".encode())
            print(event["seq"], answer, flush=True)
"""


@pytest.mark.parametrize("seed, order, receivers", [(1, "strict", 1), (2, "strict", 2), (3, "arrival", 1), (4, "arrival", 2)])
def test_random_traffic_keeps_the_order_within_each_key(make_receiver, make_redis, seed, order, receivers):
    rng = random.Random(seed)
    server = {"redis": make_redis().url} if receivers > 1 else {}
    first = make_receiver()
    settings = {"key": KEY, "order": order, "concurrency": 4, "retry": "1ms 5ms", "hook_mode": "worker", "server": server,
                "hook": f"{first.script('worker', WORKER, sys.executable)} {first.folder}/log"}
    everyone = [first.configure(**settings).start()] + [make_receiver(**settings).start() for _ in range(receivers - 1)]
    model, is_paused = defaultdict(list), False  # each key's events in order; an id ends with its failures
    for number in range(400):
        id = f"{rng.choice('aaaaxbcdefghijklmnop')}-{number}-{rng.choice([0] * 8 + [1, 2, 3])}"
        model[id[0]].append(id)
        deliver_keyed(rng.choice(everyone), id)
        if rng.random() < 0.015:
            is_paused = not is_paused
            first.run("pause" if is_paused else "resume", "main")
        if number == 200:
            first.kill()
            first.start()
    first.run("resume", "main")
    dead = sum(id.endswith("3") for ids in model.values() for id in ids)
    wait_for_counts(first, done=400 - dead, dead=dead)

    started, running = defaultdict(list), {}
    lines = [line.split() for line in lines_in(first, "log")]
    answered_by = {(id, pid) for what, id, pid in lines if what != "start"}
    for what, id, pid in lines:
        if what != "start":
            running.pop(id[0], None)
        elif (id, pid) in answered_by:  # The others were cut short by the kill.
            assert running.get(id[0], id) == id, f"{id} started while {running[id[0]]} ran"
            running[id[0]] = id
            started[id[0]].append(id)
    for key, ids in model.items():
        assert list(dict.fromkeys(started[key])) == ids
        if order == "strict":
            assert started[key] == sorted(started[key], key=ids.index)


def test_an_erased_event_holds_up_its_key_until_its_hook_has_ended(make_receiver):
    receiver = make_receiver(key=KEY, concurrency=4).start()
    receiver.hook.then("""
        trap 'sleep 0.3; echo ended >>order; exit 1' TERM
        echo $WEBHOOK_EVENT_ID >>order
        while [ $WEBHOOK_EVENT_ID = a1 ]; do sleep 0.02; done""")
    deliver_keyed(receiver, "a1", name="ann@example.org")
    deliver_keyed(receiver, "a2")
    lines_in(receiver, "order")
    receiver.run("erase", "--search", "ann@example.org", "--yes")
    assert lines_in(receiver, "order", 3) == ["a1", "ended", "a2"]


def test_a_lost_lease_gives_the_same_event_of_its_key_to_another_receiver(make_receiver, redis):
    settings = {"key": KEY, "concurrency": 4, "server": {"redis": redis.url}}
    first = make_receiver(**settings).start()
    first.hook.then(HOLD)
    deliver_keyed(first, "a1", "a2")
    first.hook.wait_for()
    second = make_receiver(**settings).start()
    first.kill()
    token, claim = redis("HGETALL", QUEUE + "claims")
    redis("HSET", QUEUE + "claims", token, b"1 " + claim.split(b" ", 1)[1])  # Its lease is over.
    wait_for_counts(second, done=2)
    assert second.hook.ids() == ["a1", "a2"]
