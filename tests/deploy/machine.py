"""A throwaway Debian, booted under a real systemd."""
import os
import subprocess
from pathlib import Path

from harness import wait_until
from sandbox import BASE, descendant, run

# The machine gets a control group of its own, and sees no other. Like a real one it has Landlock,
# which this version of systemd-nspawn leaves out of its list of system calls.
BOOT = """
echo $$ >"$1/cgroup.procs"
exec unshare --cgroup --pid --fork --kill-child --mount-proc sh -ec '
    mount -t cgroup2 none /sys/fs/cgroup
    mount -t tmpfs none /run
    exec systemd-nspawn --boot --quiet --register=no --keep-unit --link-journal=no \
        --system-call-filter="landlock_create_ruleset landlock_add_rule landlock_restrict_self" \
        --console=passive --resolv-conf=off --machine=test --directory="$0"' "$2"
"""


def make_root(root, *dependencies):
    root.mkdir()
    run("tar", "-xf", BASE, "-C", root)
    run("bwrap", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--unshare-pid",
        "--ro-bind", "/etc/hosts", "/etc/hosts", "--setenv", "DEBIAN_FRONTEND", "noninteractive",
        "sh", "-ec", 'apt-get update; apt-get satisfy -y --no-install-recommends "$@"', "sh",
        "systemd-sysv, dbus", *dependencies)
    return root


class Machine:
    def __init__(self, root):
        self.root = root
        self.pid = None
        hierarchy = run("findmnt", "--first-only", "-nt", "cgroup2", "-o", "TARGET").strip()
        ours = Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
        self.cgroup = Path(f"{hierarchy}{ours}/webhook-receiver-test-{os.getpid()}")

    def __enter__(self):
        self.cgroup.mkdir()
        self.process = subprocess.Popen(["sh", "-ec", BOOT, "sh", self.cgroup, self.root],
                                        stdin=subprocess.DEVNULL)
        return self

    def ready(self):
        def booted():
            assert self.process.poll() is None, "systemd-nspawn has ended"
            nspawn = descendant(self.process.pid)
            pid = nspawn and descendant(nspawn)
            return pid and Path(f"/proc/{pid}/root/run/dbus/system_bus_socket").exists() and Path(
                f"/proc/{pid}/comm").read_text() == "systemd\n" and pid

        self.pid = wait_until(booted, "systemd")
        self("systemctl is-system-running --wait", status=None)
        return self

    def __call__(self, script, **options):
        return run("nsenter", "--target", self.pid, "--all", "--root", "--wd", "sh", "-ec", script,
                   env={"PATH": "/usr/local/bin:/usr/sbin:/usr/bin"}, **options)

    def __exit__(self, *_):
        if self.pid:
            print(self("journalctl -n 40 -u webhook-receiver", status=None))
        self.process.kill()
        self.process.wait()
        wait_until(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text())
        for group, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(group)
