"""The built program, in a folder of its own."""
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import textwrap
import uuid
from collections import namedtuple
from functools import cached_property
from pathlib import Path

from .hooks import Recorder, write_script
from .processes import PATIENCE, end_processes_in, free_port, short_folder, wait_until
from .redis import RedisClient
from .signing import SECRET, event_body, sign

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"  # outside test data, which may be absent
PROGRAM = Path(os.environ.get("WEBHOOK_RECEIVER", ROOT / "build/webhook-receiver")).resolve()
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


class Reply(namedtuple("Reply", "status text headers")):
    @property
    def word(self):
        return re.match(r"\w*", self.text).group()

    @property
    def outcome(self):
        return self.status, self.word


def section(title, settings):
    """A value of None leaves the setting out, and a list repeats it."""
    lines = [f"{name} = {each}" for name, value in settings.items() if value is not None
             for each in (value if isinstance(value, list) else [value])]
    return "\n".join([f"[{title}]", *lines, "", ""])


class Receiver:
    """Unless configured otherwise, it has one LinkHarbor endpoint, `main`, that runs self.hook."""

    def __init__(self, endpoints=None, server=None, extra="", env=None, **main):
        self.program = PROGRAM  # a test may change it between starts
        self.folder = short_folder()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.config = self.folder / "receiver.conf"
        self.state_dir = self.folder / "state"
        self.log_file = self.folder / "serve.log"
        self.log_file.touch()
        self.redis_socket = self.state_dir / "redis/redis.sock"
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith("WEBHOOK_")} | (env or {})
        self.process = None
        self.configure(endpoints, server, extra, **main)

    @cached_property
    def hook(self):
        return Recorder(self.folder)

    def script(self, name, text, interpreter="/bin/sh"):
        return write_script(self.folder / name, text, interpreter)

    def configure(self, endpoints=None, server=None, extra="", **main):
        """Writes receiver.conf. Settings given by keyword are those of the endpoint `main`."""
        usual = {"sender": "linkharbor", "secret": SECRET, "hook": self.hook}
        self.endpoints = {name: usual | settings
                          for name, settings in (endpoints or {"main": main}).items()}
        text = section("server", {"listen": f"127.0.0.1:{self.port}"} | (server or {}))
        text += "".join(section(f"endpoint {name}", settings)
                        for name, settings in self.endpoints.items())
        self.config.write_text(text + textwrap.dedent(extra))
        return self

    # Running

    def start(self, *arguments, wait=True, prefix=(), **popen):
        """Starts `serve`, behind the command in prefix if there is one."""
        assert not self.running, "it is already running"
        ready = len(self.log_lines("serve.ready"))
        with open(self.log_file, "ab") as log:
            usual = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "env": self.env,
                     "cwd": self.folder, "start_new_session": True}
            self.process = subprocess.Popen(
                [*prefix, self.program, "serve", "-c", self.config, *arguments], **usual | popen)

        def is_ready():
            running = self.running
            if len(self.log_lines("serve.ready")) > ready:
                return True
            assert running, f"serve exited {self.process.returncode}:\n{self.log}"

        if wait:
            wait_until(is_ready, "serve.ready")
        return self

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def pid(self):
        return self.process.pid

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self, timeout=PATIENCE):
        return self.process.wait(timeout)

    def stop(self):
        self.signal(signal.SIGTERM)
        assert self.wait() == 0, f"serve exited {self.process.returncode}:\n{self.log}"

    def kill(self):
        self.signal(signal.SIGKILL)
        self.wait()

    def restart(self, *arguments):
        self.stop()
        return self.start(*arguments)

    def close(self):
        """Ends all that was started, and fails on a crash or a sanitizer's report."""
        try:
            if self.running:
                self.signal(signal.SIGCONT)
                self.signal(signal.SIGTERM)
                self.wait()
        finally:
            if self.running:
                self.kill()
            end_processes_in(self.folder)
            log = self.log
            shutil.rmtree(self.folder)
        assert not SANITIZER_REPORT.search(log), log[-20000:]
        crashes = (-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE)
        assert not self.process or self.process.returncode not in crashes, log[-20000:]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    # The log, over all its starts

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def log_lines(self, *texts):
        return [line for line in self.log.split("\n")[:-1] if all(text in line for text in texts)]

    def wait_for_log(self, *texts, count=1, timeout=PATIENCE):
        """Waits for count lines that each hold all the texts, and returns the last of them."""
        wait_until(lambda: len(self.log_lines(*texts)) >= count,
                   f"{count} log lines with {texts}", timeout)
        return self.log_lines(*texts)[count - 1]

    # Commands

    def run(self, *arguments, status=0, text=True, timeout=PATIENCE * 2, **run):
        """Runs a command on our configuration, and checks its exit status unless that is None."""
        usual = {"cwd": self.folder, "env": self.env}
        if "input" not in run:
            usual["stdin"] = subprocess.DEVNULL
        result = subprocess.run([self.program, "-c", self.config, *map(str, arguments)], text=text,
                                capture_output=True, timeout=timeout, **usual | run)
        errors = result.stderr if text else result.stderr.decode(errors="replace")
        assert not SANITIZER_REPORT.search(errors), errors
        assert status in (None, result.returncode), f"exit {result.returncode}: {errors}"
        return result

    def json(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments, "--json").stdout.split("\n")[:-1]]

    def events(self, *options):
        return self.json("events", "list", *options)

    # HTTP

    def request(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, reply.read().decode(errors="replace"), reply.headers)
        finally:
            connection.close()

    def post(self, path, body, headers):
        return self.request("POST", path, body, headers)

    def deliver(self, id=None, *, endpoint=None, type="form.submitted", data=None, body=None,
                headers=None, **signing):
        """Posts a signed event to that endpoint, or to the first. `signing` goes to sign()."""
        endpoint = endpoint or next(iter(self.endpoints))
        settings = self.endpoints[endpoint]
        if body is None:
            body = event_body(settings["sender"], id or str(uuid.uuid4()), type, data)
        if isinstance(settings.get("secret"), str):
            signing.setdefault("secret", settings["secret"])
        signed = sign(settings["sender"], body, **signing)
        return self.post(settings.get("path") or f"/{endpoint}", body, signed | (headers or {}))

    # The private Redis

    @property
    def redis_pid(self):
        return int((self.state_dir / "redis/redis.pid").read_text())

    def preload_into_redis(self, library):
        """The private Redis gets no variables of ours, so a script on the PATH gives it this one."""
        (self.folder / "bin").mkdir()
        self.script("bin/redis-server", f'LD_PRELOAD={library} exec {shutil.which("redis-server")} "$@"')
        self.env["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"

    def redis_client(self):
        guard = self.state_dir / "redis/password.conf"  # the released program has none
        return RedisClient(self.redis_socket, guard.exists() and guard.read_text().split()[1])

    def redis(self, *words):
        with self.redis_client() as client:
            return client(*words)
