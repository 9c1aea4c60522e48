"""Has the released program write the files in format-1/ and configurations/.

    PYTHONPATH=tests python3 tests/system/released/make_fixtures.py

The files are committed, and stand for what users hold. When a test of them fails, mend the program.
Run this only to add a case.
"""
import json
import lzma
import os
import re
import signal
import subprocess
import tarfile
import time
from pathlib import Path

from harness import Receiver, RedisServer, is_alive, wait_until
from harness.outcomes import HOLD, release, wait_for_states
from harness.released import COMMIT, git, released_program
from scenario import ENDPOINTS, ERASED, FIXTURES, RENEWED, send, show

NOW = int(time.time())
SHIPPED = ["receiver.conf", "deploy/compose/config/receiver.conf",
           "deploy/compose/config/scaled.conf", "deploy/docker/receiver.conf",
           "deploy/systemd/receiver.conf.in"]
HOOK = f"""
echo "attempt $WEBHOOK_ATTEMPT of $WEBHOOK_EVENT_ID: \\"café\\""
case $WEBHOOK_EVENT_ID in running|unconfirmed-*) {HOLD} ;; esac
case $WEBHOOK_EVENT_ID in *dead*) exit 65 ;; retrying|due) exit 1 ;; esac
"""


def accept(receiver, endpoint, *ids):
    for id in ids:
        assert send(receiver, endpoint, id, NOW).outcome == (200, "accepted")


def fill_store(receiver):
    accept(receiver, "forms", "done", "deleted", "erased", "dead-large")
    wait_for_states(receiver, **{"dead-large": "dead"})
    receiver.run("events", "delete", "forms", "deleted")
    # Erasing rewrites the append-only file, so it holds both a snapshot and later commands.
    receiver.run("erase", "--search", ERASED, "--yes")

    assert send(receiver, "forms", "ignored", NOW).word == "ignored"
    accept(receiver, "forms", "dead", "done-large", "retrying")
    wait_until(lambda: show(receiver, "forms", "retrying")["attempts"] == 2)

    for endpoint in ("pages", "contact", "busy"):
        receiver.run("pause", endpoint)
    accept(receiver, "pages", "skipped", "newest")
    accept(receiver, "contact", "pending", "pending-large", "pending-binary")
    accept(receiver, "busy", "due", "running", "waiting")
    for endpoint in ("pages", "busy"):
        receiver.run("resume", endpoint)
    accept(receiver, "legacy", "unconfirmed-done", "unconfirmed-dead")
    wait_for_states(receiver, skipped="skipped", newest="done", due="retrying", running="running",
                    **{"unconfirmed-done": "running", "unconfirmed-dead": "running"})


def fill_rejections(receiver):
    for endpoint, id in [("forms", "late"), ("forms", "done"), ("contact", "late-large")]:
        assert send(receiver, endpoint, id, NOW, RENEWED).status == 401
    assert send(receiver, "forms", "forged", NOW, "guess").status == 401
    assert send(receiver, "forms", "stale", NOW + 16000 * 86400).status == 400
    wait_until(lambda: len(receiver.json("rejected", "list")) == 5)


def fill_spool_and_crash(receiver):
    """Redis hangs, so deliveries go to the spool and two hooks' results stay unconfirmed."""
    redis = receiver.redis_pid
    os.kill(redis, signal.SIGSTOP)
    release(receiver, "unconfirmed-done")
    release(receiver, "unconfirmed-dead")
    receiver.wait_for_log("hook.done", "unconfirmed-done")
    receiver.wait_for_log("hook.dead", "unconfirmed-dead")
    accept(receiver, "forms", "spooled", "done", "spooled-erased", "spooled-large", "spooled")
    assert send(receiver, "forms", "spooled-ignored", NOW).word == "ignored"
    accept(receiver, "contact", "spooled-binary")
    assert send(receiver, "contact", "pending", NOW, delivery_id="replayed").word == "accepted"
    receiver.kill()
    os.kill(redis, signal.SIGKILL)
    wait_until(lambda: not is_alive(redis))

    with RedisServer() as other:  # It keeps the erasure away from the private Redis's files.
        receiver.configure(ENDPOINTS, {"redis": other.start().url})
        receiver.run("erase", "--search", ERASED, "--yes")
    receiver.configure(ENDPOINTS)


def lasting_files(member):
    """Process ids, sockets and logs belong to the machine that made the fixtures."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if re.search(r"(\.pid|\.log|/hooks)$", member.name) else member


def write_stored_files(program):
    FIXTURES.mkdir(exist_ok=True)
    with Receiver(ENDPOINTS) as receiver:
        receiver.program = program
        receiver.hook.then(HOOK)
        fill_store(receiver.start())
        fill_rejections(receiver)
        fill_spool_and_crash(receiver)
        with tarfile.open(FIXTURES / "state.tar.xz", "w:xz") as archive:
            archive.add(receiver.state_dir, "state", filter=lasting_files)
        backup = receiver.run("backup", "-", text=False).stdout
        (FIXTURES / "backup.xz").write_bytes(lzma.compress(backup))
        report = {
            "signed_at": NOW,
            "events": [show(receiver, each["endpoint"], each["id"]) for each in receiver.events()],
            "rejections": [{name: value for name, value in each.items()
                            if name not in ("body", "explanation")}
                           for each in receiver.json("rejected", "show", "--limit=0")],
        }
        (FIXTURES / "report.json").write_text(json.dumps(report, indent=1) + "\n")


def configurations(program):
    """Yields a file name and a text for each."""
    def read(path):
        return git("show", f"{COMMIT}:{path}").decode()

    def senders(*arguments):
        return subprocess.check_output([program, "senders", *arguments], text=True)

    for path in SHIPPED:
        yield "shipped/" + re.sub(r"\.conf.*", "", path).replace("/", "-"), read(path)
    for path in git("ls-tree", "-r", "--name-only", COMMIT).decode().split():
        blocks = re.findall(r"```ini\n(.*?)```", read(path), re.S) if path.endswith(".md") else []
        for number, block in enumerate(blocks, 1):
            if not block.startswith("[Service]"):  # That one is systemd's.
                yield f"documented/{Path(path).stem.lower()}-{number}", block

    text = ""
    for table in read("docs/configuration.md").split("\n## "):
        if title := re.match(r"\[(server|endpoint)", table):
            text += "[server]\n" if title[1] == "server" else "\n[defaults]\n"
            text += "".join(f"{name} = {default}\n" for name, default
                            in re.findall(r"^\| `(\w+)` \| `(.*?)` \|", table, re.M))
    yield "documented/every-default", text

    advised = {"linear": "tolerance = 8h\n", "zoom": "tolerance = 90m\n"}
    for name in (json.loads(line)["name"] for line in senders("--json").splitlines()):
        copy = senders(name).replace(f"[sender {name}]", "[sender copy]")
        yield f"senders/{name}", copy + "".join(
            f"\n[endpoint {sender}]\nsender = {sender}\nsecret_file = secrets/{name}\n"
            f"hook = ./hook.sh\n{advised.get(name, '')}" for sender in (name, "copy"))


if __name__ == "__main__":
    write_stored_files(released_program())
    for name, text in configurations(released_program()):
        path = FIXTURES.parent / "configurations" / f"{name}.conf"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
