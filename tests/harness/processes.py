"""Waiting, ports, folders, and the end of what a test started."""
import ctypes
import os
import random
import signal
import socket
import tempfile
import time
from pathlib import Path

PATIENCE = 30  # seconds; only a failing test waits this long
_port_claims = []


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return result


def free_port(also_above=0):
    """A port that stays ours while its server is down, as does the one so far above it.

    It lies below the range that the kernel hands out, and an abstract socket of its name keeps
    other test processes from choosing it.
    """
    while True:
        port = random.SystemRandom().randrange(12000, 32000 - also_above)
        if all(map(_claim_port, {port, port + also_above})):
            return port


def _claim_port(port):
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0webhook-receiver-test-port-{port}")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
    except OSError:
        claim.close()
        return False
    _port_claims.append(claim)
    return True


def short_folder():
    """A new folder, short enough for unix sockets below it."""
    return Path(tempfile.mkdtemp(prefix="wr-", dir="/tmp")).resolve()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except OSError:
        return False


def cpu_seconds(pid):
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def processes_in(folder):
    """The processes that work in a test's own folder: its hooks and its private Redis."""
    found = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            if pid != os.getpid() and Path(os.readlink(f"/proc/{pid}/cwd")).is_relative_to(folder):
                found.append(pid)
        except OSError:
            pass
    return found


def end_processes_in(folder):
    def none_left():
        left = processes_in(folder)
        for pid in left:
            try:
                os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
        return not left

    wait_until(none_left, f"the processes in {folder} to end")
