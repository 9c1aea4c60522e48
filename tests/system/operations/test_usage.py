"""The command line itself."""
import re
import subprocess

import pytest

from harness import PROGRAM


def test_version(receiver):
    assert re.fullmatch(r"webhook-receiver \d+\.\d+\.\d+\n", receiver.run("--version").stdout)


def test_every_command_has_help_that_needs_no_configuration(receiver):
    receiver.config.unlink()
    overview = receiver.run("--help").stdout
    commands = re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)?)  ", overview)
    assert {"serve", "check", "events list"} <= set(commands)
    assert re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)?)  +[A-Z]", overview) == commands
    for command in commands:
        text = receiver.run(*command.split(), "--help").stdout
        assert text.startswith(f"Usage: webhook-receiver {command} ") and "--config FILE" in text
        assert max(map(len, (overview + text).splitlines())) <= 100, command
    assert receiver.run("help", "serve").stdout == receiver.run("serve", "-h").stdout


def test_a_group_lists_its_commands(receiver):
    text = receiver.run("events", "--help").stdout
    assert "events replay" in text and "serve" not in text
    assert receiver.run("events", status=2).stderr == text


@pytest.mark.parametrize("arguments, words", [
    ("", "Usage:"),
    ("sevre", "did you mean serve?"),
    ("replay", "did you mean events replay?"),
    ("events lsit", "did you mean list?"),
    ("serve --rloe=hooks", "did you mean --role?"),
    ("serve -x", "no option -x"),
    ("serve --role", "--role needs a value"),
    ("events list --json=yes", "--json takes no value"),
    ("check extra", 'unexpected "extra"'),
    ("events show", "needs ENDPOINT"),
    ("send mian", "it has main"),
    ("check -c absent.conf", "absent.conf"),
    ("\x1b[2J", "\\x1b[2J"),
])
def test_wrong_usage_exits_2_and_says_why(receiver, arguments, words):
    result = receiver.run(*arguments.split(), status=2)
    assert words in result.stderr and result.stdout == ""


def test_dashes_pass_as_operands(receiver):
    assert 'unexpected "-"' in receiver.run("check", "-", status=2).stderr
    assert 'unexpected "--help"' in receiver.run("check", "--", "--help", status=2).stderr


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        result = subprocess.run([PROGRAM, "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "cannot write" in result.stderr
