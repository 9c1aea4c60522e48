"""Short ways to fill a receiver and to ask it what it holds."""
import os
import pty
import subprocess
from contextlib import suppress

from .processes import PATIENCE, wait_until
from .receiver import PROGRAM

STATES = ("pending", "running", "retrying", "done", "dead", "ignored", "skipped")


def accept(receiver, *event_ids, **options):
    for event_id in event_ids:
        assert receiver.deliver(event_id, **options).outcome == (200, "accepted")


def ids(receiver, *options):
    return [event["id"] for event in receiver.events(*options)]


def states(receiver):
    return {event["id"]: event["state"] for event in receiver.events()}


def counts(receiver):
    """Those of the first endpoint that are not 0."""
    status = receiver.json("status")[0]
    return {state: status[state] for state in STATES if status[state]}


def wait_for_counts(receiver, **expected):
    wait_until(lambda: counts(receiver) == expected, f"the counts {expected}")


def fill_redis(redis):
    """Leaves it past its limit, whatever is deleted of a test's few events."""
    redis("SET", "ballast", "x" * 4_000_000)
    redis("CONFIG", "SET", "maxmemory", 3_000_000)


def on_terminal(receiver, *arguments):
    """All that a command writes to a terminal."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([PROGRAM, *arguments], stdin=subprocess.DEVNULL, stdout=theirs,
                          stderr=theirs, cwd=receiver.folder, env=receiver.env) as command:
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how a terminal says that its last writer has left
            while piece := os.read(ours, 65536):
                screen += piece
        os.close(ours)
        assert command.wait(PATIENCE) in (0, 1, 2), screen
    return screen
