"""make install, uninstall and dist, from a clone of the last commit."""
import os
import re
import shutil
import subprocess
import tarfile

import pytest

from harness import ROOT, SECRET, wait_until
from sandbox import is_listening, run
from traffic import Sender, wait_for_events

pytestmark = pytest.mark.xdist_group("install")


def make(clone, *arguments):
    return run("make", "-j2", "-C", clone, "BUILD=build", "CFLAGS=-O0", "HARDENING=", *arguments)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    run("git", "clone", f"file://{ROOT}", clone)
    return clone


@pytest.fixture(scope="module")
def prefix(clone, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    make(clone, "install", f"PREFIX={prefix}")
    return prefix


@pytest.fixture(scope="module")
def commands(prefix):
    """Each command's help."""
    program = prefix / "bin/webhook-receiver"
    listing = run(program, "--help").split("Commands:\n")[1].split("\n\n")[0]
    names = [line.strip().split("  ")[0] for line in listing.split("\n")]
    assert {"serve", "events list"} < set(names)
    return {name: run(program, *name.split(), "--help") for name in names}


def options(help):
    return set(re.findall(r"^ +(?:-., )?(--[\w-]+)", help, re.M))


def man(prefix, page):
    """The page as a reader sees it, with each run of white space made one space."""
    shown = subprocess.run(["man", "--warnings", "--no-hyphenation", "-M", prefix / "share/man", page],
                           capture_output=True, text=True,
                           env=os.environ | {"LC_ALL": "C.UTF-8", "MANWIDTH": "1000"})  # no broken lines
    assert (shown.returncode, shown.stderr) == (0, "")
    return " ".join(shown.stdout.split())


def test_it_runs_the_main_job_without_the_clone(prefix, clone, network, tmp_path):
    config = (prefix / "share/webhook-receiver/receiver.conf").read_text()
    (tmp_path / "receiver.conf").write_text(config.replace("/var/lib/webhook-receiver", str(tmp_path)))
    (tmp_path / "secrets").mkdir()
    (tmp_path / "secrets/linkharbor").write_text(SECRET)
    shutil.move(clone, tmp_path / "away")
    with subprocess.Popen([prefix / "bin/webhook-receiver", "serve"], cwd=tmp_path) as server:
        try:
            wait_until(lambda: is_listening("127.0.0.1", 8080), "the receiver")
            assert [Sender().deliver("one").word for _ in range(2)] == ["accepted", "duplicate"]
            wait_for_events(["one"], tmp_path / "events.jsonl")
        finally:
            server.terminate()
            shutil.move(tmp_path / "away", clone)
    assert server.returncode == 0


def test_destdir_only_stages_and_uninstall_leaves_no_file(clone, tmp_path):
    where = [f"DESTDIR={tmp_path}/with space", "PREFIX=/opt/hooks"]
    make(clone, "install", *where)
    staged = tmp_path / "with space/opt/hooks"
    unit = (staged / "lib/systemd/system/webhook-receiver.service").read_text()
    assert "ExecStart=/opt/hooks/bin/webhook-receiver serve\n" in unit
    run("grep", "-rlIE", f"@[A-Z]+@|{tmp_path}", staged, status=1)
    make(clone, "uninstall", *where)
    assert run("find", tmp_path, "!", "-type", "d") == ""


def test_dist_holds_every_file_of_the_commit(clone, prefix):
    make(clone, "dist")
    release = "-".join(run(prefix / "bin/webhook-receiver", "--version").split()[:2])
    with tarfile.open(clone / f"build/{release}.tar.gz") as archive:
        packed = {member.name for member in archive if not member.isdir()}
    assert packed == {f"{release}/{name}" for name in run("git", "ls-files", cwd=clone).splitlines()}


def test_the_man_page_has_each_line_of_the_help(prefix, commands):
    page = man(prefix, "webhook-receiver")
    for help in commands.values():
        usage, *lines = help.splitlines()
        assert usage.removeprefix("Usage: webhook-receiver").removesuffix("[options]") in page
        for line in lines:
            if not re.search(r"^Options:|--config|--help", line):
                assert " ".join(line.split()) in page


def test_the_man_page_has_each_setting_of_the_manual(prefix, clone):
    rows = re.findall(r"^\| *`(\w+)`", (clone / "docs/configuration.md").read_text(), re.M)
    assert "trusted_proxies" in rows
    assert set(rows) <= set(re.findall(r"\w+", man(prefix, "receiver.conf")))


def complete(prefix, line):
    return set(run("bash", "-c", """
        . "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _webhook_receiver "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
        """, prefix / "share/bash-completion/completions/webhook-receiver",
        prefix / "bin/webhook-receiver", *line.split(" ")).split())


def test_completion_offers_each_command_and_option(prefix, commands):
    assert complete(prefix, "") == {name.split()[0] for name in commands}
    assert complete(prefix, "events l") == {"list"}
    for name, help in commands.items():
        assert complete(prefix, f"{name} --") == options(help)


def test_completion_offers_endpoints_and_choices(prefix):
    config = prefix / "share/webhook-receiver/receiver.conf"
    assert complete(prefix, f"-c {config} send li") == {"linkharbor"}
    assert complete(prefix, f"events list -c {config} --endpoint lo") == {"lobsite"}
    assert complete(prefix, "serve --role ") == {"all", "intake", "hooks"}
    assert complete(prefix, "events replay --state d") == {"done", "dead"}
    assert complete(prefix, "send --type ") == set()


@pytest.mark.parametrize("name", ["docker/receiver.conf", "compose/config/receiver.conf",
                                  "compose/config/scaled.conf", "systemd/receiver.conf.in"])
def test_every_shipped_configuration_has_the_same_endpoints(name):
    def endpoints(file):
        return re.findall(r"^(?:\[endpoint|path|sender) .*", file.read_text(), re.M)

    assert endpoints(ROOT / "deploy" / name) == endpoints(ROOT / "receiver.conf") != []
