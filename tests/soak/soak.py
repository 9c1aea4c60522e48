"""Sends deliveries while faults strike, then checks what ran. See docs/internals/testing.md."""
import argparse
import os
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from checker import FAILURES, check, read_runs
from cluster import Cluster
from faults import FAULTS
from harness import wait_until
from load import ENDPOINTS, Load

# Mounts made in a namespace of our own need no root, and end with us.
UNSHARE = ["unshare", "--mount"] + ["--map-root-user"] * (os.geteuid() != 0)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=int, default=20_000, help="unique ones, in all")
    parser.add_argument("--faults", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--receivers", type=int, default=1, help="more than 1 share a Redis")
    parser.add_argument("--round", type=int, default=50_000, metavar="DELIVERIES",
                        help="start from an empty store this often, so that Redis restarts quickly")
    parser.add_argument("--only", choices=FAULTS, action="append", help="use just these faults")
    parser.add_argument("--expect-loss", action="store_true", help="fail unless events are lost")
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if min(options.deliveries, options.receivers, options.round) < 1 or options.faults < 0:
        parser.error("the counts must be positive")
    return options


def share(total, parts, index):
    return total * (index + 1) // parts - total * index // parts


def schedule(names, count, chance):
    """Every kind comes equally often."""
    return [name for _ in range(0, count, len(names))
            for name in chance.sample(names, len(names))][:count]


def strike(cluster, load, deliveries, faults, chance):
    """Each fault gets an equal part of the deliveries, and strikes while they flow."""
    for index, name in enumerate(faults):
        part = share(deliveries, len(faults), index)
        cluster.revive_redis()
        load.allow(load.allowed + part, load.allowed + int(part * chance.uniform(0.1, 0.6)))
        assert load.reached.wait(30 + part / 500), "deliveries have stopped flowing"
        FAULTS[name](cluster, chance.choice(cluster.receivers), chance)
    load.allow(deliveries)
    wait_until(lambda: cluster.revive_redis() or len(load.acknowledged) == deliveries,
               "the last deliveries", timeout=30 + deliveries / 500)


def run_round(options, seed, deliveries, faults):
    with Cluster(options.receivers, options.in_namespace) as cluster:
        try:
            cluster.set_up()
            load = Load(seed, [receiver.port for receiver in cluster.receivers])
            strike(cluster, load, deliveries, faults, random.Random(seed))
            counts = load.finish()
            cluster.wait_until_idle()
            for receiver in cluster.receivers:
                receiver.stop()
        except BaseException:
            print_logs(cluster, faults)
            raise
        concurrency = {name: each["concurrency"] for name, each in ENDPOINTS.items()}
        counts.update(check(load.acknowledged, load.forged, read_runs(cluster.runs_file.read_text()),
                            cluster.killed_lives, concurrency))
        if any(counts[failure] for failure in FAILURES) and not options.expect_loss:
            print_logs(cluster, faults)
    return counts + Counter(faults=len(faults))


def print_logs(cluster, faults):
    print("faults:", *faults)
    for receiver in cluster.receivers:
        lines = [line for line in receiver.log_lines() if "delivery." not in line]
        print(f"the end of the log of {receiver.url}:", *lines[-60:], sep="\n")


def describe(counts):
    return ", ".join(f"{counts[name]:,} {name}" for name in FAILURES)


def main():
    options = parse_arguments()
    names = options.only or list(FAULTS)
    if not options.in_namespace:
        if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0:
            os.execvp("unshare", [*UNSHARE, sys.executable, *sys.argv, "--in-namespace"])
        print("No disk will be filled: mounting is not permitted here.")
        names = [name for name in names if name != "fill_disk"] or sys.exit("no fault is left")

    began, totals = time.monotonic(), Counter()
    faults = schedule(names, options.faults, random.Random(options.seed))
    rounds = -(-options.deliveries // options.round)
    for index in range(rounds):
        count = share(options.faults, rounds, index)
        counts = run_round(options, f"{options.seed}/{index}",
                           share(options.deliveries, rounds, index), faults[:count])
        del faults[:count]
        totals += counts
        print(f"round {index + 1} of {rounds}, {time.monotonic() - began:.0f} s: {describe(counts)}",
              flush=True)

    print(f"seed {options.seed}, {options.receivers} receiver(s): " + ", ".join(
        f"{count:,} {name}" for name, count in sorted(totals.items()) if name not in FAILURES))
    print(describe(totals))
    if options.expect_loss:
        return 0 if totals["lost"] else "FAILED: the checker found no loss"
    return "FAILED" if any(totals[failure] for failure in FAILURES) else 0


if __name__ == "__main__":
    sys.exit(main())
