"""With `include`, a client is a folder."""
import os
import pwd
import shutil

import pytest

from harness import SECRET, event_body, sign, wait_until

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def main_file(receiver, rest=""):
    receiver.config.write_text(f"[server]\nlisten = 127.0.0.1:{receiver.port}\n"
                               f"include = clients/*/receiver.conf\n{rest}")
    return receiver


def client(receiver, name, rest="", secret=SECRET):
    folder = receiver.folder / "clients" / name
    folder.mkdir(parents=True)
    (folder / "secret").write_text(secret)
    (folder / "receiver.conf").write_text(f"[endpoint {name}]\nsecret_file = secret\n{rest}")
    return folder


def post(receiver, name):
    body = event_body("linkharbor", name)
    return receiver.post(f"/{name}", body, sign("linkharbor", body)).status


DEFAULTS = "[defaults]\nsender = linkharbor\nhook = true\n"


def test_each_file_has_its_own_defaults_paths_and_folder(receiver):
    receiver.script("shared", 'echo "shared $WHO" > result')
    main_file(receiver, "[defaults]\nsender = linkharbor\nhook = ./shared\nenv = WHO=main\n")
    a = client(receiver, "a", "[defaults]\nenv = WHO=a\n")
    b = client(receiver, "b")
    c = client(receiver, "c", "hook = ./own\n")
    receiver.script("clients/c/own", 'echo "own $WHO" > result')
    receiver.start()
    assert [post(receiver, name) for name in "abc"] == [200] * 3
    wait_until(lambda: len(receiver.events("--state", "done")) == 3)
    assert [(folder / "result").read_text() for folder in (a, b, c)] == ["shared a\n", "shared main\n", "own main\n"]


def test_a_reload_finds_folders_that_come_and_go(receiver):
    main_file(receiver, DEFAULTS)
    assert "include: clients/*/receiver.conf matches no file" in receiver.run("check").stdout
    receiver.start()
    folder = client(receiver, "a")
    assert "endpoint a was added" in receiver.run("reload").stdout
    assert post(receiver, "a") == 200
    shutil.rmtree(folder)
    assert "endpoint a was removed" in receiver.run("reload").stdout
    assert post(receiver, "a") == 404
    receiver.run("status")


def test_a_fault_names_its_file_and_line(receiver):
    main_file(receiver, DEFAULTS + "retry = often\n")
    a = client(receiver, "a", "timout = 1s\n[server]\n[sender github]\nsignature_header = X-Sig\n")
    b = client(receiver, "b", "[endpoint A]\n[defaults]\norder = any\n[defaults]\n")
    (receiver.folder / "clients/c/receiver.conf").mkdir(parents=True)
    faults = receiver.run("check", status=2).stderr.splitlines()
    expected = [
        f"{receiver.config}:3: [server] include: cannot read {receiver.folder}/clients/c/receiver.conf",
        f"{receiver.config}:7: [defaults] retry:",
        f"{a}/receiver.conf:3: [endpoint a] timout: unknown setting",
        f"{a}/receiver.conf:4: [server] belongs in the main file",
        f"{a}/receiver.conf:5: [sender github] would replace a built-in sender",
        f"{b}/receiver.conf:3: [endpoint a] is repeated; the first is on line 1 of {a}/receiver.conf",
        f"{b}/receiver.conf:5: [defaults] order:",
        f"{b}/receiver.conf:6: [defaults] is repeated",
    ]
    assert [fault[:len(start)] for fault, start in zip(faults, expected)] == expected
    assert len(faults) == len(expected)


def test_a_file_is_read_once_and_the_folders_name_is_no_pattern(receiver):
    receiver.folder, whole = receiver.folder / "site [old]", receiver.folder
    try:
        client(receiver, "a")
        receiver.config = receiver.folder / "receiver.conf"
        main_file(receiver, "include = *.conf\ninclude = clients/a/../a/receiver.conf\n" + DEFAULTS)
        assert receiver.run("check").stdout.splitlines()[1:] == ["  a: linkharbor on /a, 1 secret"]
    finally:
        receiver.folder = whole


def test_with_many_endpoints_check_names_only_those_that_need_attention(receiver):
    main_file(receiver, DEFAULTS + "optional = yes\n")
    for i in range(30):
        client(receiver, f"c{i}", "".join(f"[endpoint c{i}-{j}]\nfrom = c{i}\n" for j in range(4)),
               secret="" if i == 7 else "whsec_" + "a" * 64)
    out = receiver.run("check").stdout
    assert "150 endpoints, of which 145 are on" in out and "c7: linkharbor on /c7, off" in out
    assert out.count("\n") < 20
    assert receiver.run("check", "--all").stdout.count("\n") > 150


@as_root
@pytest.mark.parametrize("hidden, named", [("secret", "secret_file"), ("hook", "hook"),
                                           ("receiver.conf", "include"), (".", "include")])
def test_root_is_told_what_the_services_user_cannot_read(receiver, hidden, named):
    main_file(receiver, DEFAULTS)
    folder = client(receiver, "a", "hook = ./hook\noptional = yes\n")
    receiver.script("clients/a/hook", "true")
    receiver.folder.chmod(0o755)
    receiver.state_dir.mkdir()
    os.chown(receiver.state_dir, pwd.getpwnam("nobody").pw_uid, -1)
    receiver.run("check")
    (folder / hidden).chmod(0o700)
    faults = receiver.run("check", status=2).stderr
    assert f"] {named}: " in faults and "user nobody cannot" in faults
