"""Times what the main benchmark leaves out: other inputs, other sizes, and a large store."""
import argparse
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import servers
from dashboard import dashboard
from features import crowd, hooks
from harness import SENDERS, free_port, wait_until
from large_store import backlog, copies, release
from load import HERE, WORK, Deliveries, send
from tables import row, table

SECONDS = 2
MB = 1 << 20


def show(title, load, deliveries):
    row(title, f"{load.rate:,.0f}", f"{load.rate * len(deliveries.tail) / MB:,.0f}",
        f"{load.p50:.2f}", f"{load.p99:.2f}")


def intake(title, deliveries, connections=64, **options):
    with servers.ours(paused=True, **options) as receiver:
        load = send(receiver.port, deliveries, SECONDS, connections)
        assert servers.stored(receiver) == load.replies
    show(title, load, deliveries)


def real_tails():
    """GitHub's example payloads, by size, as the data of an event."""
    examples = WORK / "node_modules/@octokit/webhooks-examples/api.github.com/index.json"
    payloads = sorted((json.dumps(example) for event in json.loads(examples.read_text())
                       for example in event["examples"]), key=len)
    return {name: f'","event":"github","data":{payload}}}'.encode()
            for name, payload in (("median", payloads[len(payloads) // 2]), ("largest", payloads[-1]))}


def inputs():
    table("intake", "a second", "MB a second", "p50 ms", "p99 ms")
    usual = Deliveries(200_000)
    for sender in SENDERS:
        intake(sender, Deliveries(200_000, sender=sender), sender=sender)
    for title, size, connections in (("200 B", 200, 64), ("10 KB", 10_000, 64), ("100 KB", 100_000, 64),
                                     ("1 MB", 1_000_000, 64), ("25 MB, 4 connections", 25_000_000, 4)):
        intake(title, Deliveries(min(200_000, 600 * MB // size), size), connections)
    for name, tail in real_tails().items():
        intake(f"GitHub's {name} example, {len(tail) // 1024} KB", Deliveries(25_000, tail=tail))
    for connections in 1, 10, 100, 1000:
        intake(f"{connections} at once", usual, connections)
    intake("a new connection each", Deliveries(25_000, close=True))
    names = [f"e{number:03}" for number in range(200)]
    intake("200 endpoints", Deliveries(200_000, paths=[f"/{name}" for name in names]),
           endpoints={name: servers.EXEC for name in names})

    with servers.ours(paused=True) as receiver, servers.nginx(receiver.port) as proxy:
        show("through nginx", send(proxy.port, usual, SECONDS), usual)
        send(receiver.port, usual)
        show("duplicates", send(receiver.port, usual, SECONDS), usual)
        assert servers.stored(receiver) == usual.count
    with servers.ours(server={"redis": f"redis://127.0.0.1:{free_port()}"}) as receiver:
        show("into the spool", send(receiver.port, usual, SECONDS), usual)


def neighbours():
    table("small deliveries, 4 at once, beside", "p50 ms", "p99 ms", "longest ms")
    small, history = Deliveries(100_000, paths=["/small"]), Deliveries(300_000)
    large, storm, forged = Deliveries(24, 25_000_000), Deliveries(20_000), Deliveries(300_000, secret="x")

    def make_history(receiver):
        send(receiver.port, history)
        receiver.configure(endpoints).run("reload")
        receiver.run("pause", "main")

    cases = {
        "nothing": lambda receiver: None,
        "25 MB deliveries and their hooks": lambda receiver: send(receiver.port, large, 600, 1),
        "a storm of hooks": lambda receiver: send(receiver.port, storm),
        "a flood of forgeries": lambda receiver: send(receiver.port, forged, SECONDS, refused=True),
        "a replay of 300,000 events": lambda receiver: receiver.run(
            "events", "replay", "main", "--state", "ignored"),
    }
    endpoints = {"main": {"path": "/hooks/main", "history_size": "1G"} | servers.EXEC, "small": servers.EXEC}
    ignoring = endpoints | {"main": endpoints["main"] | {"events": "none"}}
    for title, disturb in cases.items():
        with servers.ours(endpoints=ignoring if "replay" in title else endpoints) as receiver:
            receiver.run("pause", "small")
            for deliveries in small, large, storm, forged:
                deliveries.file()
            if "replay" in title:
                make_history(receiver)
            with ThreadPoolExecutor() as pool:
                beside = pool.submit(disturb, receiver)
                seen = send(receiver.port, small, SECONDS, 4)
                beside.result()
        row(title, f"{seen.p50:.2f}", f"{seen.p99:.2f}", f"{seen.max:.0f}")


def redis_bytes(receiver):
    return int(re.search(rb"used_memory:(\d+)", receiver.redis("INFO", "memory"))[1])


def capacity():
    table("Redis memory for", "bytes")
    for size in 200, 1024:
        deliveries = Deliveries(100_000, size)
        with servers.ours(paused=True, history_size="1G", **servers.WORKER) as receiver:
            empty = redis_bytes(receiver)
            send(receiver.port, deliveries)
            queued = redis_bytes(receiver)
            receiver.run("resume", "main")
            wait_until(lambda: servers.stored(receiver, "done") == deliveries.count, timeout=600)
            finished = redis_bytes(receiver)
            receiver.run("events", "delete", "main", "--state", "done")
            ids = redis_bytes(receiver)
        row(f"a queued event of {size} B, without its id", f"{(queued - ids) / deliveries.count:,.0f}")
        row("the same as history", f"{(finished - ids) / deliveries.count:,.0f}")
    row("a remembered id", f"{(ids - empty) / deliveries.count:,.0f}")
    row("a queued event of 1 KB with a key of its own, and its id", bytes_when_queued(key="json:id"))
    row("a queued event of 1 KB, and its id", bytes_when_queued())


def failures():
    table("Redis memory for an event of 1 KB and its id", "a silent hook", "an error page of 8 KB")
    for attempts in 1, 76, 173:
        row(f"after {attempts} attempts", *(bytes_when_failed(page, attempts) for page in (0, 8192)))


def bytes_when_queued(**settings):
    deliveries = Deliveries(20_000, 1024)
    with servers.ours(paused=True, **servers.WORKER | settings) as receiver:
        empty = redis_bytes(receiver)
        send(receiver.port, deliveries)
        return f"{(redis_bytes(receiver) - empty) / deliveries.count:,.0f}"


def bytes_when_failed(page, attempts):
    deliveries = Deliveries(1000 if attempts == 1 else 20, 1024)
    hook = f"{sys.executable} {HERE}/failing_worker.py {page}"
    with servers.ours(hook=hook, hook_mode="worker",
                      retry=f"1ms*{attempts - 1}" if attempts > 1 else "none") as receiver:
        send(receiver.port, deliveries)
        wait_until(lambda: servers.stored(receiver, "dead") == deliveries.count, timeout=600)
        keys = receiver.redis("KEYS", "*{main}*")
        with receiver.redis_client() as redis:
            held = sum(redis("MEMORY", "USAGE", key, "SAMPLES", 0) for key in keys)
        return f"{held / deliveries.count:,.0f}"


def main():
    parts = {"inputs": inputs, "neighbours": neighbours, "capacity": capacity, "failures": failures,
             "crowd": crowd, "hooks": hooks, "release": lambda: release(options.events),
             "backlog": lambda: backlog(options.events), "copies": copies,
             "dashboard": lambda: dashboard(options.events)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help=f"a pattern for: {', '.join(parts)}")
    parser.add_argument("--events", type=int, default=1_000_000, help="for release, backlog and dashboard")
    options = parser.parse_args()
    for name, part in parts.items():
        if re.search(options.only, name):
            part()


main()
