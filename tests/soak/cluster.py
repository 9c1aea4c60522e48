"""What the faults act on: one receiver with its private Redis, or several with a shared one."""
import re
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from app import App
from endpoints import ENDPOINTS, FAILING, HEALTHY, MEMORY, SENDERS, SOURCE, SPOOL_SIZE
from harness import Receiver, RedisClient, RedisError, RedisServer, is_alive, wait_until
from harness.aof import damage_notes
from harness.disks import SmallDisk

HOOKS = Path(__file__).resolve().parent
DISK_MEGABYTES = 1024


def poll(condition, what, timeout=60):
    """Looks more often than wait_until, whose pauses would count as part of a fault."""
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"waited {timeout} s in vain for {what}"
        time.sleep(0.01)


def key_of(endpoint, name):
    return f"webhook-receiver:{{{endpoint}}}:{name}"


class Cluster(ExitStack):
    def __init__(self, receivers, with_disks, dedup_ttl):
        super().__init__()
        self.count, self.with_disks, self.dedup_ttl = receivers, with_disks, dedup_ttl
        self.shared, self.receivers, self.disks = None, [], []
        self.lives, self.killed_lives = 0, set()

    def set_up(self):
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="wr-soak-")))
        self.runs_file, self.mended_file = folder / "runs", folder / "mended"
        self.runs_file.touch()
        app = self.enter_context(App(self.runs_file))
        server = {"log_level": "warn", "spool_size": SPOOL_SIZE}
        if self.count > 1:
            self.shared = self.enter_context(RedisServer("dir data", f"maxmemory {MEMORY}"))
            self._add_disk(self.shared.folder / "data")
            server["redis"] = self.shared.start().url
        else:
            server["memory"] = MEMORY
        for _ in range(self.count):
            receiver = self.enter_context(Receiver(self._endpoints(app), server))
            self.receivers.append(receiver)
            self._add_disk(receiver.state_dir)
        for receiver in self.receivers:
            self.start(receiver)

    def _endpoints(self, app):
        endpoints = {}
        for name, own in ({SOURCE: {"sender": SENDERS[SOURCE]}} | ENDPOINTS).items():
            settings = {"history_size": "128K", "hook": None}
            if "from" in own:
                settings |= {"sender": None, "secret": None}
            else:
                settings |= {"dedup_ttl": self.dedup_ttl, "tolerance": self.dedup_ttl // 2,
                             "rejected_size": "1M"}
            if "hook_mode" in own:
                settings |= {"hook": HOOKS / f"{own['hook_mode']}-hook",
                             "env": ["SOAK_LIFE", f"SOAK_RUNS={self.runs_file}",
                                     f"SOAK_MENDED={self.mended_file}"]}
            elif name != SOURCE:
                settings |= {"forward": app.url, "forward_header_file": "life"}
            endpoints[name] = settings | own
        return endpoints

    def _add_disk(self, folder):
        folder.mkdir(mode=0o700)
        if self.with_disks:
            self.disks.append(disk := SmallDisk(folder, DISK_MEGABYTES))
            self.callback(disk.close)

    def start(self, receiver):
        self.lives += 1
        receiver.env["SOAK_LIFE"] = str(self.lives)
        (receiver.folder / "life").write_text(f"Soak-Life: {self.lives}\n")
        receiver.start(wait=False)

        def answers():
            assert receiver.running, f"serve exited {receiver.process.returncode}"
            try:
                return receiver.request("GET", "/healthz")
            except OSError:
                return False

        wait_until(answers, "the receiver to answer")

    def kill(self, receiver):
        assert receiver.running, f"serve exited {receiver.process.returncode}"
        self.killed_lives.add(receiver.env["SOAK_LIFE"])
        receiver.kill()

    def redis(self, *words):
        if not self.shared:
            return self.receivers[0].redis(*words)
        with RedisClient(self.shared.socket) as client:
            return client(*words)

    def try_redis(self, *words):
        """Returns None while Redis is away or refuses."""
        self.revive_redis()
        try:
            return self.redis(*words)
        except (OSError, RedisError):
            return None

    def redis_pid(self):
        """Waits until Redis runs, though it may still be loading."""
        info = wait_until(lambda: self.try_redis("INFO", "server"), "Redis to run")
        return int(re.search(rb"process_id:(\d+)", info)[1])

    def wait_for_redis(self):
        poll(lambda: self.try_redis("PING"), "Redis to answer")

    def revive_redis(self):
        """As its service manager would. A private Redis is the receiver's business."""
        if self.shared and not is_alive(self.shared.process.pid):
            self.shared.process.wait()  # Its other threads may still be ending.
            self.shared.start()

    def spooled_bytes(self, endpoint):
        total = 0
        for receiver in self.receivers:
            for file in receiver.state_dir.glob(f"spool/*.{endpoint}.seg"):
                with suppress(FileNotFoundError):
                    total += file.stat().st_size
        return total

    def is_idle(self, endpoints, states=("pending", "running", "retrying")):
        keys = [key_of(endpoint, state) for endpoint in endpoints for state in states]
        return not any(map(self.spooled_bytes, endpoints)) and self.try_redis("EXISTS", *keys) == 0

    def wait_until_idle(self):
        poll(lambda: self.is_idle(HEALTHY), "the healthy endpoints' hooks to finish")

    def is_full(self):
        """Whether the failing endpoint holds most of Redis, and nearly its whole share of a spool."""
        held = int(self.try_redis("HGET", "webhook-receiver:accounts", f"{FAILING} events") or 0)
        return held > MEMORY * 0.7 and self.spooled_bytes(FAILING) > SPOOL_SIZE * 0.85

    def mend(self):
        """Lets the failing endpoint's hook succeed, and replays its events until none is left."""
        def replay():
            for state in "dead", "retrying":
                if self.redis("EXISTS", key_of(FAILING, state)):
                    self.receivers[0].run("events", "replay", FAILING, "--state", state)
            return self.is_idle([FAILING], ("pending", "running", "retrying", "dead"))

        self.mended_file.touch()
        wait_until(replay, "the mended hook to finish", timeout=120)

    def damage_notes(self):
        return [note for receiver in self.receivers for note in damage_notes(receiver)]
