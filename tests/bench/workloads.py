"""The measurements. Each returns its figure, with whatever else was seen on the way."""
import statistics
import tempfile
import time
from pathlib import Path

import servers
from harness import event_body, sign
from harness.processes import cpu_seconds
from harness.wire import Wire, head
from load import Deliveries, send

SECONDS = 2
HOOK_EVENTS = 5000
LONE_EVENTS = 100

SMALL = {sender: Deliveries(150_000, 1024, sender) for sender in ("linkharbor", "body-only")}
# No more than an endpoint's share of the default `memory`, or the rest would measure the spool.
LARGE = {sender: Deliveries(18_000, 32768, sender) for sender in ("linkharbor", "body-only")}
FEW_LARGE = Deliveries(18_000 // 5, 32768)
BURST = {sender: Deliveries(HOOK_EVENTS, 1024, sender) for sender in ("linkharbor", "body-only")}
LONG_BURST = Deliveries(10_000)
FORGED = Deliveries(200_000, secret="not the secret")

MANY = {f"e{number:03}": servers.EXEC for number in range(200)}
SPREAD = Deliveries(150_000, paths=[f"/{name}" for name in MANY])
CHOOSY = {"when": ["json:event == form.*", "json:created_at == 2027-*", "json:data.values.field_0 == Please*",
                   "field:field_3 == *", "field:website != *"], "key": "json:id"}
FIVE = {"main": {"path": "/hooks/main", "hook": None}} | {
    f"to{number}": {"from": "main", "sender": None, "secret": None} | servers.EXEC for number in range(5)}
ONE_BY_ONE = {"exec": {"concurrency": 1}, "worker": servers.WORKER | {"concurrency": 1}}


def pids_of(server):
    return [server.pid] + ([server.redis_pid] if hasattr(server, "redis_pid") else [])


def seen(server, load, figure, cpu_before):
    """Memory is in MB, and CPU in microseconds per request."""
    return {"figure": figure, "p50": load.p50, "p99": load.p99,
            "memory": [servers.peak_mb(pid) for pid in pids_of(server)],
            "cpu": [(after - before) / load.replies * 1e6
                    for before, after in zip(cpu_before, cpu_of(server))]}


def cpu_of(server):
    return [cpu_seconds(pid) for pid in pids_of(server)]


def our_intake(deliveries, copies=1, **options):
    deliveries.file()
    with servers.ours(paused=True, **options) as receiver:
        before = cpu_of(receiver)
        load = send(receiver.port, deliveries, SECONDS)
        result = seen(receiver, load, load.rate, before)
        stored = servers.stored(receiver)
        assert stored == copies * load.replies, f"{load.replies} acknowledged, but {stored} stored"
        return result


def peer_intake(peer, deliveries):
    deliveries.file()
    with peer as server:
        send(server.port, WARM_UP[deliveries.sender], 1)
        before = cpu_of(server)
        load = send(server.port, deliveries, SECONDS)
        return seen(server, load, load.rate, before)


WARM_UP = {sender: Deliveries(10_000, 1024, sender, first=10**9) for sender in SMALL}


def to_last_hook(start, deliveries):
    deliveries.file()
    with start as server:
        before = cpu_of(server)
        load = send(server.port, deliveries)
        last = max(servers.wait_for_marks(server.folder, load.replies))
        return seen(server, load, load.replies / (last - load.began), before)


def our_hooks(deliveries=BURST["linkharbor"], **options):
    return to_last_hook(servers.ours(**options), deliveries)


def our_backlog(**options):
    """From the first hook to the last, of events that all wait already."""
    BURST["linkharbor"].file()
    with servers.ours(paused=True, **options) as receiver:
        load = send(receiver.port, BURST["linkharbor"])
        receiver.run("resume", "--all")
        marks = servers.wait_for_marks(receiver.folder, load.replies)
        return {"figure": load.replies / (max(marks) - min(marks))}


def to_last_forward(start):
    """start takes the address to post to."""
    LONG_BURST.file()
    with servers.nginx(logs=True) as target, start(f"http://127.0.0.1:{target.port}/") as server:
        before = cpu_of(server)
        load = send(server.port, LONG_BURST)
        last = servers.wait_for_arrivals(target, load.replies)
        return seen(server, load, load.replies / (last - load.began), before)


def our_flood():
    with servers.ours() as receiver:
        before = cpu_of(receiver)
        load = send(receiver.port, FORGED, SECONDS, refused=True)
        assert not receiver.events(), "a forged request was stored"
        return seen(receiver, load, load.rate, before)


def nginx_limit():
    with servers.nginx() as server:
        load = send(server.port, FORGED, SECONDS)
        return {"figure": load.rate, "p50": load.p50, "p99": load.p99}


def our_start_ms():
    replied = []
    with servers.ours(concurrency=1) as receiver, Wire(receiver.port) as wire:
        for number in range(LONE_EVENTS):
            body = event_body("linkharbor", f"e{number}", data={"text": "x" * 950})
            request = head("/hooks/main", sign("linkharbor", body) | {"Content-Length": len(body)})
            time.sleep(0.01)  # so that the receiver is idle
            wire.sendall(request + body)
            reply = wire.recv(4096)
            replied.append(time.monotonic())
            assert reply.endswith(b"accepted\n")
        started = servers.wait_for_marks(receiver.folder, LONE_EVENTS)
    return {"figure": statistics.median(b - a for a, b in zip(replied, started)) * 1000}


def bare_start_ms():
    with tempfile.TemporaryDirectory() as folder:
        return {"figure": statistics.median(servers.bare_start_ms(Path(folder))
                                            for _ in range(LONE_EVENTS))}


# name: (unit, measurement). Within a round, each of ours runs next to its peers.
MEASUREMENTS = {
    "webhook 1 KB": ("/s", lambda: peer_intake(servers.webhook("verify"), SMALL["body-only"])),
    "released 1 KB": ("/s", lambda: our_intake(SMALL["linkharbor"], released=True)),
    "ours 1 KB": ("/s", lambda: our_intake(SMALL["linkharbor"])),
    "ours 1 KB, 200 endpoints": ("/s", lambda: our_intake(SPREAD, endpoints=MANY)),
    "ours 1 KB, when and key": ("/s", lambda: our_intake(SMALL["linkharbor"], **CHOOSY)),
    "BullMQ 1 KB": ("/s", lambda: peer_intake(servers.bullmq(), SMALL["linkharbor"])),
    "webhook 32 KB": ("/s", lambda: peer_intake(servers.webhook("verify"), LARGE["body-only"])),
    "ours 32 KB": ("/s", lambda: our_intake(LARGE["linkharbor"])),
    "ours 32 KB, five destinations": ("/s", lambda: our_intake(FEW_LARGE, 5, endpoints=FIVE)),
    "BullMQ 32 KB": ("/s", lambda: peer_intake(servers.bullmq(), LARGE["linkharbor"])),
    "released exec": ("/s", lambda: our_hooks(released=True)),
    "ours exec": ("/s", our_hooks),
    "webhook async": ("/s", lambda: to_last_hook(servers.webhook("async"), BURST["body-only"])),
    "webhook sync": ("/s", lambda: to_last_hook(servers.webhook("sync"), BURST["body-only"])),
    "ours worker": ("/s", lambda: our_hooks(**servers.WORKER)),
    "released worker": ("/s", lambda: our_hooks(released=True, **servers.WORKER)),
    "ours worker, when and key": ("/s", lambda: our_hooks(**servers.WORKER | CHOOSY)),
    "ours one exec": ("/s", lambda: our_hooks(**ONE_BY_ONE["exec"])),
    "ours one exec, slow disk": ("/s", lambda: our_hooks(slow_disk=True, **ONE_BY_ONE["exec"])),
    "ours one worker": ("/s", lambda: our_hooks(**ONE_BY_ONE["worker"])),
    "ours one worker, slow disk": ("/s", lambda: our_hooks(slow_disk=True, **ONE_BY_ONE["worker"])),
    "ours one worker, backlog": ("/s", lambda: our_backlog(**ONE_BY_ONE["worker"])),
    "ours one worker, backlog, slow disk": ("/s", lambda: our_backlog(slow_disk=True, **ONE_BY_ONE["worker"])),
    "ours 1 KB, slow disk": ("/s", lambda: our_intake(SMALL["linkharbor"], slow_disk=True)),
    "ours forward": ("/s", lambda: to_last_forward(
        lambda url: servers.ours(hook=None, forward=url, concurrency=64))),
    "BullMQ forward": ("/s", lambda: to_last_forward(servers.bullmq)),
    "ours forged": ("/s", our_flood),
    "nginx": ("/s", nginx_limit),
    "ours hook start": ("ms", our_start_ms),
    "bare process start": ("ms", bare_start_ms),
}
