"""Each fault takes the cluster, one of its receivers and a source of chance. It ends once the
receivers answer again. One that concerns a single endpoint or disk says so, in the fields of
checker.Fault that it returns."""
import os
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

from cluster import DISK_MEGABYTES, key_of
from endpoints import HEALTHY, MEMORY
from harness import is_alive, wait_until


def a_while(chance):
    """Now and then, longer than the receiver waits for Redis."""
    time.sleep(2.2 if chance.random() < 0.03 else chance.uniform(0.02, 0.2))


def send(pid, number):
    with suppress(ProcessLookupError):
        os.kill(pid, number)


def end(pid, number=signal.SIGKILL):
    send(pid, number)
    wait_until(lambda: not is_alive(pid), "Redis to end")


@contextmanager
def frozen(pid):
    send(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        send(pid, signal.SIGCONT)


def kill_receiver(cluster, receiver, chance):
    cluster.kill(receiver)
    cluster.start(receiver)


def restart_receiver(cluster, receiver, chance):
    receiver.stop()
    cluster.start(receiver)


def freeze_receiver(cluster, receiver, chance):
    with frozen(receiver.pid):
        a_while(chance)


def reload(cluster, receiver, chance):
    receiver.run("reload")


def kill_redis(cluster, receiver, chance):
    end(cluster.redis_pid())
    a_while(chance)
    if chance.random() < 0.2:  # while it loads, or has only just come back
        end(cluster.redis_pid())


def restart_redis(cluster, receiver, chance):
    pid = cluster.redis_pid()
    wait_until(lambda: send(pid, signal.SIGTERM) or not is_alive(pid), "Redis to stop")


def freeze_redis(cluster, receiver, chance):
    with frozen(cluster.redis_pid()):
        a_while(chance)


def kill_both(cluster, receiver, chance):
    pid = cluster.redis_pid()
    send(pid, signal.SIGKILL)
    time.sleep(chance.choice([0, 0.05]))  # with the spool in use, or before it can be
    cluster.kill(receiver)
    end(pid)
    cluster.revive_redis()
    cluster.start(receiver)


def kill_behind_frozen_redis(cluster, receiver, chance):
    """Whatever the receiver has taken and not stored dies with it."""
    with frozen(pid := cluster.redis_pid()):
        a_while(chance)
        cluster.kill(receiver)
        if chance.random() < 0.5:
            end(pid)
    cluster.revive_redis()
    cluster.start(receiver)


def fill_redis(cluster, receiver, chance):
    cluster.redis("CONFIG", "SET", "maxmemory", 1)
    a_while(chance)
    cluster.redis("CONFIG", "SET", "maxmemory", MEMORY)


def rewrite_redis(cluster, receiver, chance):
    """The next fault may strike while the rewrite is under way."""
    cluster.try_redis("BGREWRITEAOF")


def flush_scripts(cluster, receiver, chance):
    cluster.redis("SCRIPT", "FLUSH")


def drop_connections(cluster, receiver, chance):
    cluster.redis("CLIENT", "KILL", "TYPE", "normal")


def spoil_key(cluster, receiver, chance):
    """It takes a key that is absent just then, so that the fault itself destroys nothing."""
    endpoint = chance.choice(HEALTHY)
    names = chance.sample(["pending", "running", "claims", "tries", "retrying"], 5)
    keys = [key_of(endpoint, name) for name in names]
    key = wait_until(lambda: next((key for key in keys if cluster.try_redis("SET", key, "x", "NX")),
                                  None), "a key to spoil")
    a_while(chance)
    cluster.redis("DEL", key)
    return {"endpoint": endpoint, "name": f"spoil_key {key}"}


def pause_endpoint(cluster, receiver, chance):
    endpoint = chance.choice(HEALTHY)
    receiver.run("pause", endpoint)
    a_while(chance)
    receiver.run("resume", endpoint)
    return {"endpoint": endpoint}


def use_up_descriptors(cluster, receiver, chance):
    """The limit drops to the number that are open."""
    _, most = limits = resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE)
    in_use = len(os.listdir(f"/proc/{receiver.pid}/fd"))
    resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE, (in_use, most))
    a_while(chance)
    resource.prlimit(receiver.pid, resource.RLIMIT_NOFILE, limits)


def fill_disk(cluster, receiver, chance):
    """Shrinking the disk first leaves little to write."""
    disk = chance.choice(cluster.disks)

    def resize(size):
        return not subprocess.run(["mount", "--options-source=disable", "-t", "tmpfs", "-o",
                                   f"remount,size={size}", "tmpfs", disk.folder],
                                  capture_output=True).returncode

    wait_until(lambda: resize(shutil.disk_usage(disk.folder).used + (4 << 20)))
    disk.fill()
    a_while(chance)
    disk.free()
    assert resize(DISK_MEGABYTES << 20)
    ports = {each.state_dir: each.port for each in cluster.receivers}
    return {"full_port": ports.get(disk.folder), "freed": time.time()}


FAULTS = {fault.__name__: fault for fault in (
    kill_receiver, restart_receiver, freeze_receiver, reload, kill_redis, restart_redis,
    freeze_redis, kill_both, kill_behind_frozen_redis, fill_redis, rewrite_redis, flush_scripts,
    drop_connections, spoil_key, pause_endpoint, use_up_descriptors, fill_disk)}
