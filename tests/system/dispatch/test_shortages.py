"""Too few descriptors or tasks only delay events, and idle endpoints hold neither."""
import fcntl
import os
import random
import resource
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import wait_until
from harness.alerts import problems

WORKER = r"""while read -r line; do seq=${line#*:}; echo "${seq%%,*} ok"; done"""


def open_files(most):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))}


def holdings(receiver):
    return [len(os.listdir(f"/proc/{receiver.pid}/{kind}")) for kind in ("fd", "task")]


def deliver_to(receiver, endpoints):
    with ThreadPoolExecutor(8) as senders:
        replies = senders.map(lambda name: receiver.deliver(endpoint=name), endpoints)
        assert {reply.status for reply in replies} == {200}


def gated(receiver):
    """A hook that runs until the returned function is called. It is a single task."""
    gate = receiver.folder / "gate"
    gate.touch()
    lock = os.open(gate, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    return f"flock --shared --no-fork {gate} true", lambda: os.close(lock)


def assert_all_done_at_the_first_attempt(receiver, count):
    receiver.wait_for_log("hook.done", "attempt=1 ", count=count)
    assert not receiver.log_lines("hook.dead") and not receiver.log_lines("hook.interrupted")


def test_endpoints_that_have_run_hold_no_descriptor_and_no_thread(make_receiver):
    names = [f"e{number}" for number in range(300)]
    receiver = make_receiver({name: {"hook": "true", "retry": "none"} for name in names})
    receiver.start(**open_files(256))
    problems(receiver)  # The first survey opens a connection that stays.
    before = holdings(receiver)
    deliver_to(receiver, names)
    assert_all_done_at_the_first_attempt(receiver, len(names))
    wait_until(lambda: all(now <= then + 2 for now, then in zip(holdings(receiver), before)),
               "the threads to end")


def test_idle_workers_make_room_for_those_with_events(receiver):
    worker = {"hook": receiver.script("worker", WORKER), "hook_mode": "worker", "retry": "none"}
    names = [f"e{number}" for number in range(40)]
    receiver.configure({name: worker for name in names}).start(**open_files(256))
    deliver_to(receiver, names)
    assert_all_done_at_the_first_attempt(receiver, len(names))


def test_a_shortage_of_descriptors_uses_no_attempt_and_spares_the_others(receiver):
    hook, open_gate = gated(receiver)
    receiver.configure({"busy": {"hook": hook, "concurrency": 300, "retry": "none"}, "other": {}})
    receiver.start(**open_files(256))
    deliver_to(receiver, ["busy"] * 300)
    assert "open files" in receiver.wait_for_log("hook.delayed", "endpoint=busy")
    assert holdings(receiver)[0] < 256 / 3
    deliver_to(receiver, ["other"])
    receiver.hook.wait_for(1)
    open_gate()
    assert_all_done_at_the_first_attempt(receiver, 301)
    assert len(receiver.log_lines("hook.delayed", "endpoint=busy")) == 1


def test_waiting_in_a_shortage_does_not_spin(receiver):
    hook, open_gate = gated(receiver)
    receiver.configure(hook=hook, concurrency=100).start(**open_files(256))
    deliver_to(receiver, ["main"] * 60)
    receiver.wait_for_log("hook.delayed")

    def commands():
        return int(receiver.redis("INFO", "commandstats").decode().split("evalsha:calls=")[1].split(",")[0])

    before = commands()
    with pytest.raises(AssertionError):
        wait_until(lambda: commands() > before + 100, timeout=1)
    open_gate()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be a user with no other tasks")
@pytest.mark.parametrize("mode", ["exec", "worker"])
def test_hooks_that_use_up_the_limit_on_tasks_only_delay_others(receiver, mode):
    user = random.SystemRandom().randrange(200_000, 900_000)
    hook, open_gate = gated(receiver)
    other = {"hook": "true" if mode == "exec" else receiver.script("worker", WORKER),
             "hook_mode": mode, "retry": "none"}
    endpoints = {"busy": {"hook": hook, "concurrency": 100, "retry": "none"}}
    receiver.configure(endpoints)
    receiver.program = Path(shutil.copy(receiver.program, receiver.folder))
    os.chown(receiver.folder, user, user)
    receiver.start(user=user, group=user,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NPROC, (45, 45)))
    deliver_to(receiver, ["busy"] * 80)
    receiver.wait_for_log("hook.delayed", "endpoint=busy")

    receiver.configure(endpoints | {"other": other}).run("reload")
    deliver_to(receiver, ["other"] * 3)
    receiver.wait_for_log("hook.delayed", "endpoint=other")
    open_gate()
    assert_all_done_at_the_first_attempt(receiver, 83)


def test_starts_that_hang_hold_up_no_other_endpoint(receiver):
    """The kernel makes whoever runs a file wait while another process has a lease on it."""
    program = receiver.script("leased", "true")
    hung = {f"e{number}": {"hook": program, "concurrency": 4} for number in range(5)}
    receiver.configure(hung | {"other": {}}).start()
    with open(program) as leased:
        fcntl.fcntl(leased, fcntl.F_SETSIG, signal.SIGURG)  # which is ignored
        fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        deliver_to(receiver, [*hung] * 4)
        wait_until(lambda: fcntl.fcntl(leased, fcntl.F_GETLEASE) != fcntl.F_WRLCK, "a start to hang")
        deliver_to(receiver, ["other"])
        assert "endpoint=other" in receiver.wait_for_log("hook.done")
    assert_all_done_at_the_first_attempt(receiver, 21)
