"""Alerts get through, once, and never flood."""
import json
import time

import pytest

from harness import short_folder, wait_until
from harness.alerts import Inbox, problems
from harness.disks import CannotMount, SmallDisk
from harness.operating import accept
from harness.receiver import section
from harness.shipped import HOOKS
from harness.web import WebService

DIES = "exit 65"
FORGED = "whsec_" + "00" * 32
OPEN, CLEARED = ("dead", "main", "open"), ("dead", "main", "cleared")


@pytest.fixture
def service():
    with WebService() as service:
        yield service


def kill_one(receiver, id="a", **options):
    accept(receiver, id, **options)
    wait_until(lambda: ("dead", options.get("endpoint", "main")) in problems(receiver), "a dead event")


def delete_dead(receiver):
    receiver.run("events", "delete", "main", "--state", "dead")
    assert ("dead", "main") not in problems(receiver)


def ledger(receiver):
    path = receiver.state_dir / "alerts"
    wait_until(path.exists, "the ledger")
    return path.read_text()


def all_is_told(receiver, inbox, endpoint="main"):
    """Causes an alert of the last kind that is sent, and returns those before it."""
    assert receiver.deliver(endpoint=endpoint, secret=FORGED).status == 401
    problems(receiver)
    inbox.wait_until_told("refused", "open", endpoint=endpoint)
    return [alert for alert in inbox.told() if alert[0] != "refused"]


def test_a_restart_repeats_none_and_loses_none(receiver, inbox):
    receiver.configure(extra=inbox.section(), hook=DIES).start()
    kill_one(receiver)
    receiver.wait_for_log("alert.sent")
    receiver.restart()
    assert all_is_told(receiver, inbox) == [OPEN]
    receiver.stop()
    delete_dead(receiver)
    receiver.start()
    inbox.wait_until_told("dead", "cleared")


def test_a_failing_hook_is_a_problem_and_its_alerts_wait_even_over_a_kill(receiver, inbox):
    inbox.then("exit 3")
    receiver.configure(extra=inbox.section(retry="50ms*1000"), hook=DIES).start()
    kill_one(receiver)
    receiver.wait_for_log("error alert.failed", "exit 3", count=2)
    assert "exit 3" in problems(receiver)["alerts", None]
    assert len(set(inbox.ids())) == 1 and [run.attempt for run in inbox.runs()[:2]] == [1, 2]
    delete_dead(receiver)
    # The ledger heeds no list that is made during an attempt, so this asks for many.
    wait_until(lambda: problems(receiver) and "\tlOC\t" in ledger(receiver), "the clearing to be owed")
    receiver.kill()

    mended = Inbox(receiver.folder)
    receiver.configure(extra=mended.section()).start()
    mended.wait_until_told("dead", "cleared")
    assert mended.told() == [OPEN, CLEARED] and "1 dead event" in mended.alerts()[0]["text"]
    assert problems(receiver) == {}


def test_a_problem_that_reopens_is_told_when_the_hour_ends(receiver, inbox):
    receiver.configure(extra=inbox.section(), hook=DIES).start()
    kill_one(receiver)
    delete_dead(receiver)
    inbox.wait_until_told("dead", "cleared")
    for id in "bcd":
        kill_one(receiver, id)
        delete_dead(receiver)
    kill_one(receiver, "e")
    assert all_is_told(receiver, inbox) == [OPEN, CLEARED]

    receiver.stop()
    (receiver.state_dir / "alerts").write_text(f"dead\tmain\t{int(time.time() - 3600) * 1000}\t\t\n")
    receiver.start()
    wait_until(lambda: inbox.told().count(OPEN) == 2, "the problem to be told again")


def test_reminders_and_the_choice_of_kinds(receiver, inbox):
    receiver.configure(extra=inbox.section(remind="1s", problems="Stuck, dead"), hook=DIES).start()
    kill_one(receiver)
    assert receiver.deliver(secret=FORGED).status == 401
    inbox.wait_for(2)
    assert inbox.told()[:2] == [OPEN, OPEN] and ("refused", "main") in problems(receiver)
    assert inbox.alerts()[1]["text"].startswith("Still open: main has 1 dead event.")


def test_150_endpoints_that_fail_at_once_are_a_few_alerts(receiver, inbox):
    names = [f"client{number}" for number in range(150)]
    receiver.configure({name: {"hook": DIES} for name in names}, extra=inbox.section()).start()
    receiver.run("pause", "client*")
    for name in names:
        accept(receiver, "a", endpoint=name)
    receiver.run("resume", "client*")

    def named():
        return sorted(name for alert in inbox.alerts() for name in alert.get("endpoints", [alert["endpoint"]]))

    wait_until(lambda: len(named()) >= 150, "every endpoint to be named")
    assert named() == sorted(names) and len(inbox.alerts()) <= 10
    assert all(len(alert["text"]) < 1000 for alert in inbox.alerts())
    assert "dead: 145 more" in receiver.run("status").stdout


def test_receivers_that_share_a_redis_send_each_once(make_receiver, redis, inbox):
    def start():
        return make_receiver(server={"redis": redis.url}, extra=inbox.section(), hook=DIES).start()

    receivers = [start() for _ in range(3)]
    kill_one(receivers[0])
    for receiver in receivers:
        wait_until(lambda: "\to\t" in ledger(receiver), "each to know that it is told")
        receiver.stop()
    assert inbox.told() == [OPEN]

    # Newcomers have no ledger, and still tell that it is over.
    delete_dead(receivers[0])
    newcomers = [start() for _ in range(2)]
    inbox.wait_until_told("dead", "cleared")
    for receiver in newcomers:
        wait_until(lambda: "\to" not in (text := ledger(receiver)) and "C" not in text, "each to owe nothing")
    assert inbox.told() == [OPEN, CLEARED]


def test_another_receiver_sends_what_one_cannot(make_receiver, redis, inbox):
    broken = make_receiver(server={"redis": redis.url}, extra=section("alerts", {"hook": "false", "retry": "50ms*999"}),
                           hook=DIES).start()
    kill_one(broken)
    broken.wait_for_log("alert.failed")
    make_receiver(server={"redis": redis.url}, extra=inbox.section(), hook=DIES).start()
    inbox.wait_until_told("dead", "open")


def test_a_refusal_is_told_while_redis_is_away(receiver, redis, inbox):
    receiver.configure(server={"redis": redis.url}, extra=inbox.section()).start()
    redis.stop()
    assert all_is_told(receiver, inbox) == []


def test_alerts_go_out_on_a_full_disk_and_a_restart_there_repeats_none(receiver, redis, inbox):
    folder = short_folder()
    try:
        disk = SmallDisk(folder, 4)
    except CannotMount as error:
        folder.rmdir()
        pytest.skip(str(error))
    try:
        receiver.configure(server={"redis": redis.url, "state_dir": folder / "state"}, extra=inbox.section()).start()
        wait_until((folder / "state/alerts").exists, "the ledger")
        disk.fill()
        assert "The disk that holds state_dir" in inbox.wait_until_told("full", "open")["text"]
        receiver.wait_for_log("alert.sent")
        receiver.restart()
        assert all_is_told(receiver, inbox) == [("full", None, "open")]
        disk.free()
        inbox.wait_until_told("full", "cleared")
        receiver.stop()
    finally:
        disk.close()
        folder.rmdir()


def test_a_forward_sends_alerts(receiver, service):
    service.replies.append((500, {}, b""))
    receiver.configure(extra=section("alerts", {"forward": service.url, "retry": "10ms", "forward_header": "X-Key: k",
                                                "forward_secret": "whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"}),
                       hook=DIES).start()
    kill_one(receiver)
    receiver.wait_for_log("alert.sent")
    (_, first, _), (_, headers, body) = service.requests
    assert first["webhook-id"] == headers["webhook-id"] and headers["webhook-signature"].startswith("v1,")
    assert (headers["Content-Type"], headers["X-Key"]) == ("application/json", "k")
    assert json.loads(body)["problem"] == "dead" and "leads" not in receiver.log


def test_a_worker_sends_alerts_once_a_reload_has_added_it(receiver):
    worker = receiver.script("worker", """
        import json, sys
        for line in sys.stdin:
            event = json.loads(line)
            open("told", "w").write(event["body"])
            print(event["seq"], "ok", flush=True)
        """, "/usr/bin/python3")
    receiver.configure(hook=DIES).start()
    kill_one(receiver)
    receiver.configure(extra=section("alerts", {"hook": worker, "hook_mode": "worker"}), hook=DIES).run("reload")
    receiver.wait_for_log("alert.sent")
    assert json.loads((receiver.folder / "told").read_text())["problem"] == "dead"
    receiver.configure(hook=DIES).run("reload")
    receiver.stop()


@pytest.mark.parametrize("mode", ["exec", "worker"])
def test_a_hook_that_hangs_or_exits_is_noticed_and_does_not_hold_up_a_stop(receiver, mode):
    hook = {"hook": "sleep 60" if mode == "exec" else "false", "hook_mode": mode}
    receiver.configure(extra=section("alerts", hook | {"timeout": "300ms"}), hook=DIES).start()
    kill_one(receiver)
    receiver.wait_for_log("alert.failed")
    receiver.stop()


def test_the_shipped_hooks_send_alerts(make_receiver, mail_server, service, tmp_path):
    mail_server.write_env_file(tmp_path / "smtp.env")
    mail = {"hook": HOOKS / "forms-to-email", "env": "MAIL_TO=ops@agency.example", "env_file": tmp_path / "smtp.env"}
    chat = {"hook": HOOKS / "forms-to-chat", "env": f"CHAT_URL={service.origin}/hooks/abc"}
    receivers = [make_receiver(extra=section("alerts", settings), hook=DIES).start() for settings in (mail, chat)]
    for receiver in receivers:
        kill_one(receiver)
    for receiver in receivers:
        receiver.wait_for_log("alert.sent")
    [got] = mail_server.mails
    assert "dead at main" in got.message["Subject"] and "main has 1 dead event." in got.text
    [(_, _, body)] = service.requests
    assert b"main has 1 dead event." in body


def test_alerts_test(receiver, inbox):
    assert "no hook or forward under [alerts]" in receiver.run("alerts", "test", status=2).stderr
    receiver.configure(extra=inbox.section(), hook="./absent", secret=None, secret_file="absent")
    assert "was sent" in receiver.run("alerts", "test").stdout
    assert inbox.told() == [("test", None, "open")] and "test alert" in inbox.runs()[0].env["WEBHOOK_ALERT"]
    inbox.then("echo no route; exit 3")
    failed = receiver.run("alerts", "test", status=1)
    assert "no route" in failed.stdout and "exit 3" in failed.stderr


@pytest.mark.parametrize("settings, fault", [
    ({"remind": "1h"}, "needs a hook, a forward or a heartbeat"),
    ({"hook": "./absent"}, "absent"),
    ({"hook": "true", "problems": "dead sutck"}, '"sutck" is not * or one of'),
    ({"hook": "true", "remind": "daily"}, "not a duration"),
    ({"hook": "true", "remnd": "1h"}, "remind"),
    ({"hook": "true", "stuck_after": "1h"}, "it belongs in [endpoint NAME]"),
    ({"hook": "true", "forward": "http://127.0.0.1:1/"}, "not both"),
    ({"heartbeat": "ping.invalid/s3cr3t"}, "must start with https://"),
    ({"heartbeat_file": "http://127.0.0.1:1/s3cr3t"}, "the name of a file"),
])
def test_check_finds_mistakes(receiver, settings, fault):
    errors = receiver.configure(extra=section("alerts", settings)).run("check", status=2).stderr
    assert fault in errors and "[alerts]" in errors and "s3cr3t" not in errors


def test_the_heartbeat_is_fetched_only_while_deliveries_can_be_stored(receiver, redis, service):
    (receiver.folder / "ping").write_text(f"{service.origin}/s3cr3t\r\n")
    service.replies.append((404, {}, b"no such check: s3cr3t"))
    receiver.configure(server={"redis": redis.url, "spool_size": "0"},
                       extra=section("alerts", {"heartbeat_file": "ping"})).start()
    receiver.wait_for_log("heartbeat.failed", "status=404")
    assert [(path, body) for path, _, body in service.requests] == [("/s3cr3t", None)]

    redis.stop()
    wait_until(lambda: receiver.request("GET", "/healthz").status == 503, "the outage")
    receiver.run("reload")
    assert "Senders get 503" in problems(receiver)["full", None]
    assert len(service.requests) == 1
    redis.start()
    wait_until(lambda: len(service.requests) == 2, "the next beat")
    assert "s3cr3t" not in receiver.log + receiver.run("check").stdout


def test_no_sandbox_may_contain_the_alerts_hook(receiver):
    (receiver.folder / "site").mkdir()
    notify = receiver.script("site/notify", "true")
    receiver.configure(extra=section("alerts", {"hook": notify}), hook="true", sandbox="site")
    assert f"contains {notify}" in receiver.run("check", status=2).stderr
