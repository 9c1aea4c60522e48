"""`events run`: a hook on a stored event, in the foreground."""
import json
import signal
import subprocess

import pytest

from harness import is_alive, wait_until, write_script
from harness.outcomes import HOLD, deliver_all, lines_in, release, wait_for_states
from harness.web import WebService

FORM = {"form_name": "Quote", "values": {"name": "Zoë", "text": "x" * 100_000}}


def stored(make_receiver, **settings):
    """A receiver that runs no hooks, with the event a."""
    receiver = make_receiver(**settings).start("--role", "intake")
    deliver_all(receiver, "a", data=FORM)
    return receiver


def test_the_hook_gets_what_it_got_from_the_receiver_and_nothing_changes(receiver):
    receiver.hook.then("pwd; echo oops >&2; exit 3")
    settings = {"input": "form", "pass": "NAME field:name", "env": "KEY=1", "retry": "none"}
    deliver_all(receiver.configure(**settings).start(), "a", data=FORM)
    wait_for_states(receiver, a="dead")
    before = receiver.json("events", "show", "main", "a")
    failed = receiver.run("events", "run", "MAIN", "a", status=1, cwd="/")
    assert failed.stdout == f"{receiver.folder}\noops\n" and "exit 3" in failed.stderr

    receiver.stop()
    receiver.hook.then("")
    receiver.run("events", "run", "main", "a")
    real, *tried = receiver.hook.runs()
    assert tried == [real, real] and real.env["NAME"] == "Zoë"
    assert receiver.json("events", "show", "main", "a") == before
    assert "no event" in receiver.run("events", "run", "main", "b", status=1).stderr


def test_a_worker_gets_its_line_and_is_then_dismissed(make_receiver):
    receiver = stored(make_receiver, hook_mode="worker", hook="sh worker")
    assert "worker ended" in receiver.run("events", "run", "main", "a", "--hook", "head -n 1", status=1).stderr
    receiver.script("worker", "head -n 1 > line; echo 1000000001 ok; cat; echo bye")
    assert receiver.run("events", "run", "main", "a").stdout == "bye\n"
    assert json.loads((receiver.folder / "line").read_text())["id"] == "a"


def test_a_forward_is_sent_and_its_reply_shown(make_receiver):
    with WebService() as app:
        receiver = stored(make_receiver, hook=None, forward=app.url)
        app.replies = [(422, {}, b"no such form")]
        refused = receiver.run("events", "run", "main", "a", status=1)
        assert refused.stdout == "no such form" and "422 from 127.0.0.1" in refused.stderr
        receiver.run("events", "run", "main", "a")
        assert app.ids() == ["a", "a"]
        wait_for_states(receiver, a="pending")


def test_another_hook_needs_neither_the_real_one_nor_any_other_endpoints(make_receiver, tmp_path):
    absent = {"hook": None, "forward_env": "NOT_SET_HERE"}
    receiver = make_receiver({"main": absent | {"env": "KEY=1", "pass": "X-Id json:id"},
                              "other": absent | {"env_file": "absent"}})
    deliver_all(receiver.start("--role", "intake"), "a")
    assert "NOT_SET_HERE" in receiver.run("events", "run", "main", "a", status=2).stderr
    assert "--hook" in receiver.run("events", "run", "main", "a", "--hook", "./absent", status=2).stderr
    here = tmp_path / "it's here"
    here.mkdir()
    write_script(here / "draft", 'echo "$1 $KEY $X_Id"')
    assert receiver.run("events", "run", "main", "a", "--hook", "./draft x", cwd=here).stdout == "x 1 a\n"


@pytest.mark.parametrize("mode", ["exec", "worker"])
def test_ctrl_c_ends_the_hook_and_its_children(make_receiver, mode):
    receiver = stored(make_receiver, hook_mode=mode, hook="sleep 100 & echo $! > pid; echo begun; wait")
    with subprocess.Popen([receiver.program, "-c", receiver.config, "events", "run", "main", "a"],
                          stdout=subprocess.PIPE, env=receiver.env) as command:
        assert command.stdout.readline() == b"begun\n"
        command.send_signal(signal.SIGINT)
        assert command.wait(20) == 1
    wait_until(lambda: not is_alive(int(lines_in(receiver, "pid")[0])), "the child to end")


def test_the_hooks_of_a_running_receiver_are_left_alone(receiver):
    receiver.hook.then(HOLD)
    deliver_all(receiver.configure(retry="none").start(), "a")
    receiver.hook.wait_for(1)
    receiver.run("events", "run", "main", "a", "--hook", "true")
    release(receiver)
    wait_for_states(receiver, a="done")
