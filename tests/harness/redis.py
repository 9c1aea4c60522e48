"""A real Redis, and a client that is just enough to look into one."""
import os
import shutil
import signal
import socket
import subprocess

from .processes import PATIENCE, end_processes_in, free_port, short_folder, wait_until

REDIS_SERVER = os.environ.get("REDIS_SERVER", "redis-server")
CLUSTER_BUS_ABOVE = 10000


class RedisError(Exception):
    pass


class RedisClient:
    """client("GET", "key"). Texts come back as bytes, and a status as str."""

    def __init__(self, where, password=None):
        """where is a loopback port or the path of a socket."""
        is_port = isinstance(where, int)
        self.socket = socket.socket(socket.AF_INET if is_port else socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.replies = self.socket.makefile("rb")
        try:
            self.socket.connect(("127.0.0.1", where) if is_port else str(where))
            if password:
                self("AUTH", password)
        except BaseException:
            self.close()
            raise

    def __call__(self, *words):
        words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
        self.socket.sendall(b"*%d\r\n" % len(words)
                            + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words))
        return self._read()

    def _read(self):
        line = self.replies.readline()
        if not line:
            raise ConnectionError("Redis closed the connection")
        kind, rest = line[:1], line[1:-2].decode()
        if kind == b"-":
            raise RedisError(rest)
        if kind == b"+":
            return rest
        number = int(rest)
        if kind == b":":
            return number
        if number < 0:
            return None
        if kind == b"$":
            return self.replies.read(number + 2)[:-2]
        return [self._read() for _ in range(number)]

    def info(self, section="default"):
        lines = self("INFO", section).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def close(self):
        self.replies.close()
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class RedisServer:
    """A durable Redis on a loopback port and a unix socket. `lines` end its configuration."""

    def __init__(self, *lines, password=None, sentinel=False):
        self.folder = short_folder()
        self.port = free_port(CLUSTER_BUS_ABOVE if "cluster-enabled yes" in lines else 0)
        self.socket = self.folder / "redis.sock"
        self.password = password
        self.sentinel = sentinel
        self.url = f"redis://127.0.0.1:{self.port}"
        self.process = None
        settings = [f"port {self.port}", "bind 127.0.0.1", f"dir {self.folder}", "logfile redis.log"]
        if not sentinel:
            settings += [f"unixsocket {self.socket}", 'save ""', "appendonly yes",
                         "appendfsync always"]
        if password:
            settings.append(f'requirepass "{password}"')
        (self.folder / "redis.conf").write_text("\n".join([*settings, *lines, ""]))

    def start(self):
        command = [REDIS_SERVER, self.folder / "redis.conf"] + ["--sentinel"] * self.sentinel
        self.process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL)
        wait_until(self._answers, "Redis to answer")
        return self

    def _answers(self):
        assert self.process.poll() is None, "Redis ended:\n" + self.log
        try:
            return self("PING")
        except (OSError, RedisError):
            return False

    @property
    def log(self):
        return "".join(path.read_text() for path in self.folder.glob("redis.log"))

    def client(self):
        return RedisClient(self.port, self.password)

    def __call__(self, *words):
        with self.client() as client:
            return client(*words)

    def signal(self, number):
        self.process.send_signal(number)

    def stop(self):
        self.signal(signal.SIGTERM)
        self.process.wait(PATIENCE)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait(PATIENCE)

    def close(self):
        if self.process:
            self.kill()
        end_processes_in(self.folder)
        shutil.rmtree(self.folder)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
