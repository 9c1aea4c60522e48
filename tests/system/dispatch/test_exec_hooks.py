"""What an exec hook is given, and what its ending means."""
import hashlib
import os
import pwd
import random
import re
import resource
import signal
from contextlib import suppress
from datetime import datetime, timezone

from harness import is_alive, wait_until
from harness.outcomes import HOLD, deliver_all, lines_in, release, wait_for_states


def test_the_environment_holds_what_is_listed_and_nothing_else(make_receiver):
    given = {"HOME": "/home/x", "LANG": "C.UTF-8", "TZ": "Europe/Berlin", "PASSED": "on", "PRIVATE": "no"}
    receiver = make_receiver(env=given)
    receiver.configure(env=["ADDED=a b", "PASSED"]).start()
    deliver_all(receiver, "one")
    [run] = receiver.hook.wait_for()
    received_at = datetime.fromisoformat(run.env.pop("WEBHOOK_RECEIVED_AT").replace("Z", "+00:00"))
    assert abs((datetime.now(timezone.utc) - received_at).total_seconds()) < 120
    user = pwd.getpwuid(os.geteuid()).pw_name
    assert run.env == {
        "USER": user, "LOGNAME": user,
        "PATH": os.environ["PATH"], "HOME": "/home/x", "LANG": "C.UTF-8", "TZ": "Europe/Berlin",
        "ADDED": "a b", "PASSED": "on", "WEBHOOK_ENDPOINT": "main", "WEBHOOK_SENDER": "linkharbor",
        "WEBHOOK_EVENT_ID": "one", "WEBHOOK_EVENT_TYPE": "form.submitted", "WEBHOOK_ATTEMPT": "1",
        "WEBHOOK_CONTENT_TYPE": "application/json"}


def test_bodies_arrive_byte_for_byte(receiver):
    receiver.start()
    bodies = [random.Random(size).randbytes(size) for size in (0, 1, 65535, 65536, 65537, 25 << 20)]
    for body in bodies:
        assert receiver.deliver(body=body).word == "accepted"
    runs = receiver.hook.wait_for(len(bodies))
    assert [hashlib.sha256(run.body).digest() for run in runs] == [hashlib.sha256(b).digest() for b in bodies]


def test_hostile_ids_and_types_stay_text(make_receiver):
    receiver = make_receiver(hook="./record && true").start()
    plain = ["$(touch owned)", "`touch owned`; '\"", "a\nhook.done forged", "\x1b[2J\u202e", "x" * 100_000]
    unfit = ["a\0b", "a\0c", "a\ud83d", "a\ud83e", "y" * 200_000 + "1", "y" * 200_000 + "2"]
    receiver.hook.then("")
    for text in plain + unfit:
        deliver_all(receiver, text, type=text)
    runs = receiver.hook.wait_for(len(plain + unfit))
    assert [(run.id, run.type) for run in runs[:len(plain)]] == list(zip(plain, plain))
    assert all(re.fullmatch(r"[ay][ -~]*~sha256:[0-9a-f]{64}", run.id) for run in runs[len(plain):])
    assert len({run.id for run in runs}) == len(runs)
    receiver.stop()
    assert not (receiver.folder / "owned").exists()
    assert not re.search("^hook|\x1b|\u202e|\0", receiver.log, re.MULTILINE)


def test_a_hook_inherits_no_descriptor_signal_state_or_raised_limit(make_receiver):
    def spoil():
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        resource.setrlimit(resource.RLIMIT_NOFILE, (777, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        os.umask(0o026)

    receiver = make_receiver(hook="sleep 1000", server={"stop_timeout": "1ms"})
    with open(os.devnull) as inherited:
        receiver.start(preexec_fn=spoil, pass_fds=[inherited.fileno()])
    deliver_all(receiver, "one")

    def sleeping_hook():
        for task in os.listdir(f"/proc/{receiver.pid}/task"):
            with suppress(FileNotFoundError, ProcessLookupError):  # Idle threads end.
                for pid in open(f"/proc/{receiver.pid}/task/{task}/children").read().split():
                    if "(sleep) S" in open(f"/proc/{pid}/stat").read():
                        return int(pid)

    pid = wait_until(sleeping_hook)
    status = dict(line.split(":\t", 1) for line in open(f"/proc/{pid}/status").read().splitlines())
    assert sorted(os.listdir(f"/proc/{pid}/fd")) == ["0", "1", "2"]
    assert (int(status["SigBlk"], 16), int(status["SigIgn"], 16), status["Umask"]) == (0, 0, "0026")
    assert resource.prlimit(pid, resource.RLIMIT_NOFILE)[0] == 777
    assert (os.getpgid(pid), os.readlink(f"/proc/{pid}/cwd")) == (pid, str(receiver.folder))


def test_the_exit_status_decides(make_receiver):
    receiver = make_receiver(retry="10ms*2").start()
    receiver.hook.then("""
        case $WEBHOOK_EVENT_ID in
        refused) exit 65 ;;
        failing) echo "the CRM is down" >&2; exit 75 ;;
        crashing) kill -SEGV $$ ;;
        flaky) [ $WEBHOOK_ATTEMPT = 2 ] ;;
        esac""")
    deliver_all(receiver, "fine", "refused", "failing", "crashing", "flaky")
    events = wait_for_states(receiver, fine="done", refused="dead", failing="dead", crashing="dead", flaky="done")
    for id, count in {"fine": 1, "refused": 1, "failing": 3, "crashing": 3, "flaky": 2}.items():
        assert [run.attempt for run in receiver.hook.runs() if run.id == id] == list(range(1, count + 1))
        assert events[id]["attempts"] == count
    receiver.wait_for_log("hook.retry", "id=failing", "exit 75", count=2)
    receiver.wait_for_log("hook.dead", "id=crashing", "attempt=3", "signal SIGSEGV")
    assert "the CRM is down" in receiver.run("events", "show", "main", "failing").stdout


def test_a_hook_that_has_gone_missing_is_retried(make_receiver):
    receiver = make_receiver(retry="50ms*1000").start()
    receiver.hook.path.unlink()
    deliver_all(receiver, "one")
    receiver.wait_for_log("hook.retry", "cannot start", "No such file")
    receiver.hook.then("")
    wait_for_states(receiver, one="done")


def test_a_timeout_ends_the_whole_group_before_the_next_event(make_receiver):
    receiver = make_receiver(timeout="2s", retry="none").start()
    receiver.hook.then("""
        if [ $WEBHOOK_EVENT_ID = next ]; then ! kill -0 $(cat stubborn); exit; fi
        trap 'exit 0' TERM
        sh -c 'trap "" TERM; echo $$ >stubborn; exec sleep 1000' &
        wait""")
    deliver_all(receiver, "slow", "next")
    [stubborn] = lines_in(receiver, "stubborn")
    line = receiver.wait_for_log("hook.dead", "id=slow", "timeout")
    assert int(re.search(r"duration_ms=(\d+)", line)[1]) >= 6900
    assert not is_alive(int(stubborn))
    wait_for_states(receiver, slow="dead", next="done")


def test_an_unread_body_and_a_held_pipe_hold_up_nothing(make_receiver):
    receiver = make_receiver(hook="sleep 1000 & echo $! >>background").start()
    deliver_all(receiver, "one", "two", data={"text": "x" * 1_000_000})
    wait_for_states(receiver, one="done", two="done")
    assert [is_alive(int(pid)) for pid in lines_in(receiver, "background")] == [True, True]


def test_output_is_logged_as_it_comes(receiver):
    receiver.hook.then("echo first; echo second >&2\n" + HOLD + "printf unfinished")
    receiver.start()
    deliver_all(receiver, "one")
    for line in ("first", "second"):
        receiver.wait_for_log("hook.output", "endpoint=main", "id=one", f"line={line}")
    release(receiver)
    receiver.wait_for_log("hook.output", "line=unfinished")


def test_floods_are_bounded_in_the_log_and_keep_their_end(make_receiver):
    receiver = make_receiver({
        "endless": {"hook": "yes", "timeout": "1s", "retry": "none"},
        "long": {"hook": "head -c 50000000 /dev/zero | tr '\\0' x && printf the-end"}}).start()
    deliver_all(receiver, "lines", endpoint="endless")
    deliver_all(receiver, "line", endpoint="long")
    wait_for_states(receiver, lines="dead", line="done")
    for ending, endpoint in [("hook.dead", "endless"), ("hook.done", "long")]:
        seconds = int(re.search(r"duration_ms=(\d+)", receiver.wait_for_log(ending))[1]) // 1000
        assert 0 < len(receiver.log_lines("hook.output ", f"endpoint={endpoint}")) <= 200 * (seconds + 2)
        receiver.wait_for_log("hook.output_dropped", f"endpoint={endpoint}")
    shown = receiver.run("events", "show", "long", "line").stdout
    assert len(re.search("x+the-end", shown)[0]) == 8192
