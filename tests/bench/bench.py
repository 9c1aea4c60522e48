"""Runs the receiver beside its peers, and prints each ratio against its target."""
import argparse
import mmap
import os
import re
from collections import namedtuple
from pathlib import Path
from statistics import median

from chart import draw
from tables import verdict
from workloads import MEASUREMENTS

Target = namedtuple("Target", "title needs ratio must aim")


def versus(title, ours, peers, must, aim):
    """Against the best of those peers."""
    return Target(title, [ours, *peers],
                  lambda run: run[ours]["figure"] / max(run[peer]["figure"] for peer in peers),
                  must, aim)


RUNNING_HOOKS = ["webhook async", "webhook sync"]


def cpu_versus(title, ours, peer, must, aim):
    return Target(title, [ours, peer], lambda run: sum(run[ours]["cpu"]) / sum(run[peer]["cpu"]), must, aim)


# Where the aim is below the must, less is better.
TARGETS = [
    versus("intake, 1 KB, against adnanh/webhook", "ours 1 KB", ["webhook 1 KB"], 1.6, 2),
    versus("intake, 32 KB, against adnanh/webhook", "ours 32 KB", ["webhook 32 KB"], 1.6, 2),
    versus("intake, 1 KB, against BullMQ", "ours 1 KB", ["BullMQ 1 KB"], 9, 12),
    versus("intake, 32 KB, against BullMQ", "ours 32 KB", ["BullMQ 32 KB"], 6, 10),
    versus("exec, against adnanh/webhook", "ours exec", RUNNING_HOOKS, 1.3, 1.5),
    versus("a worker, against adnanh/webhook", "ours worker", RUNNING_HOOKS, 10, 15),
    versus("forward, against BullMQ", "ours forward", ["BullMQ forward"], 5, 10),
    versus("exec, one at a time, slow disk against fast", "ours one exec, slow disk", ["ours one exec"],
           0.7, 0.9),
    versus("a worker, one at a time, slow disk against fast", "ours one worker, slow disk",
           ["ours one worker"], 0.5, 0.8),
    versus("the same, working off a backlog", "ours one worker, backlog, slow disk",
           ["ours one worker, backlog"], 0.5, 0.8),
    versus("intake, 200 endpoints against one", "ours 1 KB, 200 endpoints", ["ours 1 KB"], 0.85, 0.95),
    versus("intake, five `when` lines and a `key` against none", "ours 1 KB, when and key", ["ours 1 KB"],
           0.85, 0.95),
    versus("a worker, five `when` lines and a `key` against none", "ours worker, when and key",
           ["ours worker"], 0.85, 0.95),
    versus("intake, 32 KB, five destinations against one", "ours 32 KB, five destinations", ["ours 32 KB"],
           0.3, 0.7),
    versus("forged requests, against nginx", "ours forged", ["nginx"], 0.6, 0.8),
    *(versus(f"{title}, against release 0.1.0", f"ours {name}", [f"released {name}"], 1, 1.2)
      for title, name in (("intake, 1 KB", "1 KB"), ("exec", "exec"), ("a worker", "worker"))),
    cpu_versus("CPU per event, with Redis, against adnanh/webhook", "ours 1 KB", "webhook 1 KB", 0.55, 0.4),
    versus("time from 200 to hook, against a bare process start", "ours hook start",
           ["bare process start"], 3, 2),
]


def print_ratios(runs):
    print("| workload | ratio | spread | must | aim | |\n|---|---|---|---|---|---|")
    for target in TARGETS:
        if all(name in runs[0] for name in target.needs):
            ratios = [target.ratio(run) for run in runs]
            print(f"| {target.title} | {median(ratios):.2f} | {min(ratios):.2f} to {max(ratios):.2f} "
                  f"| {target.must} | {target.aim} | {verdict(median(ratios), target.must, target.aim)} |")


def print_figures(runs):
    print("\n| run | median | p50 ms | p99 ms | peak MB (+ Redis) | CPU µs each (+ Redis) |")
    print("|---|---|---|---|---|---|")
    for name in runs[0]:
        def cell(key, form):
            if key not in runs[0][name]:
                return ""
            values = [run[name][key] for run in runs]
            columns = zip(*values) if isinstance(values[0], list) else [values]
            return " + ".join(format(median(column), form) for column in columns)

        unit = MEASUREMENTS[name][0]
        figure = cell("figure", ",.0f") + unit if unit == "/s" else f"{cell('figure', '.3f')} {unit}"
        print(f"| {name} | {figure} | {cell('p50', '.2f')} | {cell('p99', '.2f')} "
              f"| {cell('memory', '.0f')} | {cell('cpu', '.1f')} |")


def level_the_machine():
    """What a run costs must not depend on the run before it.

    That one may have left data unwritten. And a virtual machine may give free memory back to its host,
    which makes it several times slower to get, except just after a run that used much.
    """
    os.sync()
    mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="a pattern for the names of the runs")
    parser.add_argument("--chart", type=lambda name: Path(name).resolve(), help="an SVG file to write")
    options = parser.parse_args()

    names = [name for name in MEASUREMENTS if re.search(options.only, name)]
    runs = []
    for number in range(options.rounds):
        print(f"round {number + 1} of {options.rounds}", flush=True)
        run = {}
        for name in names[::-1] if number % 2 else names:
            level_the_machine()
            run[name] = MEASUREMENTS[name][1]()
        runs.append(run)
    print_ratios(runs)
    print_figures(runs)
    if options.chart:
        options.chart.write_text(draw({name: median(run[name]["figure"] for run in runs)
                                       for name in names}))


main()
