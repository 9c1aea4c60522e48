"""Sends deliveries while faults strike, then checks what ran. See docs/internals/testing.md."""
import argparse
import gc
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from checker import FAILURES, Fault, check, read_runs
from cluster import Cluster, poll
from endpoints import ENDPOINTS, HEALTHY, MOST_IDS
from faults import FAULTS
from load import Load

# Mounts made in a namespace of our own need no root, and end with us.
UNSHARE = ["unshare", "--mount"] + ["--map-root-user"] * (os.geteuid() != 0)
PART = 1000  # the most deliveries that are let go at once
LONGEST_SERIES = 3


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=int, default=20_000, help="unique ones, in all")
    parser.add_argument("--faults", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--receivers", type=int, default=1, help="more than 1 share a Redis")
    parser.add_argument("--patience", type=float, default=1, metavar="SECONDS",
                        help="how long a healthy event may wait beyond a fault")
    parser.add_argument("--dedup-ttl", type=int, default=10, metavar="SECONDS",
                        help=f"at most {MOST_IDS} deliveries are sent in this time")
    parser.add_argument("--only", choices=FAULTS, action="append", help="use just these faults")
    parser.add_argument("--expect-loss", action="store_true", help="fail unless healthy events are lost")
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if min(options.deliveries, options.receivers, options.dedup_ttl) < 1 or options.faults < 0:
        parser.error("the counts must be positive")
    if options.faults and options.deliveries < 10 * options.faults:
        parser.error("each fault needs at least 10 deliveries")
    return options


def share(total, parts, index):
    return total * (index + 1) // parts - total * index // parts


def schedule(names, count, chance):
    """Every kind comes equally often."""
    return [name for _ in range(0, count, len(names))
            for name in chance.sample(names, len(names))][:count]


def settle(cluster, load):
    poll(lambda: cluster.revive_redis() or load.ended == load.allowed, "the deliveries' answers")
    cluster.wait_until_idle()


def strike(cluster, load, deliveries, names, faults, chance):
    """Each fault gets an equal part of the deliveries, and strikes while they flow.

    Faults come in short series, so that some strike while the receiver recovers from the one before.
    After a series everything must have run. So the load never builds a queue of its own, and no
    later fault can excuse an event that is stuck.
    """
    began, series = time.monotonic(), 0
    parts = max(len(names), -(-deliveries // PART))
    for index in range(parts):
        part = share(deliveries, parts, index)
        if (oldest := load.allowed + part - MOST_IDS) > 0:
            time.sleep(max(load.begun[oldest] + cluster.dedup_ttl - time.time(), 0))
        load.allow(load.allowed + part, load.allowed + int(part * chance.uniform(0.1, 0.6)))
        assert load.reached.wait(60), "deliveries have stopped flowing"
        if share(len(names), parts, index):
            name, start = names[len(faults)], time.time()
            scope = FAULTS[name](cluster, chance.choice(cluster.receivers), chance)
            cluster.wait_for_redis()
            faults.append(Fault(name, start, time.time())._replace(**scope or {}))
            series += 1
        if series in (0, LONGEST_SERIES) or index + 1 == parts or chance.random() < 0.3:
            settle(cluster, load)
            series = 0
        if (index + 1) % 100 == 0:
            print(f"{load.allowed:,} deliveries, {time.monotonic() - began:.0f} s", flush=True)


def soak(cluster, options, names, faults):
    """Returns the senders' counts, what the checker found, and the longest wait."""
    cluster.set_up()
    load = Load(options.seed, [each.port for each in cluster.receivers], options.dedup_ttl // 2)
    poll(cluster.is_full, "the failing endpoint to fill Redis and the spool")
    load.failing_pause = 0.1
    strike(cluster, load, options.deliveries, names, faults, random.Random(options.seed))
    counts = load.finish()
    assert cluster.is_full(), "the failing endpoint no longer fills Redis and the spool"
    cluster.mend()
    for receiver in cluster.receivers:
        receiver.stop()
    with cluster.runs_file.open() as lines:
        runs = read_runs(lines)
    return counts, *check(
        events=load.events, forged=load.forged, runs=runs, faults=faults, refusals=load.refusals,
        damage_notes=cluster.damage_notes(), killed_lives=cluster.killed_lives,
        concurrency={name: each["concurrency"] for name, each in ENDPOINTS.items()},
        healthy=HEALTHY, patience=options.patience)


def save_evidence(cluster, faults, found):
    """Prints the first cases of each failure, and keeps the rest with the faults and the logs."""
    with tempfile.NamedTemporaryFile("w", prefix="soak-", suffix=".log", delete=False) as file:
        for kind in FAILURES:
            cases = [f"{kind}: {case}\n" for case in found.get(kind, [])]
            print(*cases[:3], sep="", end="")
            file.writelines(cases)
        print(*faults, sep="\n", file=file)
        for receiver in cluster.receivers:
            lines = [line for line in receiver.log_lines()
                     if "delivery." not in line and "endpoint=broken" not in line]
            print(f"the log of {receiver.url}:", *lines, sep="\n", file=file)
            print(f"the end of the log of {receiver.url}:", *lines[-20:], sep="\n")
    print("The last faults:", *faults[-5:], f"More is in {file.name}.", sep="\n")


def main():
    options = parse_arguments()
    names = options.only or list(FAULTS)
    if not options.in_namespace:
        if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0:
            os.execvp("unshare", [*UNSHARE, sys.executable, *sys.argv, "--in-namespace"])
        print("No disk will be filled: mounting is not permitted here.")
        names = [name for name in names if name != "fill_disk"] or sys.exit("no fault is left")

    gc.disable()  # With a million events, a collection would stall the app for a second.
    began, faults = time.monotonic(), []
    names = schedule(names, options.faults, random.Random(options.seed))
    with Cluster(options.receivers, options.in_namespace, options.dedup_ttl) as cluster:
        try:
            totals, found, longest_wait = soak(cluster, options, names, faults)
        except BaseException:
            save_evidence(cluster, faults, {})
            raise
        totals.update({kind: len(cases) for kind, cases in found.items()}, faults=len(faults))
        if any(totals[failure] for failure in FAILURES) and not options.expect_loss:
            save_evidence(cluster, faults, found)

    print(f"seed {options.seed}, {options.receivers} receiver(s): " + ", ".join(
        f"{count:,} {name}" for name, count in sorted(totals.items()) if name not in FAILURES))
    print(f"{time.monotonic() - began:.0f} s; longest wait beyond a fault {longest_wait:.2f} s; "
          "longest faults: " + ", ".join(
              f"{fault.name} {fault.end - fault.start:.2f} s"
              for fault in sorted(faults, key=lambda fault: fault.start - fault.end)[:3]))
    print(", ".join(f"{totals[name]:,} {name}" for name in FAILURES))
    if options.expect_loss:
        lost = [event for event, _ in found.get("lost", []) if event[0] in HEALTHY]
        return 0 if lost else "FAILED: the checker found no loss"
    return "FAILED" if any(totals[failure] for failure in FAILURES) else 0


if __name__ == "__main__":
    sys.exit(main())
