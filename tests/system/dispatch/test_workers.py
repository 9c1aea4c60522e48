"""hook_mode = worker."""
import base64
import json
import os
import random
import shutil
import signal
import textwrap
import time

import pytest

from harness import ROOT, is_alive, wait_until
from harness.outcomes import deliver_all, lines_in, release, wait_for_states

PRELUDE = """
import json, os, signal, sys, time

def note(name, text):
    with open(name, "a") as file:
        file.write(f"{text}\\n")

def events():
    for line in sys.stdin:
        event = json.loads(line)
        note("seen", f"{event['id']}{event['attempt']}")
        yield event

def answer(event, text="ok"):
    print(event["seq"], text, flush=True)

def hold():
    while not os.path.exists("release.all"):
        time.sleep(0.01)

note("pids", os.getpid())
"""
ANSWER_ALL = "for event in events(): answer(event)"


def write_worker(receiver, code):
    receiver.script("worker.new", PRELUDE + textwrap.dedent(code), "/usr/bin/python3 -S").rename(
        receiver.folder / "worker")


@pytest.fixture
def start_worker(make_receiver):
    def start(code, backlog=(), **settings):
        receiver = make_receiver(**{"hook": "./worker", "hook_mode": "worker", "retry": "none"} | settings)
        write_worker(receiver, code)
        if backlog:
            deliver_all(receiver.start("--role", "intake"), *backlog)
            receiver.stop()
        return receiver.start()
    return start


def test_a_worker_gets_each_event_whole_and_in_order(start_worker):
    receiver = start_worker("""
        for line in sys.stdin:
            note("lines", line.strip())
            answer(json.loads(line))""", concurrency=8)
    text = '{"id": "é\\n", "event": "t", "data": "\0\x7f\u2028😀\\ud83d"}\r\n'.encode()
    bodies = [text, random.Random(1).randbytes(3_000_000), b"", 'é"\n'.encode() * 500_000, b"\xed\xa0\xbd"]
    for body in bodies:
        assert receiver.deliver(body=body).word == "accepted"
    events = [json.loads(line) for line in lines_in(receiver, "lines", len(bodies))]
    assert ["body" in event for event in events] == [True, False, True, True, False]
    assert [event["body"].encode() if "body" in event else base64.b64decode(event["body_base64"])
            for event in events] == bodies
    first = events[0]
    assert isinstance(first.pop("seq"), int) and first.pop("received_at").endswith("Z")
    assert first == {"endpoint": "main", "sender": "linkharbor", "id": "é\n", "type": "t", "attempt": 1,
                     "content_type": "application/json", "body": text.decode()}
    assert len(lines_in(receiver, "pids")) == 1


def test_answers_count_in_any_order(start_worker):
    receiver = start_worker("""
        stream = events()
        a, b, c = next(stream), next(stream), next(stream)
        hold()
        print("some details", file=sys.stderr, flush=True)
        answer(c, "dead no such customer")
        answer(b, "retry busy")
        answer(a, "ok\\r")
        for event in stream: answer(event)""", concurrency=3, retry="10ms")
    deliver_all(receiver, *"abcd")
    wait_for_states(receiver, a="running", b="running", c="running", d="pending")
    release(receiver)
    wait_for_states(receiver, a="done", b="done", c="dead", d="done")
    assert sorted(lines_in(receiver, "seen")) == ["a1", "b1", "b2", "c1", "d1"]
    shown = receiver.run("events", "show", "main", "c").stdout
    assert "no such customer" in shown and "some details" in shown


@pytest.mark.parametrize("fault, detail", [("os._exit(3)", "exit 3"), ("time.sleep(1000)", "timeout")])
def test_only_the_event_that_fells_a_worker_uses_an_attempt(start_worker, fault, detail):
    receiver = start_worker(f"""
        for event in events():
            if event["id"] == "b": {fault}
            answer(event)""", backlog="abcdef", concurrency=4, timeout="2s" if detail == "timeout" else "1m")
    wait_for_states(receiver, **dict.fromkeys("acdef", "done"), b="dead")
    assert all(seen.endswith("1") for seen in lines_in(receiver, "seen"))
    receiver.wait_for_log("hook.dead", "id=b", detail)

    write_worker(receiver, "for event in [next(events()), next(events())]: answer(event)")
    receiver.configure(**receiver.endpoints["main"] | {"timeout": "1m"}).run("reload")
    deliver_all(receiver, "g", "h")  # answered only if concurrency is back
    wait_for_states(receiver, g="done", h="done")


def test_a_worker_that_leaves_after_each_event_costs_no_attempt(start_worker):
    receiver = start_worker("answer(next(events())); time.sleep(0.05)", backlog="abc")
    wait_for_states(receiver, a="done", b="done", c="done")
    assert lines_in(receiver, "seen") == ["a1", "b1", "c1"]


def test_nonsense_and_floods_answer_nothing(start_worker):
    receiver = start_worker("""
        for event in events():
            seq = event["seq"]
            print(f"hello\\n{seq} okay\\n{seq + 1} ok\\n200 ok\\n{seq}\\n\\0\\n" + "x" * 2048 + f"{seq} ok")
            sys.stdout.write("flood\\n" * 500_000 + "y" * 5_000_000 + "\\n")
            sys.stderr.write("flood\\n" * 500_000 + f"{seq} ok\\n")
            answer(event, "dead " + "why" * 5000)""", backlog="ab")
    wait_for_states(receiver, a="dead", b="dead")
    receiver.wait_for_log("hook.dead", "whywhy", count=2)
    receiver.wait_for_log("hook.output", "line=hello")
    receiver.wait_for_log("hook.output_dropped")
    assert len(receiver.log_lines("hook.output")) < 10_000


@pytest.mark.parametrize("fd", [0, 1])
def test_a_worker_that_closes_a_pipe_is_replaced(start_worker, fd):
    receiver = start_worker(f"""
        for event in events():
            if event["id"] == "a":
                if {fd} == 0: os.close(0)
                answer(event)
                if {fd} == 1: os.close(1)
                time.sleep(1000)
            answer(event)""", backlog="ab")
    wait_for_states(receiver, a="done", b="done")


def test_a_killed_worker_is_restarted_without_its_children(start_worker):
    receiver = start_worker('os.system("sleep 1000 & echo $! >>children")\n' + ANSWER_ALL)
    [child] = lines_in(receiver, "children")
    os.kill(int(lines_in(receiver, "pids")[0]), signal.SIGKILL)
    lines_in(receiver, "pids", 2)
    assert not is_alive(int(child))


def test_a_worker_that_cannot_start_does_not_spin_and_loses_nothing(start_worker):
    began = time.monotonic()
    receiver = start_worker("sys.exit('no module named crm')", retry="1ms*1000")
    deliver_all(receiver, "a")
    lines_in(receiver, "pids", 5)
    assert time.monotonic() - began >= 0.1 + 0.2 + 0.4 + 0.8
    wait_until(lambda: "no module named crm" in receiver.run("events", "show", "main", "a").stdout, "its output")
    write_worker(receiver, ANSWER_ALL)
    wait_for_states(receiver, a="done")


def test_a_stop_takes_late_answers_and_ends_the_input(start_worker):
    receiver = start_worker("for event in events(): hold(); answer(event)\nnote('ended', 'by itself')",
                            server={"stop_timeout": "60s"})
    deliver_all(receiver, "a", "b")
    lines_in(receiver, "seen")
    receiver.signal(signal.SIGTERM)
    receiver.wait_for_log("serve.stopping")
    release(receiver)
    assert receiver.wait() == 0
    assert lines_in(receiver, "ended") == ["by itself"]
    wait_for_states(receiver.start(), a="done", b="done")
    assert lines_in(receiver, "seen") == ["a1", "b1"]


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_what_a_worker_held_runs_again_after_our_end(start_worker, ending):
    receiver = start_worker("signal.signal(signal.SIGTERM, signal.SIG_IGN)\nfor event in events(): pass\nhold()",
                            concurrency=2, server={"stop_timeout": "50ms"})
    deliver_all(receiver, "a", "b")
    lines_in(receiver, "seen", 2)
    getattr(receiver, ending)()
    write_worker(receiver, ANSWER_ALL)
    wait_for_states(receiver.start(), a="done", b="done")
    assert not is_alive(int(lines_in(receiver, "pids")[0]))


def test_a_reload_replaces_only_a_changed_worker_once_it_has_answered(start_worker):
    receiver = start_worker("for event in events(): event['id'] == 'b' and hold(); answer(event)", concurrency=2)
    lines_in(receiver, "pids")
    receiver.run("reload")
    deliver_all(receiver, "a", "b")
    lines_in(receiver, "seen", 2)
    [old] = lines_in(receiver, "pids")

    write_worker(receiver, "for event in events(): answer(event, 'dead')")
    receiver.run("reload")
    deliver_all(receiver, "c")
    release(receiver)
    wait_for_states(receiver, a="done", b="done", c="dead")
    assert not is_alive(int(old))

    receiver.configure().run("reload")
    deliver_all(receiver, "d")
    assert receiver.hook.wait_for()[0].id == "d"
    wait_until(lambda: not is_alive(int(lines_in(receiver, "pids")[1])), "the worker to leave")


@pytest.mark.parametrize("name, interpreter", [("worker.py", "python3"), ("worker.js", "node")])
def test_the_example_workers(make_receiver, name, interpreter):
    if not shutil.which(interpreter):
        pytest.skip(f"{interpreter} is not installed")
    receiver = make_receiver(hook=ROOT / "deploy/hooks" / name, hook_mode="worker", concurrency=4, retry="50ms*1000")
    receiver.configure(**receiver.endpoints["main"], env="EVENTS_FILE=out/events").start()
    bodies = [b'{"id": "a", "data": "\\ud83d \xe2\x80\xa8"}', b'{"id": "b", "data": "%s"}' % (b"\xc3\xa9" * 200_000)]
    for body in bodies:
        receiver.deliver(body=body)
    receiver.wait_for_log("hook.retry", "o such file")
    (receiver.folder / "out").mkdir()
    wait_for_states(receiver, a="done", b="done")
    assert sorted(json.loads(line)["body"].encode() for line in lines_in(receiver, "out/events")) == bodies
    receiver.stop()
    assert receiver.log_lines("worker.ended", "exit 0")


def test_seeded_faults_and_reloads_lose_nothing(start_worker):
    code = """
        import random
        for event in events():
            luck = random.Random(f"{event['id']} {event['attempt']} %d").random()
            if luck < 0.03: os._exit(1)
            if luck > 0.2: note("handled", event["id"])
            answer(event, "ok" if luck > 0.2 else "retry")
            if luck > 0.98: sys.exit()"""
    receiver = start_worker(code % 0, concurrency=8, retry="1ms*100")
    ids = [f"e{n}" for n in range(200)]
    for n, id in enumerate(ids):
        deliver_all(receiver, id, data={"text": "x" * (300_000 if n % 20 == 0 else 10)})
        if n % 40 == 0:
            write_worker(receiver, code % n)
            receiver.signal(signal.SIGHUP)
    wait_for_states(receiver, **dict.fromkeys(ids, "done"))
    assert set(lines_in(receiver, "handled")) == set(ids)


def test_more_events_at_once_than_one_call_can_claim_or_finish(start_worker):
    ids = list(map(str, range(1100)))
    receiver = start_worker(f"""
        stream = events()
        sys.stdout.write("".join([f"{{next(stream)['seq']}} ok\\n" for _ in range({len(ids)})]))
        sys.stdout.flush()
        sys.stdin.read()""", backlog=ids, concurrency=len(ids), timeout="6s")
    wait_until(lambda: receiver.json("status")[0]["done"] == len(ids))
    assert {event["attempts"] for event in receiver.events("--limit", len(ids))} == {1}
