"""What many endpoints, many keys, a sandbox, alerts and the shipped hooks cost."""
import os
import time
from contextlib import ExitStack

import servers
from harness.admin import Admin
from harness.mail import MailServer
from harness.processes import cpu_seconds
from harness.shipped import HOOKS
from harness.web import WebService
from load import Deliveries, send
from tables import quickest_ms, row, seconds, side_by_side, table

REST_SECONDS = 5


def at_rest(receiver):
    pids = {"the receiver": receiver.pid, "Redis": receiver.redis_pid}
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    time.sleep(REST_SECONDS)
    used = {name: cpu_seconds(pid) - before[name] for name, pid in pids.items()}
    return ({f"at rest, {name}, % of a core": 100 * used[name] / REST_SECONDS for name in pids}
            | {f"{name}, peak MB": servers.peak_mb(pid) for name, pid in pids.items()})


def done_a_second(receiver, deliveries):
    """From the first request until the last event is done."""
    deliveries.file()
    log = receiver.log_file

    def run():
        with open(log, "rb") as lines:
            lines.seek(0, os.SEEK_END)
            send(receiver.port, deliveries)
            done, rest, deadline = 0, b"", time.monotonic() + 30
            while done < deliveries.count:
                assert time.monotonic() < deadline, f"only {done} events are done"
                time.sleep(0.005)
                whole, _, rest = (rest + lines.read()).rpartition(b"\n")
                done += whole.count(b"hook.done")

    return deliveries.count / seconds(run)


def crowd_of(count, alerts):
    names = [f"e{number:04}" for number in range(count)]
    with servers.Receiver() as receiver:
        admin = Admin(receiver)
        receiver.stop()
        receiver.configure({name: servers.EXEC for name in names}, admin.server | {"memory": "2G"},
                           "[alerts]\nhook = /bin/true\n" * alerts)
        column = {"start, ms": 1000 * seconds(lambda: receiver.start().deliver())}
        receiver.wait_for_log("hook.done")
        column["exec hooks a second"] = done_a_second(
            receiver, Deliveries(4000, paths=[f"/{name}" for name in names]))
        column |= at_rest(receiver)
        calls = {name: (receiver.run, *name.split()) for name in ("check", "reload", "status", "events list")}
        calls |= {"the metrics": (admin.request, "GET", "/metrics")}
        calls |= {f"the API's {name}": (admin.get, name) for name in ("status", "receiver", "events", "problems")}
        return column | {f"{title}, ms": quickest_ms(*call) for title, call in calls.items()}


def crowd():
    side_by_side("endpoints", {"20": crowd_of(20, False), "2,000": crowd_of(2000, False),
                               "2,000, with alerts": crowd_of(2000, True)})


def hooks():
    os.environ["PATH"] = "/usr/bin:/bin"  # A version manager's python3 takes longer to start than the hooks.
    table("hook, at `concurrency = 8`", "events a second")
    with ExitStack() as stack:
        box = stack.enter_context(servers.Receiver()).folder
        mail = stack.enter_context(MailServer(box))
        chat = stack.enter_context(WebService())
        form = {"input": "form"}
        cases = {
            "exec": (3000, {}),
            "exec, in a sandbox": (3000, {"sandbox": box}),
            "a worker": (100_000, servers.WORKER),
            "a worker, with one key": (10_000, servers.WORKER | {"key": "json:event"}),
            "a worker, with 100,000 keys": (100_000, servers.WORKER | {"key": "json:id"}),
            "`forms-to-email`, with TLS": (64, form | {
                "hook": HOOKS / "forms-to-email", "env": "MAIL_TO=office@acme.example",
                "env_file": mail.write_env_file(box / "smtp.env")}),
            "`forms-to-chat`": (64, form | {"hook": HOOKS / "forms-to-chat",
                                             "env": f"CHAT_URL={chat.origin}/hooks/token"}),
            "`forms-to-csv`": (200, form | {"hook": HOOKS / "forms-to-csv"}),
        }
        for title, (count, settings) in cases.items():
            with servers.ours(**settings) as receiver:
                row(title, f"{done_a_second(receiver, Deliveries(count)):,.0f}")
