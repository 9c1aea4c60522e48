"""/metrics, and the alert rules that read it."""
import re
import shutil
import signal
import subprocess
import time

import pytest

from harness import ROOT, wait_until
from harness.admin import Admin

RULES = ROOT / "deploy/prometheus/alerts.yml"
RULE_TESTS = ROOT / "tests/system/admin/alerts_test.yml"
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"),
                                    reason="promtool, of the package prometheus, is not installed")


def promtool(*arguments, **run):
    result = subprocess.run(["promtool", *arguments], capture_output=True, **run)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_counts_what_happened(receiver):
    admin = Admin(receiver, token=None, events="form.*", hook="grep -q good || exit 65")
    before = time.time()
    for event_id in ("good", "good", "bad"):
        receiver.deliver(event_id)
    receiver.deliver(type="page.published")
    receiver.deliver(secret="another")
    receiver.deliver(timestamp=1)
    receiver.post("/nowhere", b"", {})
    wait_until(lambda: admin.metrics()['events{endpoint="main",state="dead"}'])
    receiver.run("pause", "main")
    receiver.deliver("waits")

    wait_until(lambda: admin.metrics()['oldest_wait_seconds{endpoint="main"}'] > 0)
    metrics = admin.metrics()
    expected = {
        'deliveries_total{endpoint="main",result="accepted"}': 3,
        'deliveries_total{endpoint="main",result="duplicate"}': 1,
        'deliveries_total{endpoint="main",result="ignored"}': 1,
        'deliveries_total{endpoint="main",result="signature"}': 1,
        'deliveries_total{endpoint="main",result="timestamp"}': 1,
        'deliveries_total{endpoint="main",result="unavailable"}': 0,
        'attempts_total{endpoint="main",result="done"}': 1,
        'attempts_total{endpoint="main",result="dead"}': 1,
        'hook_duration_seconds_count{endpoint="main"}': 2,
        'hook_duration_seconds_bucket{endpoint="main",le="300"}': 2,
        'events{endpoint="main",state="pending"}': 1,
        'events{endpoint="main",state="done"}': 1,
        'paused{endpoint="main"}': 1,
        "unrouted_requests_total": 1,
        "redis_up": 1,
        "redis_memory_limit_bytes": 1 << 30,
        "spool_bytes": 0,
    }
    assert {series: metrics[series] for series in expected} == expected
    assert metrics["commit_duration_seconds_count"] >= 5
    last_accepted = 'last_accepted_timestamp_seconds{endpoint="main"}'
    assert before - 0.001 <= metrics[last_accepted] <= time.time()

    receiver.restart()
    assert before - 0.001 <= admin.metrics()[last_accepted] <= time.time()


def test_no_request_adds_a_series(receiver):
    admin = Admin(receiver)
    before = admin.metrics().keys()
    receiver.deliver("personal", type="personal", data={"name": "personal"})
    receiver.post("/personal", b"personal", {})
    assert admin.metrics().keys() == before


@pytest.mark.parametrize("blow", [signal.SIGSTOP, signal.SIGKILL], ids=["frozen", "killed"])
def test_answers_and_stops_without_redis(receiver, redis, blow):
    admin = Admin(receiver, server={"redis": redis.url})
    redis.signal(blow)
    metrics = admin.metrics()
    assert metrics["redis_up"] == 0
    assert not [series for series in metrics if series.startswith("events")], "unknown is not 0"

    assert receiver.deliver().outcome == (200, "accepted")
    wait_until(lambda: admin.metrics()["spool_bytes"] > 0)
    assert "Redis" in admin.get("events", status=503)["error"]
    assert admin.get("receiver")["redis_up"] is False
    receiver.stop()


def test_rules_and_docs_name_the_metrics_that_exist(receiver):
    page = Admin(receiver).request("GET", "/metrics").body.decode()
    served = set(re.findall(r"^# TYPE webhook_receiver_(\w+)", page, re.M))
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"webhook_receiver_(\w+)", RULES.read_text())) <= served
    assert set(re.findall(r"^\| `([a-z_]+)`", manual, re.M)) == served
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert set(re.findall(r"^\| `(Webhook\w+)`", manual, re.M)) == alerts
    assert set(re.findall(r"- alertname: (\w+)", RULE_TESTS.read_text())) == alerts


@needs_promtool
def test_promtool_accepts_the_page(receiver):
    admin = Admin(receiver, {"one": {}, "two.b-c": {}})
    receiver.deliver()
    promtool("check", "metrics", input=admin.request("GET", "/metrics").body)


@needs_promtool
def test_promtool_sees_alerts_fire_when_they_should():
    promtool("test", "rules", RULE_TESTS)
