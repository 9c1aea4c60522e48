"""The commands, the API and a restart, on a store with many events."""
import statistics
import subprocess

import servers
from harness import event_body, wait_until
from harness.admin import Admin
from harness.receiver import PROGRAM
from load import Deliveries, send
from tables import quickest_ms, row, seconds, side_by_side, table, verdict
from workloads import FIVE

ROOMY = {"memory": "8G"}
PATIENCE = 900
# What each command must reach against the release, and what it aims for.
TARGETS = {"search": (3, 8), "erase": (3, 8), "erase without --yes": None, "backup": None, "restore": (2, 4)}


def fill(receiver, count, **options):
    for first in range(0, count, 100_000):
        send(receiver.port, Deliveries(min(count - first, 100_000), first=first, **options))
    assert servers.stored(receiver) == count
    wait_until(lambda: b"aof_rewrite_in_progress:0" in receiver.redis("INFO", "persistence"), timeout=PATIENCE)


def id_of(number):
    return f"00000000-0000-4000-8000-{number:012d}"


def run_seconds(receiver, *words):
    return seconds(receiver.run, *words, timeout=PATIENCE)


def migration_seconds(receiver):
    """Our first command migrates the store, while the released receiver keeps its Redis up."""
    receiver.program = PROGRAM
    return seconds(wait_until, lambda: receiver.run("status", status=None, timeout=PATIENCE).returncode == 0
                   and receiver.redis("HGET", receiver.redis("KEYS", "*:meta")[0], "format") == b"2",
                   timeout=PATIENCE)


def long_commands(count, released):
    with servers.ours(paused=True, server=ROOMY, released=released) as receiver:
        fill(receiver, count)
        sought = id_of(count // 2)
        times = {"search": run_seconds(receiver, "events", "list", "--search", "nobody@example.org"),
                 "erase without --yes": run_seconds(receiver, "erase", "--search", sought),
                 "erase": run_seconds(receiver, "erase", "--search", sought, "--yes"),
                 "backup": run_seconds(receiver, "backup", "copy")}
        assert servers.stored(receiver) == count - 1
        with servers.ours(server=ROOMY, released=released) as other:
            times["restore"] = run_seconds(other, "restore", receiver.folder / "copy")
            assert servers.stored(other) == count - 1
        if released:
            times["migration"] = migration_seconds(receiver)
        return times


def release(count):
    before, now = long_commands(count, released=True), long_commands(count, released=False)
    table(f"{count:,} events of 1 KB", "release 0.1.0, s", "now, s", "ratio", "must", "aim", "")
    for title, target in TARGETS.items():
        ratio = before[title] / now[title]
        judged = [*map(str, target), verdict(ratio, *target)] if target else [""] * 3
        row(title, f"{before[title]:.1f}", f"{now[title]:.1f}", f"{ratio:.1f}", *judged)
    row("the migration", "", f"{before['migration']:.1f}", *[""] * 4)


def short_calls(receiver, admin, count):
    body = receiver.folder / "body"
    body.write_bytes(event_body("linkharbor", "e1"))
    commands = {"status": ["status"], "events list": ["events", "list"],
                "events show": ["events", "show", "main", id_of(count - 1)],
                "verify": ["verify", "main", "--body", body]}
    times = {title: quickest_ms(receiver.run, *words, status=None if title == "verify" else 0)
             for title, words in commands.items()}
    times["the API's status"] = quickest_ms(admin.get, "status")
    times["the API's list of events"] = quickest_ms(admin.get, "events")
    times["the API's event"] = quickest_ms(admin.get, "endpoints/main/event", id=id_of(0))
    return {f"{title}, ms": time for title, time in times.items()}


def exports(receiver):
    def export_seconds(form):
        command = [receiver.program, "-c", receiver.config, "events", "export", "--format", form]
        return seconds(subprocess.run, command, check=True, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)

    return {f"export as {form.upper()}, s": export_seconds(form) for form in ("jsonl", "csv")}


def restart(receiver):
    receiver.stop()
    return {"start, to the first reply, s": seconds(lambda: receiver.start().deliver()),
            "and on, until Redis has loaded, s": seconds(receiver.wait_for_log, "redis.up", count=2,
                                                         timeout=PATIENCE)}


def drain(receiver, count):
    receiver.run("resume", "main")
    marks, tenth = servers.wait_for_marks(receiver.folder, count + 1), count // 10
    rates = [tenth / (marks[start + tenth] - marks[start]) for start in range(0, 10 * tenth, tenth)]
    return {"drained a second, median tenth": statistics.median(rates),
            "drained a second, slowest tenth": min(rates),
            "the receiver's peak MB while draining": servers.peak_mb(receiver.pid)}


def with_history(receiver, count):
    wait_until(lambda: servers.stored(receiver, "done") == count + 1, timeout=PATIENCE)
    receiver.run("pause", "main")
    return {"search, once they are history, s": run_seconds(receiver, "events", "list", "--search", "nobody"),
            "replay of them all, s": run_seconds(receiver, "events", "replay", "main", "--state", "done"),
            "deletion of them all, s": run_seconds(receiver, "events", "delete", "main", "--state", "pending")}


def backlog_of(count):
    with servers.Receiver() as receiver:
        admin = Admin(receiver, server=ROOMY, path="/hooks/main", history_size="6G", **servers.WORKER)
        receiver.run("pause", "main")
        fill(receiver, count)
        return (short_calls(receiver, admin, count) | exports(receiver) | restart(receiver)
                | drain(receiver, count) | with_history(receiver, count))


def backlog(count):
    side_by_side("with a backlog of 1 KB events", {f"{size:,}": backlog_of(size) for size in (count // 10, count)})


def copies_of(size):
    with servers.ours(paused=True, server=ROOMY, endpoints=FIVE) as receiver:
        send(receiver.port, Deliveries(10_000, size))
        return {"search, s": run_seconds(receiver, "events", "list", "--search", "nobody"),
                "a list of them all, s": run_seconds(receiver, "events", "list", "--limit", "50000"),
                "backup, s": run_seconds(receiver, "backup", "copy")}


def copies():
    """On both sides of the size from which Redis copies a body, and keeps it apart from its record."""
    side_by_side("10,000 deliveries to five destinations", {f"{size:,} B": copies_of(size) for size in (8000, 8500)})
