"""Running hooks through a stop, a crash, a reload and a lost lease."""
import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import is_alive, wait_until
from harness.outcomes import HOLD, deliver_all, lines_in, release, wait_for_states


def attempts(receiver):
    return [(run.id, run.attempt) for run in receiver.hook.runs()]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_a_stop_lets_the_running_hook_finish_and_starts_no_other(make_receiver, number):
    receiver = make_receiver(server={"stop_timeout": "60s"}).start()
    receiver.hook.then(HOLD)
    deliver_all(receiver, "a", "b")
    receiver.hook.wait_for(1)
    os.killpg(receiver.pid, number)  # the whole group, as a terminal does
    receiver.wait_for_log("serve.stopping")
    release(receiver)
    assert receiver.wait() == 0
    assert attempts(receiver) == [("a", 1)]
    wait_for_states(receiver.start(), a="done", b="done")
    assert attempts(receiver) == [("a", 1), ("b", 1)]


@pytest.mark.parametrize("trap", ["exit 0", ""], ids=["exits 0", "ignores SIGTERM"])
def test_what_a_stop_cuts_short_is_put_back_without_using_an_attempt(make_receiver, trap):
    receiver = make_receiver(server={"stop_timeout": "100ms"}, retry="none").start()
    receiver.hook.then(f"trap '{trap}' TERM; sleep 1000 & echo $! >child; wait")
    deliver_all(receiver, "a", "b")
    [child] = lines_in(receiver, "child")
    receiver.stop()
    assert not is_alive(int(child))
    receiver.hook.then("")
    wait_for_states(receiver.start(), a="done", b="done")
    assert attempts(receiver) == [("a", 1), ("a", 1), ("b", 1)]


def test_a_hook_that_outlived_us_never_runs_beside_its_rerun(make_receiver):
    receiver = make_receiver(retry="none").start()
    deliver_all(receiver, "before")
    wait_for_states(receiver, before="done")
    receiver.hook.then("flock lock sh -c 'trap \"\" TERM; echo $$ >grandchild; exec sleep 1000'")
    deliver_all(receiver, "a")
    [grandchild] = lines_in(receiver, "grandchild")
    receiver.kill()
    assert is_alive(int(grandchild))
    receiver.hook.then("flock --nonblock lock true")
    wait_for_states(receiver.start(), a="done")
    assert receiver.hook.ids() == ["before", "a", "a"]


@pytest.mark.parametrize("boot, age_s, survives", [(b"", 0, False), (b"another", 0, True), (b"", 60, True)],
                         ids=["recorded", "before a reboot", "an id given out again"])
def test_a_restart_spares_a_stranger_with_a_recorded_id(receiver, boot, age_s, survives):
    receiver.start(start_new_session=False).stop()
    with subprocess.Popen(["sleep", "1000"], preexec_fn=os.setpgrp) as stranger:
        try:
            now_s = int(float(Path("/proc/uptime").read_text().split()[0]))
            with open(receiver.state_dir / "hooks", "r+b") as file:
                file.write(boot)
                file.seek(64)
                file.write(struct.pack("iIq", stranger.pid, 1, now_s - age_s))
            receiver.start()
            assert is_alive(stranger.pid) == survives
        finally:
            stranger.kill()


def test_as_pid_1_we_reap_orphans_and_stop(receiver):
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("not permitted to make a PID namespace")
    receiver.hook.then("""
        mkfifo orphaned
        orphan=$(sh -c 'cat orphaned >/dev/null & echo $!')
        echo >orphaned
        while [ -e /proc/$orphan ]; do sleep 0.02; done
        [ $PPID = 1 ]""")
    receiver.start(prefix=unshare)
    deliver_all(receiver, "a")
    receiver.wait_for_log("hook.done")
    os.kill(int(Path(f"/proc/{receiver.pid}/task/{receiver.pid}/children").read_text()), signal.SIGTERM)
    assert receiver.wait() == 0


def test_a_reload_changes_adds_and_removes_while_hooks_run(make_receiver):
    receiver = make_receiver({"kept": {}, "removed": {}}).start()
    receiver.hook.then(HOLD)
    deliver_all(receiver, "a", "b", endpoint="kept")
    deliver_all(receiver, "c", "d", endpoint="removed")
    receiver.hook.wait_for(2)
    changed = {"hook": "echo $WEBHOOK_EVENT_ID >>changed", "concurrency": 2}
    receiver.configure({"kept": changed, "added": changed}).run("reload")
    deliver_all(receiver, "e", endpoint="added")
    assert sorted(lines_in(receiver, "changed", 2)) == ["b", "e"]
    release(receiver)
    receiver.wait_for_log("hook.done", "id=c")
    wait_for_states(receiver, a="done")
    assert sorted(receiver.hook.ids()) == ["a", "c"]

    receiver.configure({"removed": {}}).run("reload")
    wait_for_states(receiver, c="done", d="done")
    assert sorted(receiver.hook.ids()) == ["a", "c", "d"]


def test_a_reload_changes_the_way_while_each_finishes_what_it_holds(make_receiver):
    receiver = make_receiver()
    work = f"echo $way $WEBHOOK_EVENT_ID >>began; {HOLD}"
    exec_way = {"hook": receiver.script("once", "way=exec; " + work), "concurrency": 2}
    worker_way = {"hook_mode": "worker", "concurrency": 2, "hook": receiver.script("worker", f"""
        way=worker
        while IFS=':,"' read -r _ _ _ seq rest; do
            rest=${{rest#*'"id":"'}}; WEBHOOK_EVENT_ID=${{rest%%'"'*}}
            {work}
            echo $seq ok
        done""")}
    deliver_all(receiver.configure(**exec_way).start(), "a")
    lines_in(receiver, "began")
    receiver.configure(**worker_way).run("reload")
    deliver_all(receiver, "b")
    lines_in(receiver, "began", 2)
    receiver.configure(**exec_way).run("reload")
    deliver_all(receiver, "c")
    release(receiver, "a")
    lines_in(receiver, "began", 3)
    release(receiver)
    events = wait_for_states(receiver, a="done", b="done", c="done")
    assert lines_in(receiver, "began") == ["exec a", "worker b", "exec c"]
    assert {event["attempts"] for event in events.values()} == {1}
    receiver.wait_for_log("worker.ended", "exit 0")


def test_a_result_is_held_while_redis_is_away(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.hook.then(HOLD)
    deliver_all(receiver, "a")
    receiver.hook.wait_for(1)
    redis.kill()
    release(receiver)
    receiver.wait_for_log("hook.done")
    redis.start()
    wait_for_states(receiver, a="done")
    assert attempts(receiver) == [("a", 1)]


def test_a_lost_lease_ends_the_hook_and_its_result_does_not_count(receiver):
    receiver.hook.then("trap 'exit 65' TERM; echo $$ >pid; sleep 1000 & wait")
    receiver.start()
    deliver_all(receiver, "a")
    [pid] = lines_in(receiver, "pid")
    claims = "webhook-receiver:{main}:claims"
    token, claim = receiver.redis("HGETALL", claims)
    receiver.redis("HSET", claims, token, b"9999999999999 %s 0 another:run:1" % claim.split()[1])
    receiver.wait_for_log("hook.interrupted", "lease lost")
    wait_until(lambda: not is_alive(int(pid)))
    wait_for_states(receiver.restart(), a="running")


def test_a_hook_signalled_along_with_us_uses_no_attempt(make_receiver):
    receiver = make_receiver(retry="none", hook="echo $$ >pid && exec sleep 1000").start()
    deliver_all(receiver, "a")
    [pid] = lines_in(receiver, "pid")
    receiver.signal(signal.SIGTERM)
    receiver.wait_for_log("serve.stopping")
    os.kill(int(pid), signal.SIGTERM)
    assert receiver.wait() == 0
    wait_for_states(receiver, a="pending")


def test_a_hook_that_finished_while_we_stood_still_has_not_timed_out(make_receiver):
    receiver = make_receiver()
    hook = receiver.script("held", "echo $$ >pid\n" + HOLD)
    receiver.configure(hook=hook, timeout="3s", retry="none")
    witness = make_receiver(hook="sleep 1000", timeout="3s", retry="none").start()
    deliver_all(receiver.start(), "a")
    [pid] = lines_in(receiver, "pid")
    receiver.signal(signal.SIGSTOP)
    wait_until(lambda: "(stopped)" in Path(f"/proc/{receiver.pid}/status").read_text())
    release(receiver)
    wait_until(lambda: not is_alive(int(pid)))
    # The witness's hook starts later with the same timeout, so once that is over, ours is too.
    deliver_all(witness, "b")
    witness.wait_for_log("hook.dead", "timeout")
    receiver.signal(signal.SIGCONT)
    assert "hook.done" in receiver.wait_for_log("hook.", "id=a", "duration_ms")
