"""The receiver and its peers, each started afresh for one measurement."""
import array
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

from harness import SECRET, Receiver, RedisServer, free_port, short_folder, wait_until
from harness.processes import end_processes_in
from harness.released import released_program
from load import HERE, WORK

MARK = WORK / "mark"
EXEC = {"hook": MARK, "concurrency": 8}
WORKER = {"hook": f"{sys.executable} {HERE}/mark_worker.py", "hook_mode": "worker", "concurrency": 8}


def peak_mb(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def wait_for_marks(folder, count, timeout=600):
    """The times at which hooks started."""
    marks = folder / "marks"
    wait_until(lambda: marks.exists() and marks.stat().st_size >= 8 * count, "the hooks", timeout)
    times = array.array("d", marks.read_bytes())
    assert len(times) == count, f"{len(times)} hooks ran for {count} deliveries"
    return times


def stored(receiver, state="pending"):
    return sum(endpoint.get(state, 0) for endpoint in receiver.json("status"))


def slow_down_disk(receiver):
    preload = WORK / "slow_disk.so"
    receiver.preload_into_redis(preload)
    receiver.env["LD_PRELOAD"] = str(preload)


@contextmanager
def ours(paused=False, server=None, endpoints=None, released=False, slow_disk=False, **settings):
    """With the default settings: every event is fsynced, and every delivery logged."""
    endpoints = endpoints or {"main": {"path": "/hooks/main"} | EXEC | settings}
    with Receiver(endpoints, server) as receiver:
        if released:
            receiver.program = released_program(optimised=True)
        if slow_disk:
            slow_down_disk(receiver)
        receiver.start()
        if slow_disk:
            assert "slow_disk.so" in Path(f"/proc/{receiver.redis_pid}/maps").read_text()
        if paused:
            receiver.run("pause", "--all")
        yield receiver


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def peer(prepare):
    """prepare(folder, port) writes the peer's files, and returns its command."""
    folder, port = short_folder(), free_port()
    process = subprocess.Popen(prepare(folder, port), cwd=folder, stdin=subprocess.DEVNULL,
                               env={"PATH": os.environ["PATH"], "NODE_ENV": "production",
                                    "NODE_PATH": str(WORK / "node_modules")})
    try:
        wait_until(lambda: is_listening(port), "the peer to listen")
        yield SimpleNamespace(port=port, pid=process.pid, folder=folder)
    finally:
        end_processes_in(folder)
        process.wait()
        shutil.rmtree(folder)


def webhook(mode):
    """adnanh/webhook: "verify" runs nothing; "async" answers before its command, "sync" after."""
    rules = [{"match": {"type": "payload-hmac-sha256", "secret": SECRET,
                        "parameter": {"source": "header", "name": "X-LinkHarbor-Signature"}}}]
    if mode == "verify":
        rules.append({"match": {"type": "value", "value": "never",
                                "parameter": {"source": "header", "name": "Content-Type"}}})

    def prepare(folder, port):
        (folder / "hooks.json").write_text(json.dumps([{
            "id": "main", "execute-command": str(MARK), "command-working-directory": str(folder),
            "pass-arguments-to-command": [{"source": "raw-request-body"}],
            "include-command-output-in-response": mode == "sync", "trigger-rule": {"and": rules},
        }]))
        return ["webhook", "-hooks", "hooks.json", "-ip", "127.0.0.1", "-port", str(port)]

    return peer(prepare)


@contextmanager
def bullmq(target=None):
    """With a target, a second process posts each job there."""
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer()).start()

        def node(*more):
            return stack.enter_context(peer(
                lambda _, port: ["node", HERE / "bullmq.js", str(port), SECRET, redis.socket, *more]))

        server = node()
        if target:
            node(target)
        server.redis_pid = redis.process.pid
        yield server


def wait_for_arrivals(server, count, timeout=600):
    """When the last of that many requests reached an nginx that logs them, on the steady clock."""
    log, width = server.folder / "arrivals", len("1700000000.000\n")
    wait_until(lambda: log.stat().st_size >= width * count, "the forwarded events", timeout)
    times = log.read_text().split()
    assert len(times) == count, f"{len(times)} requests came for {count} deliveries"
    return max(map(float, times)) - time.time() + time.monotonic()


def nginx(upstream_port=None, logs=False):
    """It answers 200 itself, or is a proxy."""
    def prepare(folder, port):
        upstream, action = "", "return 200;"
        if upstream_port:
            upstream = f"upstream receiver {{ server 127.0.0.1:{upstream_port}; keepalive 64; }}"
            action = 'proxy_pass http://receiver; proxy_http_version 1.1; proxy_set_header Connection "";'
        temporary = "".join(f"{kind}_temp_path .;" for kind in
                            ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        log = "arrivals time buffer=64k flush=20ms" if logs else "off"
        (folder / "nginx.conf").write_text(f"""
            daemon off; worker_processes auto; pid nginx.pid; error_log stderr;
            events {{ worker_connections 4096; }}
            http {{
                log_format time '$msec'; access_log {log};
                keepalive_requests 100000000; {temporary} {upstream}
                server {{ listen 127.0.0.1:{port}; location / {{ {action} }} }}
            }}""")
        return ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"]

    return peer(prepare)


def bare_start_ms(folder):
    """From asking for a process until it runs."""
    time.sleep(0.01)  # the machine idles before each, as it does before a lone delivery
    os.chdir(folder)
    began = time.monotonic()
    os.waitpid(os.posix_spawn(MARK, [MARK], {}, file_actions=[
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]), 0)
    os.chdir(HERE)
    return (array.array("d", (folder / "marks").read_bytes())[-1] - began) * 1000
