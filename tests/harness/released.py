"""The released program, which wrote format 1. It is built once from git history."""
import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from .receiver import ROOT

COMMIT = "36aea67"


def git(*arguments):
    return subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, check=True).stdout


def released_program(optimised=False):
    """Its path, for Receiver.program. $WEBHOOK_RECEIVER_RELEASED names one that is built already."""
    if built := os.environ.get("WEBHOOK_RECEIVER_RELEASED"):
        return Path(built).resolve()
    folder = ROOT / "build/released" / (COMMIT + "-optimised" * optimised)
    program = folder / "build/webhook-receiver"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            build(folder, "-O2" if optimised else "-O0")
    return program


def build(folder, flags):
    try:
        sources = git("archive", COMMIT, "Makefile", "scripts", "handlers", "server")
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"the released program needs git, and commit {COMMIT} in the history")
    subprocess.run(["tar", "-x", "-C", folder], input=sources, check=True)
    # The environment may hold the flags and libraries of a sanitized or other special build.
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", f"CFLAGS={flags}"], cwd=folder, check=True,
                   env={"PATH": os.defpath}, stdout=subprocess.DEVNULL)
