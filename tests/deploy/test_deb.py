"""The Debian package and its units."""
import shutil

import pytest

from examples import Examples
from harness import PROGRAM, ROOT, SECRET, wait_until, write_script
from machine import Machine, make_root
from nosy_hook import FOLDER, check_sandbox
from proxies import Caddy
from sandbox import CLIENT, run
from traffic import DOMAIN, Sender, Traffic, wait_for_events

pytestmark = pytest.mark.xdist_group("deb")
ETC = "/etc/webhook-receiver"
GIVE_SECRET = f"echo {SECRET} >{ETC}/secrets/linkharbor; systemctl reload webhook-receiver"


def make(*arguments):
    run("make", "-C", ROOT, f"BUILD={PROGRAM.parent.relative_to(ROOT)}", *arguments)


@pytest.fixture(scope="module")
def deb():
    make("deb")
    return max(PROGRAM.parent.glob("*.deb"), key=lambda path: path.stat().st_mtime)


@pytest.fixture(scope="module")
def clean_root(deb, tmp_path_factory):
    """It has what the package says that it depends on, and not the package."""
    root = make_root(tmp_path_factory.mktemp("debian") / "root", run("dpkg-deb", "-f", deb, "Depends"))
    shutil.copy(deb, root / "package.deb")
    yield root
    shutil.rmtree(root)


@pytest.fixture
def clean_machine(clean_root, network, tmp_path):
    run("cp", "-a", clean_root, tmp_path / "root")
    with Machine(tmp_path / "root") as machine:
        yield machine.ready()
    shutil.rmtree(tmp_path / "root")


@pytest.fixture
def machine(clean_machine):
    clean_machine("dpkg -i /package.deb")
    clean_machine(GIVE_SECRET)
    return clean_machine


def journal(machine):
    return machine("journalctl --output=cat -u webhook-receiver")


def set_hook(machine, text):
    write_script(machine.root / ETC[1:] / "hook", text)
    machine(f"sed -i 's|^hook .*|hook = ./hook|' {ETC}/receiver.conf; systemctl reload webhook-receiver")


def test_lintian_has_nothing_to_say(deb):
    assert run("lintian", "--fail-on", "error,warning", deb) == ""


def test_from_install_to_purge(machine):
    events = machine.root / "var/lib/webhook-receiver/events.jsonl"
    assert machine("systemctl is-enabled webhook-receiver.socket webhook-receiver").split() == [
        "enabled"] * 2
    assert [Sender().deliver("one").word for _ in range(2)] == ["accepted", "duplicate"]
    wait_for_events(["one"], events)
    assert "one" in machine("webhook-receiver events list")
    machine("webhook-receiver send linkharbor")

    assert machine("systemd-analyze verify --man=no webhook-receiver.service 2>&1") == ""
    machine("systemd-analyze security --threshold=20 webhook-receiver")

    machine(f"echo 'nonsense = 1' >>{ETC}/receiver.conf")
    machine("systemctl reload webhook-receiver", status=1)
    assert Sender().deliver().word == "accepted"

    machine("dpkg --purge webhook-receiver")
    with pytest.raises(ConnectionRefusedError):
        Sender().deliver()
    assert events.exists() and not (machine.root / ETC[1:] / "receiver.conf").exists()


def test_no_delivery_fails_during_an_upgrade(machine, network, tmp_path):
    set_hook(machine, "true")
    file = machine.root / "usr/share/webhook-receiver/caddy/Caddyfile-2.6"
    (tmp_path / "caddy").mkdir()
    caddy = network(Caddy("/usr/bin/caddy", {"/etc/caddy/Caddyfile": shutil.copy(file, tmp_path)},
                          {"WEBHOOK_DOMAIN": DOMAIN}, tmp_path / "caddy")).ready()
    with Traffic(caddy.authority, pause=0.02) as traffic:
        for command in ["dpkg -i /package.deb"] + ["systemctl restart webhook-receiver"] * 3:
            machine(command)
            traffic.wait_for_more()
    assert journal(machine).count("serve.ready") == 5
    assert f"client={CLIENT}" in journal(machine)
    assert machine("webhook-receiver events list --json").count("\n") == len(traffic.ids)


def test_a_confined_hook_finishes_before_a_stop_and_a_crash_heals(machine):
    set_hook(machine, """
        trap 'echo signalled' TERM
        echo "begun by $(id -un)"
        touch /var/tmp/shared /var/lib/webhook-receiver/own; touch /srv/open || echo confined
        until [ -e /var/lib/webhook-receiver/go ]; do sleep 0.05; done
        """)
    machine("chmod 777 /srv")
    assert Sender().deliver("one").word == "accepted"
    wait_until(lambda: "confined" in journal(machine), "the hook")
    assert "begun by webhook-receiver" in journal(machine)
    machine("test -e /var/lib/webhook-receiver/own; test ! -e /var/tmp/shared")

    machine("systemctl stop --no-block webhook-receiver")
    wait_until(lambda: machine("systemctl show -P SubState webhook-receiver") == "stop-sigterm\n")
    machine("touch /var/lib/webhook-receiver/go; systemctl stop webhook-receiver")
    assert machine("systemctl show -P Result webhook-receiver") == "success\n"

    assert Sender().deliver("one").word == "duplicate"  # the socket starts it again
    assert "one" in machine("webhook-receiver events list --state done")
    assert journal(machine).count("begun") == 1 and "signalled" not in journal(machine)

    machine("systemctl kill --signal=KILL --kill-whom=main webhook-receiver")
    wait_until(lambda: journal(machine).count("serve.ready") == 3, "a restart")
    assert Sender().deliver("one").word == "duplicate"


def test_a_sandbox_holds_under_the_unit(machine):
    machine(f"install -d -o webhook-receiver {FOLDER}")
    check_sandbox(machine.root / ETC[1:], lambda: machine("systemctl reload webhook-receiver"),
                  lambda: journal(machine))


def test_the_example_hooks_work_as_printed(machine, network):
    examples = Examples(network, machine.root / ETC[1:], machine.root / "srv/www", prefix="/usr")
    (edits := machine.root / "etc/systemd/system/webhook-receiver.service.d").mkdir()
    (edits / "override.conf").write_text("[Service]\nReadWritePaths=/srv/www\n")
    machine("install -d -m 2775 -o webhook-receiver -g www-data /srv/www")
    machine("systemctl daemon-reload; systemctl restart webhook-receiver")
    examples.check(machine.root / "var/lib/webhook-receiver")


def test_make_install_serves_under_systemd_and_moves_to_a_unix_socket(clean_machine):
    machine = clean_machine
    make("install", f"DESTDIR={machine.root}")
    machine("systemd-sysusers && systemd-tmpfiles --create webhook-receiver.conf")
    machine("systemctl enable --now webhook-receiver.socket webhook-receiver.service")
    machine(GIVE_SECRET)
    assert Sender().deliver("one").word == "accepted"
    wait_for_events(["one"], machine.root / "var/lib/webhook-receiver/events.jsonl")

    path = "/run/webhook-receiver/http"
    (edits := machine.root / "etc/systemd/system/webhook-receiver.socket.d").mkdir()
    (edits / "override.conf").write_text(f"[Socket]\nListenStream=\nListenStream={path}\n")
    machine(f"sed -i 's|^listen .*|listen = unix:{path}|' {ETC}/receiver.conf")
    machine("systemctl daemon-reload; systemctl restart webhook-receiver.socket")
    assert "accepted" in machine("webhook-receiver send linkharbor")
