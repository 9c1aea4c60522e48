"""Who may use the private Redis and the control socket, and how much memory that Redis gets."""
import socket
import subprocess
from pathlib import Path

import pytest

from harness import RedisClient, RedisError, is_alive, wait_until
from harness.aof import rewrite
from harness.released import released_program

MB = 1 << 20


def assert_guarded(receiver):
    with RedisClient(receiver.redis_socket) as stranger, pytest.raises(RedisError, match="NOAUTH"):
        stranger("KEYS", "*")


def test_the_socket_needs_a_password_that_only_state_dir_shows(receiver):
    receiver.start().deliver()
    assert_guarded(receiver)
    guard = receiver.state_dir / "redis/password.conf"
    password = guard.read_bytes().split()[1]
    assert guard.stat().st_mode & 0o077 == 0 and len(password) == 32
    shown = [Path(f"/proc/{pid}/{name}").read_bytes()
             for pid in (receiver.pid, receiver.redis_pid) for name in ("cmdline", "environ")]
    assert password not in b"".join(shown) + (receiver.log + repr(receiver.hook.wait_for())).encode()


def test_a_redis_that_the_released_program_left_running_is_replaced(receiver):
    program, receiver.program = receiver.program, released_program()
    receiver.start("--role", "intake").deliver("a")
    unguarded = receiver.redis_pid
    receiver.program = program
    receiver.run("reload")
    receiver.kill()

    assert receiver.start().hook.wait_for()[0].id == "a"
    assert not is_alive(unguarded)
    assert_guarded(receiver)
    wait_until(lambda: not list(receiver.state_dir.glob("redis/appendonlydir/*.rdb")),
               "the snapshot to be rewritten as commands")


def test_a_redis_whose_password_was_lost_is_replaced(receiver):
    receiver.start().deliver("a")
    receiver.kill()
    (receiver.state_dir / "redis/password.conf").unlink()
    assert receiver.start().deliver("a").word == "duplicate"
    assert_guarded(receiver)


def test_a_rewrite_holds_plain_commands(receiver):
    receiver.start().deliver("a")
    rewrite(receiver)
    [base] = receiver.state_dir.glob("redis/appendonlydir/*.base.*")
    assert base.read_bytes().startswith(b"*")


def call_control(receiver):
    caller = socket.socket(socket.AF_UNIX)
    caller.settimeout(30)
    caller.connect(str(receiver.state_dir / "control.sock"))
    return caller


@pytest.mark.parametrize("sent", [b"", b"0" * 32, b"x" * 60])
def test_the_control_socket_needs_its_key(receiver, sent):
    with call_control(receiver.start()) as caller:
        caller.sendall(sent)
        caller.shutdown(socket.SHUT_WR)
        assert caller.recv(1000).startswith(b"-the caller did not send")
    assert not receiver.log_lines("reload.")


def test_silent_callers_do_not_keep_reload_out(receiver):
    receiver.start()
    callers = [call_control(receiver) for _ in range(40)]
    assert receiver.run("reload").stdout.startswith("reloaded")
    for caller in callers:
        caller.close()


def with_memory_limit(limit):
    """A command's prefix. In a mount namespace of its own, files stand in for both hierarchies."""
    prefix = ["unshare", "--mount", "sh", "-ec", f"""
        mount -t tmpfs tmpfs /sys/fs/cgroup
        mkdir /sys/fs/cgroup/memory
        echo {limit} | tee /sys/fs/cgroup/memory.max > /sys/fs/cgroup/memory/memory.limit_in_bytes
        exec "$@" """, "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace")
    return prefix


@pytest.mark.parametrize("limit, memory, expected, warns", [
    (512 * MB, None, 256 * MB, False), (512 * MB, "2G", 256 * MB, True),
    (512 * MB, "100M", 100 * MB, False), (128 * MB, None, 32 * MB, False),
    ("max", None, 1024 * MB, False)])
def test_memory_fits_the_limit_of_the_control_group(make_receiver, limit, memory, expected, warns):
    receiver = make_receiver(server={"memory": memory}).start(prefix=with_memory_limit(limit))
    assert receiver.deliver().word == "accepted"
    assert int(receiver.redis("CONFIG", "GET", "maxmemory")[1]) == expected
    assert bool(receiver.log_lines("warn", "redis.memory_lowered")) == warns
