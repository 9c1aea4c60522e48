"""docs/commands.md and the program's help name the same commands and options."""
import re

from harness import ROOT

COMMON = {"--config", "--help"}


def test_every_command_and_option_is_in_the_reference(receiver):
    overview = receiver.run("--help").stdout.split("Commands:\n")[1].split("\nOptions:")[0]
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", overview, re.M)
    assert "events list" in commands

    documented = {}
    for part in (ROOT / "docs/commands.md").read_text().split("\n### ")[1:]:
        options = set(re.findall(r"^\| `(?:-\w`, `)?(--[\w-]+)", part, re.M))
        documented |= dict.fromkeys(part.split("\n")[0].split(", "), options)

    def options_of(command):
        listed = receiver.run(*command.split(), "--help").stdout.split("\nOptions:\n")[1]
        return set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", listed, re.M)) - COMMON

    assert documented == {command: options_of(command) for command in commands}
