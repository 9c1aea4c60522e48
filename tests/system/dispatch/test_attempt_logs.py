"""What is kept of attempts, and what becomes of an event whose stored bytes have changed."""
import json
import signal
import sys

import pytest

from harness import wait_until
from harness.aof import damage_notes, only_file
from harness.operating import wait_for_counts
from harness.outcomes import HOLD, deliver_all, lines_in, release, wait_for_states
from harness.released import released_program

# It fails every event, having printed 8 KB of the file `page` and the attempt's number.
FAILING_WORKER = """
    import json, sys
    page = open("page", "rb").read()
    for line in sys.stdin:
        event = json.loads(line)
        sys.stderr.buffer.write((page * 8192)[:8192] + b"attempt %d\\n" % event["attempt"])
        sys.stderr.flush()
        print(event["seq"], "retry", sys.argv[1], flush=True)
"""


def failing(receiver, page, why="down", **settings):
    (receiver.folder / "page").write_bytes(page)
    hook = f"{receiver.script('worker', FAILING_WORKER, sys.executable)} {why}"
    return receiver.configure(hook=hook, hook_mode="worker", **settings).start()


def attempt_log(receiver, id):
    return receiver.json("events", "show", "main", id)[0]["attempt_log"]


def log_keys(receiver):
    return receiver.redis("KEYS", "*:attempts:*")


def account(receiver):
    return int(receiver.redis("HGET", "webhook-receiver:accounts", "main events"))


@pytest.mark.parametrize("page", [b'<p class="error">Bad gateway</p>\n', b'\x01"\\\xff\xc3\xa9'], ids=["html", "binary"])
def test_a_log_stays_small_and_keeps_the_first_and_the_latest_output(receiver, page):
    failing(receiver, page, "x" * 250, retry="1ms*172")
    deliver_all(receiver, "a")
    wait_for_counts(receiver, dead=1)
    [key] = log_keys(receiver)
    log = attempt_log(receiver, "a")
    assert receiver.redis("MEMORY", "USAGE", key) < 48_000
    assert [each["attempt"] for each in log] == list(range(1, 174))
    assert [each["output"][-12:].split()[-1] for each in log if each["output"]] == ["1", "173"]
    assert all(each["detail"].startswith("xxx") and each["started_at"] for each in log)
    assert page.startswith(b"\x01") or len(log[0]["output"]) == len(log[-1]["output"]) == 8192

    receiver.run("events", "replay", "main", "a")
    wait_for_counts(receiver, dead=1)
    later = attempt_log(receiver, "a")
    assert receiver.redis("MEMORY", "USAGE", key) < 48_000
    assert later[0] == log[0] and later[-1]["started_at"] > log[-1]["started_at"] and later[-1]["output"]
    assert account(receiver) == 700 + receiver.redis("STRLEN", key) + len(
        receiver.redis("HVALS", "webhook-receiver:{main}:events")[0])


def test_past_its_share_an_endpoint_keeps_only_short_errors(receiver):
    failing(receiver, b"Bad gateway\n", retry="1ms*2", concurrency=1, server={"memory": "4M"})
    receiver.run("pause", "main")
    deliver_all(receiver, *map(str, range(400)))
    receiver.run("resume", "main")
    wait_for_counts(receiver, dead=400)
    assert min(receiver.redis("STRLEN", key) for key in log_keys(receiver)) <= 400
    assert account(receiver) < (4 << 20) * 7 / 8
    assert all("attempt 3" in event["last_error"]
               for event in receiver.events("--limit", 400))


@pytest.mark.parametrize("padding", [0, 200_000], ids=["small", "large"])
def test_an_event_with_a_flipped_bit_dies_without_running(make_receiver, padding):
    receiver = make_receiver(order="strict").start("--role", "intake")
    deliver_all(receiver, "a", data={"amount": "sum=1050", "padding": "x" * padding})
    deliver_all(receiver, "b")
    receiver.stop()
    file = only_file(receiver, "*.incr.aof")
    assert file.read_bytes().count(b"sum=1050") == 1
    file.write_bytes(file.read_bytes().replace(b"sum=1050", b"sum=9050"))
    receiver.start()
    wait_for_counts(receiver, dead=1, done=1)
    assert receiver.hook.ids() == ["b"]
    assert "error" in receiver.wait_for_log("event.unreadable", "damaged").lower()
    assert any(b"damaged" in receiver.redis("GET", key) for key in log_keys(receiver))
    assert "failed its checksum" in wait_until(lambda: damage_notes(receiver))[0]


ANN = "ann@example.org"


def assert_no_trace_of_ann(receiver):
    assert ANN not in json.dumps(attempt_log(receiver, "bob"))
    assert not any(ANN.encode() in path.read_bytes() for path in receiver.state_dir.rglob("*.aof"))


@pytest.mark.parametrize("waits_for_redis", [False, True])
def test_an_attempt_under_way_during_erase_keeps_no_output(make_receiver, redis, waits_for_redis):
    receiver = make_receiver(retry="none", server={"redis": redis.url}).start()
    receiver.hook.then(f"echo {ANN}\n" + HOLD + "exit 1")
    deliver_all(receiver, "bob")
    receiver.wait_for_log("hook.output")
    eraser = make_receiver(server={"redis": redis.url})
    if waits_for_redis:  # The hook ends while Redis is away, and the receiver is slow to come back.
        redis.kill()
        release(receiver)
        receiver.wait_for_log("hook.dead")
        receiver.signal(signal.SIGSTOP)
        redis.start()
    eraser.run("erase", "--search", ANN, "--yes")
    receiver.signal(signal.SIGCONT)
    release(receiver)
    wait_for_states(receiver, bob="dead")
    assert_no_trace_of_ann(receiver)

    receiver.hook.then("echo later; exit 1")
    receiver.run("events", "replay", "main", "bob")
    wait_until(lambda: attempt_log(receiver, "bob")[-1]["output"] == "later\n")


def test_what_a_worker_printed_before_an_attempt_is_not_kept_with_it(receiver):
    worker = receiver.script("worker", f"""
        echo {ANN} >&2; printf {ANN} >&2; echo >>ready
        while read -r line; do
            echo ' failed' >&2
            echo "$line" | sed 's/.*"seq":\\([0-9]*\\).*/\\1 retry/'
        done""")
    receiver.configure(hook=worker, hook_mode="worker", retry="none").start()
    lines_in(receiver, "ready")
    receiver.run("erase", "--search", ANN, "--yes")
    deliver_all(receiver, "bob")
    wait_for_states(receiver, bob="dead")
    assert attempt_log(receiver, "bob")[0]["output"] == " failed\n"
    assert_no_trace_of_ann(receiver)


@pytest.mark.parametrize("through_backup", [False, True])
def test_a_long_log_of_the_released_program_is_whole_until_its_next_attempt(make_receiver, through_backup):
    receiver = make_receiver()
    today, receiver.program = receiver.program, released_program()
    failing(receiver, b"Bad gateway\n", retry="1ms*29")
    deliver_all(receiver, "a")
    wait_for_counts(receiver, dead=1)
    before = attempt_log(receiver, "a")
    receiver.run("backup", backup := receiver.folder / "backup")
    receiver.stop()
    receiver.program = today
    if through_backup:
        receiver = make_receiver()
        receiver.run("restore", backup)
    receiver.start()
    assert attempt_log(receiver, "a") == before

    receiver.configure(hook="true").run("reload")
    receiver.run("resume", "main")
    receiver.run("events", "replay", "main", "a")
    wait_for_counts(receiver, done=1)
    assert attempt_log(receiver, "a")[:-1] == [
        before[0], *(each | {"output": ""} for each in before[1:-1]), before[-1]]
    assert receiver.redis("MEMORY", "USAGE", log_keys(receiver)[0]) < 48_000 and account(receiver) < 48_000
