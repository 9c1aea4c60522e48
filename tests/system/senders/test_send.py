"""`send` reaches the hook as each sender would."""
import json
import subprocess

import pytest

from harness import ROOT, SENDERS, wait_until
from harness.formats import FURTHER_SENDERS, SHOWN


def run_printed(receiver, *arguments, **options):
    command = receiver.run("send", *arguments, "--print", text=False, **options).stdout
    assert SHOWN.encode() not in command and b"\x1b" not in command
    return subprocess.run(["sh"], input=command, capture_output=True, check=True).stdout


def test_each_sender_and_each_time_a_new_event(make_receiver):
    names = [*SENDERS, *FURTHER_SENDERS, "mine"]
    receiver = make_receiver({name: {"sender": name, "secret": SHOWN} for name in names}, extra="""
        [sender mine]
        signature_header = X-Sig
        timestamp = json:meta.at
        id = json:meta.id
        type = json:kind
        """).start()
    for name in names + ["linkharbor", "sentry"]:
        assert receiver.run("send", name).stdout.startswith(
            "200 \n" if name == "slack" else "200 accepted"), name
    runs = receiver.hook.wait_for(len(names) + 2)
    assert {run.endpoint for run in runs} == set(names)
    assert all(json.loads(run.body) and (run.type or run.endpoint == "tailscale") for run in runs)


def test_the_example_hook_skips_no_sample(make_receiver):
    receiver = make_receiver({name: {"sender": name, "env": f"EVENTS_FILE={name}",
                                     "hook": ROOT / "deploy/hooks/append-jsonl"}
                              for name in SENDERS}).start()
    for name in SENDERS:
        receiver.run("send", name)
    receiver.run("send", "legalstack", "--type", "interface.submitted")
    wait_until(lambda: len(receiver.events("--state", "done")) == 5)
    assert [(receiver.folder / name).read_text().count("\n") for name in SENDERS] == [1, 1, 2, 1]


def test_type_and_body(make_receiver):
    receiver = make_receiver({"forms": {"events": "form.*", "path": "/a/förm"},
                              "code": {"sender": "github", "events": "rel*"}}).start()
    receiver.run("send", "forms")
    assert "values" in json.loads(receiver.hook.wait_for(1)[0].body)["data"]
    assert receiver.run("send", "forms", "--type", "page.published").stdout.startswith("200 ignored")

    body = b"\0 not JSON\r\n"
    receiver.run("send", "code", "--type", "release", "--body", "-", "--url", receiver.url,
                 input=body, text=False)
    run = receiver.hook.wait_for(2)[1]
    assert (run.type, run.body) == ("release", body)
    assert receiver.run("send", "code").stdout.startswith("200 accepted")
    assert receiver.run("send", "code", "--url", receiver.url + "/nosuch", status=1).stdout.startswith("404")


def test_the_printed_command_survives_a_shell(make_receiver):
    receiver = make_receiver(secret=SHOWN).start()
    awkward = """it's "$(exit 1)" `x` \\n é"""
    file = receiver.folder / "it's a body"
    file.write_bytes(b"@line\r\n\0\x1b")
    assert run_printed(receiver, "main", "--type", awkward).startswith(b"accepted")
    assert run_printed(receiver, "main", "--body", file.name).startswith(b"accepted")
    for body in (file.read_bytes(), b"@file"):
        assert run_printed(receiver, "main", "--body", "-", input=body).startswith(b"accepted")
    runs = receiver.hook.wait_for(4)
    assert runs[0].type == awkward
    assert [run.body for run in runs[1:]] == [file.read_bytes(), file.read_bytes(), b"@file"]


@pytest.mark.parametrize("listen", ["unix:intake.sock", "0.0.0.0:{port}"])
def test_it_finds_the_listener_past_any_proxy(receiver, listen):
    receiver.configure(server={"listen": listen.format(port=receiver.port)})
    receiver.env["http_proxy"] = "not a proxy://"
    assert "serve" in receiver.run("send", "main", status=1).stderr
    receiver.start()
    assert receiver.run("send", "main").stdout.startswith("200 accepted")
    assert run_printed(receiver, "main").startswith(b"accepted")


@pytest.mark.parametrize("arguments, fault", [
    (["--type", "a\r\nX-Other: b"], "--type"), (["--url", "not a URL"], "http://"),
    (["--body", "absent"], "absent"),
])
def test_wrong_usage(receiver, arguments, fault):
    assert fault in receiver.run("send", "main", *arguments, status=2).stderr
