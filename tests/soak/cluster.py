"""What the faults act on: one receiver with its private Redis, or several with a shared one."""
import json
import re
from contextlib import ExitStack
from pathlib import Path

from harness import Receiver, RedisClient, RedisError, RedisServer, wait_until
from harness.disks import SmallDisk
from load import ENDPOINTS

HOOKS = Path(__file__).resolve().parent
DISK_MEGABYTES = 1024


class Cluster(ExitStack):
    def __init__(self, receivers, with_disks):
        super().__init__()
        self.count, self.with_disks = receivers, with_disks
        self.shared, self.receivers, self.disks = None, [], []
        self.lives, self.killed_lives = 0, set()

    def set_up(self):
        server = {"log_level": "warn"}
        if self.count > 1:
            self.shared = self.enter_context(RedisServer("dir data"))
            self._add_disk(self.shared.folder / "data")
            server["redis"] = self.shared.start().url
        endpoints = {name: settings | {"hook": HOOKS / f"{settings['hook_mode']}-hook",
                                       "env": ["SOAK_LIFE", "SOAK_RUNS"], "tolerance": "1h",
                                       "history_size": "1M", "rejected_size": "1M"}
                     for name, settings in ENDPOINTS.items()}
        for _ in range(self.count):
            self.receivers.append(receiver := self.enter_context(Receiver(endpoints, server)))
            self._add_disk(receiver.state_dir)
        self.runs_file = self.receivers[0].folder / "runs"
        self.runs_file.touch()
        for receiver in self.receivers:
            self.start(receiver)

    def _add_disk(self, folder):
        folder.mkdir(mode=0o700)
        if self.with_disks:
            self.disks.append(disk := SmallDisk(folder, DISK_MEGABYTES))
            self.callback(disk.close)

    def start(self, receiver):
        self.lives += 1
        receiver.env |= {"SOAK_LIFE": str(self.lives), "SOAK_RUNS": str(self.runs_file)}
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

    def redis_pid(self):
        """Waits until Redis runs, though it may still be loading."""
        def find():
            self.revive_redis()
            try:
                return int(re.search(rb"process_id:(\d+)", self.redis("INFO", "server"))[1])
            except (OSError, RedisError):
                return None

        return wait_until(find, "Redis to run")

    def revive_redis(self):
        """As its service manager would. A private Redis is the receiver's business."""
        if self.shared and self.shared.process.poll() is not None:
            self.shared.start()

    def wait_until_idle(self):
        def is_idle():
            self.revive_redis()
            if any(any(each.state_dir.glob("spool/*.seg")) for each in self.receivers):
                return False
            status = self.receivers[0].run("status", "--json", status=None)
            rows = [json.loads(line) for line in status.stdout.splitlines()]
            return rows and not any(row.get(state, 1) for row in rows
                                    for state in ("pending", "running", "retrying"))

        wait_until(is_idle, "the hooks to finish", timeout=120)
