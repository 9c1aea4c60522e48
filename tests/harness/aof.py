"""The private Redis's append-only files, and bytes that look like their commands."""
import os
import re
import signal

from .processes import is_alive, wait_until


def command(*words):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in words)


def only_file(receiver, pattern):
    [path] = receiver.state_dir.glob(f"redis/appendonlydir/{pattern}")
    return path


def length_before(content, text):
    """The span of the digits that give the length of the value in which text stands."""
    at = content.index(text)
    return next(line.span(1) for line in re.finditer(rb"\r\n\$(\d+)(?=\r\n)", content)
                if line.end() < at < line.end() + 2 + int(line[1]))


def kill_redis(receiver):
    pid = receiver.redis_pid
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(pid))


def rewrite(receiver):
    """Returns once the files that were there have been replaced."""
    before = set(receiver.state_dir.glob("redis/appendonlydir/*.aof"))
    receiver.redis("BGREWRITEAOF")
    wait_until(lambda: b"aof_rewrite_in_progress:0" in receiver.redis("INFO", "persistence")
               and not any(path.exists() for path in before), "the rewrite")


def damage_notes(receiver):
    path = receiver.state_dir / "damage"
    return [line.split("\t")[2] for line in path.read_text().split("\n") if line] if path.exists() else []
