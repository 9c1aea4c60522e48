"""A sandboxed hook does its own work, and reaches nothing of the receiver's or of other hooks."""
import ctypes
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, SECRET, free_port, is_alive, wait_until, write_script
from harness.certificates import certificate
from harness.shipped import HOOKS
from harness.web import WebService

LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1)
needs_landlock = pytest.mark.skipif(LANDLOCK < 3, reason="this kernel has no Landlock of Linux 6.2")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")

# Runs each line of Python in the event, and writes down whether it worked.
PROBE = """
    import ctypes, json, os, socket, subprocess, sys

    def connect(path):
        socket.socket(socket.AF_UNIX).connect(path)

    def run(*command):
        subprocess.run(command, check=True)

    def trace(pid):
        if ctypes.CDLL(None).ptrace(0x4206, pid, 0, 0) < 0:  # seizes, and does not stop it
            raise PermissionError

    def probe(body):
        event, results = json.loads(body), {}
        for step in event["data"]["steps"]:
            try:
                exec(step)
                results[step] = "worked"
            except (PermissionError, subprocess.CalledProcessError):
                results[step] = "denied"
            except OSError as error:
                results[step] = "denied" if error.errno == 18 else repr(error)
        with open("results.new", "w") as file:
            json.dump(results, file)
        os.rename("results.new", "results")

    if "WEBHOOK_EVENT_ID" in os.environ:
        probe(sys.stdin.read())
    for line in sys.stdin:
        probe(json.loads(line)["body"])
        print(json.loads(line)["seq"], "ok", flush=True)
    """


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def probing(receiver, **settings):
    (receiver.folder / "box").mkdir(exist_ok=True)
    receiver.script("probe", PROBE, "/usr/bin/python3")
    return {"hook": "./probe", "sandbox": "box", "retry": "none"} | settings


def results(receiver):
    file = receiver.folder / "box/results"
    wait_until(lambda: file.exists() or receiver.log_lines("hook.dead"), "the probe")
    found = json.loads(file.read_text())
    file.unlink()
    return found


def check(receiver, worked=(), denied=(), id=None):
    receiver.deliver(id, data={"steps": [*worked, *denied]})
    expected = dict.fromkeys(worked, "worked") | dict.fromkeys(denied, "denied")
    assert results(receiver) == expected
    return expected


def reads(*paths):
    return [f"open('{path}', 'rb').close()" for path in paths]


@needs_landlock
@pytest.mark.parametrize("mode", ["exec", "worker"])
@pytest.mark.parametrize("readable", [None, "/"])
def test_it_reaches_no_file_of_the_receiver_or_of_others(receiver, mode, readable):
    top = receiver.folder
    hidden = [write(top / name, text) for name, text in {
        "secrets/other": SECRET, "secrets/other.old": SECRET, "mail.env": "A=b", "token": "t" * 32,
        "keys/forward": "whsec_" + "A" * 32, "other/lead": "Ann", "clients/b/lead": "Bob",
        "clients/b/receiver.conf": "[endpoint b]\nsender = lobsite\nsecret = bbbb\nhook = true\n"}.items()]
    receiver.configure(
        {"main": probing(receiver, hook_mode=mode, sandbox_read=readable, env_file="mail.env"),
         "other": {"hook": "true", "sandbox": "other", "secret": None, "secret_file": "secrets/other"},
         "crm": {"hook": None, "forward": f"http://127.0.0.1:{free_port()}/",
                 "forward_secret_file": "keys/forward"}},
        {"include": "clients/*/receiver.conf", "admin_token_file": "token",
         "admin_listen": f"127.0.0.1:{free_port()}"}).start()
    secret, state = hidden[0], receiver.state_dir
    check(receiver, worked=[
        "os.makedirs('a/b'); open('a/b/c', 'w').write('x'); os.rename('a/b/c', 'c'); os.link('c', 'a/d')",
        "open(os.environ['TMPDIR'] + '/t', 'w'); os.rename(os.environ['TMPDIR'] + '/t', 't')",
        "open('/dev/null', 'w').write('x')", *reads("/etc/passwd", "/dev/urandom"),
    ], denied=[
        *reads(*hidden, receiver.config, state / "control.key", state / "redis/password.conf"),
        *(f"os.listdir('{folder}')" for folder in (state, state / "tmp", top / "other", top / "clients/b")),
        *(f"open('{path}', 'a')" for path in (top / "new", top / "probe", top / "other/new", secret)),
        f"os.truncate('{secret}', 0)", f"os.open('{top}/probe', os.O_RDONLY | os.O_TRUNC)",
        f"os.unlink('{secret}')", f"os.rename('{secret}', 'moved')", f"os.link('{secret}', 'linked')",
        f"os.symlink('{secret}', 'pointer'); open('pointer')", f"os.rename('{top}/other', 'taken')",
        f"os.rename('c', '{secret}')", "os.mknod('device', 0o20600, os.makedev(1, 3))",
        *(f"run('{receiver.program}', '-c', '{receiver.config}', '{command}')"
          for command in ("status", "reload")),
    ])
    assert secret.read_text() == SECRET


@needs_landlock
@pytest.mark.parametrize("readable", [None, "/proc"])
def test_it_reaches_no_other_process(receiver, readable):
    neighbour = receiver.script("neighbour", "echo $$ > pid.new; mv pid.new pid; exec sleep 60")
    receiver.configure({"main": probing(receiver, sandbox_read=readable),
                        "other": {"hook": neighbour, "sandbox": "other"}}, {"stop_timeout": "0s"})
    (receiver.folder / "other").mkdir()
    receiver.start().deliver(endpoint="other")
    wait_until((receiver.folder / "other/pid").exists)
    other = int((receiver.folder / "other/pid").read_text())
    denied = []
    for pid in (receiver.pid, receiver.redis_pid, other):
        denied += reads(*(f"/proc/{pid}/{name}" for name in ("environ", "mem", "fd/0", "root/etc/passwd")))
        denied += [f"os.listdir('/proc/{pid}/cwd')", f"trace({pid})"]
        denied += [f"os.kill({pid}, 0)"] * (LANDLOCK >= 6)
    if LANDLOCK >= 9:
        denied += [f"connect('{path}')" for path in (receiver.redis_socket, receiver.state_dir / "control.sock")]
    check(receiver, ["child = subprocess.Popen(['sleep', '9']); child.kill(); child.wait()"], denied)
    receiver.kill()
    wait_until(lambda: not is_alive(other), "the hook to end with the receiver")


@needs_landlock
@needs_root
@pytest.mark.skipif(not shutil.which("unshare"), reason="it needs unshare")
def test_secrets_under_etc_stay_hidden_when_they_are_made_or_replaced(receiver):
    """The receiver sees a folder of the test's as its /etc."""
    etc = receiver.folder / "etc"
    for name in ("hosts", "top.secret", "hooks/secrets/a", "hooks/notes", "ssl/openssl.cnf", "top.new"):
        write(etc / name, SECRET)
    files = ["/etc/top.secret", "/etc/hooks/secrets/a", "/etc/later/secret", "/etc/ssl/later"]
    receiver.configure(**probing(receiver, secret_file=files, optional="yes"))
    mount = ["unshare", "--mount", "sh", "-c", f'mount --bind {etc} /etc && exec "$@"', "sh"]
    if subprocess.run([*mount, "true"], check=False).returncode:
        pytest.skip("mounts are not allowed here")
    receiver.start(prefix=mount)
    usual = reads("/etc/hosts", "/etc/hooks/notes", "/etc/ssl/openssl.cnf")
    check(receiver, usual, reads(*files[:2]))
    (etc / "top.new").rename(etc / "top.secret")
    write(etc / "later/secret", SECRET)
    write(etc / "ssl/later", SECRET)
    write(etc / "hosts.new", "").rename(etc / "hosts")
    check(receiver, usual, reads(*files))


@needs_landlock
def test_a_reload_hides_a_new_secret_from_a_worker(receiver):
    file = write(receiver.folder / "shared/key", SECRET)
    main = probing(receiver, hook_mode="worker", sandbox_read="shared")
    receiver.configure({"main": main}).start()
    check(receiver, worked=reads(file))
    receiver.configure({"main": main, "new": {"secret_file": file}}).run("reload")
    check(receiver, ["os.listdir('../shared')"], reads(file))


@needs_landlock
def test_a_link_in_the_sandbox_widens_nothing(receiver):
    private = write(receiver.folder / "private/file", "x")
    main = probing(receiver, sandbox_read="box/lib")
    (receiver.folder / "box/lib").mkdir()
    receiver.configure(**main).start()
    check(receiver, [f"os.rmdir('lib'); os.symlink('{private.parent}', 'lib')"])
    check(receiver, denied=reads(private))
    receiver.run("reload")
    check(receiver, denied=reads(private))


@needs_landlock
def test_events_run_uses_the_sandbox(receiver):
    lead = write(receiver.folder / "shared/other/lead", "Ann")
    receiver.configure({"main": probing(receiver, sandbox_read="shared"),
                        "other": {"sandbox": "shared/other"}}).start()
    expected = check(receiver, ["os.listdir(os.environ['TMPDIR'])"], reads(receiver.config, lead), "one")
    for options in ([], ["--hook", "./probe"]):
        receiver.run("events", "run", "main", "one", *options)
        assert results(receiver) == expected


@needs_landlock
@needs_root
def test_it_needs_no_privilege(receiver):
    receiver.configure(**probing(receiver))
    receiver.program = Path(shutil.copy(receiver.program, receiver.folder))
    for path in (receiver.folder, receiver.folder / "box"):
        shutil.chown(path, "nobody")
    receiver.start(user="nobody")
    check(receiver, ["os.makedirs(os.environ['TMPDIR'] + '/a/b'); os.chmod(os.environ['TMPDIR'] + '/a', 0)"],
          reads(receiver.config))
    wait_until(lambda: not os.listdir(receiver.state_dir / "tmp"), "TMPDIR to be removed")


@needs_landlock
def test_removing_tmpdir_follows_no_link(receiver):
    kept = write(receiver.folder / "kept/file", "x")
    receiver.configure(**probing(receiver)).start()
    check(receiver, [f"os.symlink('{kept.parent}', os.environ['TMPDIR'] + '/link')"])
    wait_until(lambda: not os.listdir(receiver.state_dir / "tmp"), "TMPDIR to be removed")
    assert kept.exists()


@needs_landlock
@pytest.mark.parametrize("hook", ["./copy.sh", "sh copy.sh", "./copy.sh >/dev/stderr", "'./copy.sh' | cat"])
def test_the_program_is_found_beside_the_configuration(receiver, hook):
    receiver.script("copy.sh", 'file=$(mktemp) && cat /dev/stdin > "$file" && mv "$file" body')
    receiver.configure(**probing(receiver, hook=hook)).start().deliver(body=b"{}")
    receiver.wait_for_log("hook.done")
    assert (receiver.folder / "box/body").read_text() == "{}"


@needs_landlock
@pytest.mark.parametrize("main, other, server, fault", [
    ({"sandbox": "."}, {}, {}, "contains"),
    ({"sandbox": "absent"}, {}, {}, "No such file"),
    ({"sandbox": "probe"}, {}, {}, "not a folder"),
    ({}, {"optional": "yes", "secret_file": "box/later"}, {}, "box/later"),
    ({}, {"env_file": "link/a.env"}, {}, "box/a.env"),
    ({}, {"env_file": "box/out/b.env"}, {}, "box/out"),
    ({}, {"hook": "box/tool"}, {}, "box/tool"),
    ({}, {"sandbox": "box/inner"}, {}, "sandbox of another endpoint"),
    ({}, {}, {"state_dir": "box/state"}, "state_dir"),
    ({"sandbox": "box/inner"}, {}, {"state_dir": "box"}, "state_dir"),
    ({"sandbox": "client/site"}, {}, {"include": "client/*.conf"}, "included file"),
    ({"sandbox_read": "receiver.conf"}, {}, {}, "hidden from hooks"),
    ({"sandbox_read": "elsewhere"}, {"sandbox": "elsewhere"}, {}, "sandbox of another endpoint"),
    ({"sandbox": "/"}, {}, {}, "the folder of a secret or a configuration"),
    ({"sandbox": None, "sandbox_read": "box"}, {}, {}, "needs a sandbox"),
])
def test_check_names_a_sandbox_that_would_not_hold(receiver, main, other, server, fault):
    top = receiver.folder
    for name in ("box/a.env", "box/inner/file", "elsewhere/b.env", "client/a.conf", "client/site/file"):
        write(top / name, "")
    write_script(top / "box/tool", "true")
    (top / "link").symlink_to("box")
    (top / "box/out").symlink_to("../elsewhere")
    receiver.configure({"main": probing(receiver, **main), "other": other}, server)
    result = receiver.run("check", status=None)
    assert result.returncode != 0
    assert any("[endpoint main] sandbox" in line and fault in line
               for line in result.stderr.split("\n")), result.stderr


def forbid_landlock():
    """A filter on system calls that answers as a kernel without Landlock does."""
    load, jump_if_equal, give = 0x20, 0x15, 0x06
    steps = [(load, 0, 0), (jump_if_equal, 1, 444), (give, 0, 0x50000 | 38), (give, 0, 0x7fff0000)]
    code = (ctypes.c_uint64 * 4)(*(kind | skip << 24 | value << 32 for kind, skip, value in steps))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, (ctypes.c_uint64 * 2)(4, ctypes.addressof(code))) == 0


@pytest.mark.parametrize("command", ["check", "serve"])
def test_without_landlock_the_setting_is_refused(receiver, command):
    result = receiver.configure(**probing(receiver)).run(command, status=None, preexec_fn=forbid_landlock)
    assert result.returncode != 0 and "sandbox: the kernel has no Landlock" in result.stderr


@needs_landlock
@pytest.mark.skipif(not shutil.which("curl"), reason="it needs curl")
def test_curl_looks_a_name_up_and_speaks_tls(receiver):
    settings = probing(receiver)
    authority = certificate(receiver.folder / "box", "service", "DNS:localhost")
    with WebService(authority) as service:
        url = f"https://localhost:{service.server_port}/"
        hook = f"getent hosts localhost && curl -fsS --noproxy localhost --cacert {authority} -d @- {url}"
        receiver.configure(**settings | {"hook": hook}).start().deliver(body=b"{}")
        receiver.wait_for_log("hook.done")
        assert service.requests[0][2] == b"{}"


@needs_landlock
@pytest.mark.parametrize("name, variable", [("append-jsonl", "EVENTS_FILE"), ("forms-to-csv", "CSV_FILE")])
def test_shipped_hooks_work(receiver, name, variable):
    receiver.configure(**probing(receiver, hook=HOOKS / name, input="form",
                                 env=[f"{variable}=out", "PATH=/usr/bin:/bin"])).start()
    receiver.run("send", "main")
    receiver.wait_for_log("hook.done")
    assert (receiver.folder / "box/out").stat().st_size


@needs_landlock
def test_the_shipped_mail_and_chat_hooks_work(make_receiver, mail_server):
    receiver = make_receiver(env={"PATH": "/usr/bin:/bin"})  # A Python elsewhere would need sandbox_read.
    smtp = mail_server.write_env_file(receiver.folder / "secrets/smtp.env")
    with WebService() as chat:
        receiver.configure({
            "mail": probing(receiver, hook=HOOKS / "forms-to-email", input="form", env_file=smtp,
                            env="MAIL_TO=office@acme.example", sandbox_read=mail_server.env["SSL_CERT_FILE"]),
            "chat": probing(receiver, hook=HOOKS / "forms-to-chat", input="form",
                            env=[f"CHAT_URL={chat.url}", "CHAT_SERVICE=slack"])}).start()
        for name in receiver.endpoints:
            receiver.run("send", name)
        assert "Test visitor" in mail_server.wait_for_mails()[0].text
        assert b"Test visitor" in chat.wait_for()[0].body


@needs_landlock
@pytest.mark.parametrize("is_link", [False, True])
def test_of_the_files_beside_the_program_it_reads_only_forms_py(receiver, is_link):
    settings = probing(receiver, hook="hooks/probe")
    other = write(receiver.folder / "hooks/other.py", "")
    module = other.with_name("forms.py")
    module.symlink_to(other) if is_link else module.touch()
    shutil.copy(receiver.folder / "probe", other.parent)
    expected = {f"open('{module}')": "denied" if is_link else "worked",
                f"open('{module}', 'a')": "denied", f"open('{other}')": "denied"}
    receiver.configure(**settings).start().deliver(data={"steps": list(expected)})
    assert results(receiver) == expected


@needs_landlock
@pytest.mark.parametrize("env, home", [(None, "os.environ['TMPDIR']"), ("HOME=.", "'.'")])
def test_it_has_a_home_that_it_may_write(receiver, env, home):
    steps = [f"assert os.environ['HOME'] == {home}", "open(os.path.expanduser('~/.cache'), 'w')"]
    receiver.configure(**probing(receiver, env=env)).start().deliver(data={"steps": steps})
    assert results(receiver) == dict.fromkeys(steps, "worked")


def calls_in(names):
    """The system calls that these words of a SystemCallFilter stand for."""
    calls = {name for name in names if name[0] != "@"}
    if groups := set(names) - calls:
        listing = subprocess.check_output(["systemd-analyze", "syscall-filter", *groups], text=True)
        calls |= calls_in(re.findall(r"^ +([@\w-]+)$", listing, re.M))
    return calls


@needs_landlock
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="it needs systemd-analyze")
def test_it_works_under_the_filter_of_the_systemd_unit(receiver):
    unit = (ROOT / "deploy/systemd/webhook-receiver.service.in").read_text()
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    deny, allow = 0x50001, 0x7fff0000
    rules = ctypes.c_void_p(seccomp.seccomp_init(deny))
    for call in calls_in(" ".join(re.findall("^SystemCallFilter=(.*)", unit, re.M)).split()):
        seccomp.seccomp_rule_add(rules, allow, seccomp.seccomp_syscall_resolve_name(call.encode()), 0)
    receiver.configure(**probing(receiver)).start(preexec_fn=lambda: seccomp.seccomp_load(rules))
    assert "Seccomp:\t2" in Path(f"/proc/{receiver.pid}/status").read_text()
    check(receiver, ["open('own', 'w')"], reads(receiver.config))
