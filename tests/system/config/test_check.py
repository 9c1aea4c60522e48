"""receiver.conf, as `check` judges it."""
import re
import shutil
import signal
import subprocess

import pytest

from harness import PROGRAM, ROOT, SECRET, Receiver, sign, wait_until

GOOD = f"""\
[server]
log_level = info

[endpoint pages]
path = /webhooks/pages
sender = linkharbor
secret = {SECRET}
hook = cat
"""


def check(receiver, text, status=2):
    receiver.config.write_bytes(text if isinstance(text, bytes) else text.encode())
    result = receiver.run("check", status=status)
    assert SECRET not in result.stdout + result.stderr
    return result.stderr if status else result.stdout


def test_one_run_reports_every_fault_in_order_and_changes_nothing(receiver):
    before = set(receiver.folder.iterdir())
    faults = check(receiver, f"""\
        listen = 127.0.0.1:1
        [server]
        listen = 8080
        memroy = 1G
        hook = cat
        [endpont a]
        ignored = under a title that was refused
        [defaults]
        timeout = 1.5h
        secret = {SECRET}
        [endpoint b]
        sender = lobsit
        hook = cat ; true
        hook = cat
        just words
        [endpoint c]
        sender = lobsite
        secret_env = NOT_SET
        dedup_ttl = 9m
        [Endpoint C]
        """).splitlines()
    expected = [
        (1, "outside any section"), (3, "host:port"), (4, "did you mean memory?"),
        (5, "belongs in [endpoint NAME]"), (6, "did you mean endpoint?"), (9, "not a duration"),
        (10, "its own"), (11, "needs a secret"), (12, "did you mean lobsite?"), (13, '" ;"'),
        (14, "the first is on line 13"), (15, "NAME = value"), (16, "[endpoint c] needs a hook"),
        (18, "NOT_SET is not set"), (19, "twice tolerance"), (20, "the first is on line 16"),
    ]
    assert len(faults) == len(expected), faults
    for fault, (line, words) in zip(faults, expected):
        assert fault.startswith(f"{receiver.config}:{line}: ") and words in fault
    assert set(receiver.folder.iterdir()) == before


@pytest.mark.parametrize("saved", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: re.sub(r"(?m)^", "\t  ", text).rstrip(),
    lambda text: re.sub(r"(?m)^(\w+ |\[.*\])|linkharbor", lambda found: found[0].upper(), text),
    lambda text: re.sub(r" = (.*)", r'="\1"  # a "note"', text),
    lambda text: re.sub(r"(?m)^(?!hook)(.+)$", r"\1 ; a note", text),
], ids=["windows", "mac", "indented", "capitals", "quoted", "commented"])
def test_the_way_a_file_is_saved_changes_nothing(receiver, saved):
    plain = check(receiver, GOOD, status=0)
    assert "pages: linkharbor on /webhooks/pages, 1 secret\n" in plain and "warning" not in plain
    assert check(receiver, saved(GOOD), status=0) == plain


def with_server(lines):
    return GOOD.replace("log_level = info", lines)


@pytest.mark.parametrize("text, words", [
    (GOOD.encode("utf-16"), "UTF-16"),
    ("", "no [endpoint NAME]"),
    (GOOD + "env = A=" + "x" * 9000, "longer than"),
    (GOOD + "max_body = 501M", "the most is 500M"),
    (GOOD + "concurrency = 0", "the least is 1"),
    (GOOD + "coalesce = maybe", "yes no"),
    (GOOD + "timeout =", "empty"),
    (GOOD + "events = [\"a\", \"b\"]", "patterns"),
    (GOOD + "env = NOT_SET", "NOT_SET is not set"),
    (GOOD + "env = WEBHOOK_ATTEMPT=1", "set for each event"),
    (GOOD + "env_file = absent.env", "absent.env"),
    (GOOD + "secret = ${SECRET}", "secret_env"),
    (GOOD + "secret = $SECRET_V2", "secret_env"),
    (GOOD + "secret_file = absent", "absent"),
    (GOOD + "order = \x1b[2J", "\\x1b[2J"),
    (GOOD + "[endpoint ../up]", "a name is"),
    (GOOD + "[endpoint healthz]", "/healthz"),
    (GOOD + "[endpoint b]\nsender = lobsite\npath = /webhooks//pages/", "the same sender"),
    (GOOD + "[defaults]\nhook = cat\npath = /a", "its own"),
    (GOOD + "[sender mine]\nsignature_headr = X", "did you mean signature_header?"),
    (with_server("state_dir = ~/state"), "not expanded"),
    (with_server("redis = redis://a\nredis_env = B"), "not both"),
    (with_server("redis = redis://a\nredis_ca_file = receiver.conf"), "rediss://"),
    (with_server("admin_listen = 127.0.0.1:8080"), "must differ"),
    (with_server("admin_listen = 127.0.0.1:9\nadmin_token_env = SHORT"), "too short"),
    (with_server("upload_memory = 1M"), "max_body of endpoint pages"),
    (with_server("trusted_proxies = proxy.test"), "proxy.test"),
    # Secrets in the wrong place, which the message must not repeat.
    (GOOD + f"{SECRET}==", "NAME = value"),
    (GOOD + f"secret_env = whsec_{SECRET}", "not its value"),
    (GOOD + f"secret_file = {SECRET}", "not its content"),
    (GOOD + f"secert = {SECRET}", "did you mean secret?"),
    (GOOD + f'secret = "{SECRET}', "quote"),
    (with_server(f"redis = redis://user:{SECRET}"), "host"),
    (with_server(f"redis = http://:{SECRET}@host"), "redis://"),
], ids=lambda value: repr(value[-25:]))
def test_a_fault_names_its_cause(receiver, text, words):
    receiver.env["SHORT"] = "hunter2"
    assert words in check(receiver, text)


@pytest.mark.parametrize("hook, content, mode, words", [
    ("./absent", b"", 0o755, "absent: No such file"),
    ("./hook", b"#!/bin/sh\n", 0o644, "chmod +x"),
    ("./hook > log", b"#!/bin/sh\n", 0o644, "chmod +x"),
    ("hook", b"#!/bin/sh\n", 0o755, "write ./hook"),
    ("./hook", b"echo\n", 0o755, "shebang"),
    ("./hook", b"\xef\xbb\xbf#!/bin/sh\n", 0o755, "byte order mark"),
    ("./hook", b"#!/usr/bin/env sh\r\n", 0o755, "CRLF"),
    ("./hook", b"#!/no/such/python\n", 0o755, "/no/such/python"),
    ("./hook", b"#!/usr/bin/env no-such-python\n", 0o755, "no-such-python"),
    ("./hook", b"#!/usr/bin/env -S no-such-python -u\n", 0o755, "no-such-python"),
    ("./hook", b"#!/usr/bin/env sh -e\n", 0o755, "env -S"),
    ("sh absent.sh", b"", 0o755, "absent.sh: No such file"),
    ("echo 'open", b"", 0o755, "not closed"),
])
def test_a_hook_that_cannot_start_is_explained(receiver, hook, content, mode, words):
    (receiver.folder / "hook").write_bytes(content)
    (receiver.folder / "hook").chmod(mode)
    assert words in receiver.configure(hook=hook).run("check", status=2).stderr


def test_a_hook_gets_its_environment_and_runs_beside_the_file(make_receiver):
    receiver = make_receiver(env={"PASSED": "on", "PRIVATE": "no"})
    receiver.script("my hook", "exec record")
    (receiver.folder / "hook.env").write_bytes(b'\xef\xbb\xbf# note\r\nexport A="x y"\r\n\r\nB=1\r\n')
    receiver.configure({"main": {"hook": '"./my hook"', "env_file": "hook.env",
                                 "env": ["B=#2", "PASSED", "PATH=.:/usr/bin:/bin"]}})
    receiver.start(cwd="/").deliver()
    env = receiver.hook.wait_for()[0].env
    assert [env.get(name) for name in ("A", "B", "PASSED", "PRIVATE")] == ["x y", "#2", "on", None]
    assert receiver.state_dir.is_dir()


def test_an_optional_endpoint_takes_whichever_secrets_are_there(receiver):
    receiver.configure(secret=None, optional="yes", secret_env="KEY", secret_file="key")
    receiver.env["KEY"] = ""
    assert "off until it has a secret" in receiver.run("check").stdout
    (receiver.folder / "key").write_bytes(b"\xef\xbb\xbf " + SECRET.encode() + b"\r\n\r\n")
    assert receiver.start().deliver(secret=SECRET).word == "accepted"
    (receiver.folder / "key").write_text("one\ntwo\n")
    assert "more than one line" in receiver.run("check", status=2).stderr


def test_a_sender_section_replaces_the_built_in_one(receiver):
    receiver.configure(sender="Lobsite", extra="[sender lobsite]\nsignature_header = X-Mine\n")
    signature = sign("legalstack-legacy", b"{}")["x-legalstack-signature"]
    assert receiver.start().post("/main", b"{}", {"X-Mine": signature}).word == "accepted"


def test_the_file_is_found_by_option_then_variable_then_folder(receiver):
    def used(*options, **env):
        result = subprocess.run([PROGRAM, "check", *options], env=receiver.env | env, text=True,
                                cwd=receiver.folder, capture_output=True, check=True)
        return result.stdout.split()[0].removeprefix(f"{receiver.folder}/")

    for name in ("option.conf", "variable.conf"):
        shutil.copy(receiver.config, receiver.folder / name)
    assert used() == "receiver.conf"
    assert used(WEBHOOK_RECEIVER_CONFIG="variable.conf") == "variable.conf"
    assert used("-c", "./option.conf", WEBHOOK_RECEIVER_CONFIG="variable.conf") == "option.conf"


@pytest.fixture
def shipped():
    """The shipped file and hook, on a free port."""
    with Receiver() as receiver:
        receiver.env = {"PATH": receiver.env["PATH"]}
        text = (ROOT / "receiver.conf").read_text()
        receiver.config.write_text(text.replace("127.0.0.1:8080", f"127.0.0.1:{receiver.port}"))
        shutil.copytree(ROOT / "deploy/hooks", receiver.folder / "deploy/hooks")
        yield receiver


def test_the_shipped_endpoints_are_off(shipped):
    assert shipped.run("check").stdout.count("off until it has a secret") == 4


def test_the_trial_does_what_it_says(shipped):
    with open(shipped.log_file, "ab") as log:
        shipped.process = subprocess.Popen([ROOT / "scripts/trial.sh", PROGRAM], cwd=shipped.folder,
                                           env=shipped.env, stdout=log, stderr=log)
    shipped.wait_for_log("serve.ready")
    assert not shipped.log_lines("warning")
    secrets = list((shipped.folder / "secrets").iterdir())
    assert len({path.read_text() for path in secrets}) == 4
    assert {path.stat().st_mode & 0o777 for path in secrets} == {0o600}

    command, = shipped.log_lines(f"{PROGRAM} send")
    subprocess.run(command.split(), cwd=shipped.folder, env=shipped.env, check=True)
    events = shipped.folder / "events.jsonl"
    assert shipped.log_lines(str(events))
    wait_until(lambda: events.exists() and "linkharbor" in events.read_text(), "the event to land")
    shipped.signal(signal.SIGINT)
    assert shipped.wait() == 0
