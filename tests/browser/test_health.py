"""The dashboard never shows old data as live, and says what is wrong."""
import signal

import pytest

from harness import wait_until
from harness.admin import Admin
from page import IDS


def wait_until_lost(page):
    """Lets less than 10 s pass on the page's clock."""
    page.skip(2)
    wait_until(lambda: page.run("return [...timers.values()].every(({ ms }) => ms > 2000)"), "every call to hang")
    page.skip(7)
    page.wait_for_all(".health", ["No connection"])


def test_a_frozen_receiver_is_noticed_on_a_scrolled_phone(page, receiver):
    admin = Admin(receiver, events="none")
    for _ in range(30):
        receiver.deliver()
    page.emulate(width=360, height=700)
    page.sign_in(admin.url + "#/events")
    page.wait_for("updated live")
    page.run("scrollTo(0, 1200)")
    receiver.signal(signal.SIGSTOP)
    try:
        wait_until_lost(page)
        assert page.is_on_screen(".health")
        assert "updated live" not in page.texts("main")[0]
        assert len(page.texts(".stale tbody tr")) == 30
    finally:
        receiver.signal(signal.SIGCONT)
    page.wait_for("updated live")
    page.wait_for_all(".stale", [])


@pytest.mark.parametrize("section", ["overview", "events", "rejected"])
def test_a_stalled_relay_is_noticed_and_slows_nothing_afterwards(page, receiver, make_relay, section):
    relay = make_relay(Admin(receiver))
    page.sign_in(f"{relay.url}#/{section}")
    page.wait_for("No ")
    relay.stall("api/")
    wait_until_lost(page)
    page.wait_for("Not up to date")
    page.run("const now = performance.now.bind(performance); performance.now = () => now() + 14000")
    relay.release()
    page.wait_for_all(".health, .outdated", ["Connected"])
    receiver.stop()
    page.wait_for_all(".health", ["No connection"])


def test_a_list_whose_own_call_hangs_is_not_called_live(page, receiver, make_relay):
    relay = make_relay(Admin(receiver))
    page.sign_in(relay.url + "#/events")
    page.wait_for("updated live")
    relay.stall("events/search")
    wait_until(lambda: relay.held, "a refresh")
    page.skip(7)
    page.wait_for("Not up to date")


def test_the_list_returns_after_a_failure_while_a_row_is_ticked(page, receiver, make_relay):
    relay = make_relay(Admin(receiver, events="none"))
    receiver.deliver("lead")
    page.sign_in(relay.url + "#/events")
    page.tick("lead")
    relay.broken = "events/search"
    page.wait_for("Not up to date. A proxy answered 502")
    relay.broken = None
    page.wait_for_all(".stale, .outdated", [])
    assert page.texts("tr:has(:checked) td.id") == ["lead"]


def test_an_absent_redis_is_shown_with_its_cause(page, receiver, redis):
    admin = Admin(receiver, server={"redis": redis.url})
    redis.kill()
    receiver.deliver("spooled")
    page.sign_in(admin.url + "#/events")
    page.wait_for("Redis cannot be used", ".banner")
    page.wait_for("cannot be shown now")
    redis.start()
    page.wait_for_all(IDS, ["spooled"])
    page.wait_for_all(".banner", [])


def test_a_redis_that_is_refused_for_its_settings_is_not_called_down(page, receiver, redis):
    admin = Admin(receiver, server={"redis": redis.url})
    redis("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    redis("CLIENT", "KILL", "TYPE", "normal")
    page.sign_in(admin.url + "#/rejected")
    page.wait_for("maxmemory-policy", ".banner")


def test_a_full_spool_is_shown_on_every_page(page, receiver, redis):
    admin = Admin(receiver, server={"redis": redis.url, "spool_size": "1M"})
    redis.kill()
    wait_until(lambda: receiver.deliver(data={"text": "x" * 200_000}).status == 503, "a full spool")
    page.sign_in(admin.url)
    for section in ("Events", "Rejected", "Overview"):
        page.click(section, within="nav")
        page.wait_for("503", ".problems .banner")


def test_a_stopping_receiver_says_so(page, receiver):
    admin = Admin(receiver)
    receiver.hook.then(f"until [ -e {receiver.folder}/go ]; do sleep 0.05; done")
    receiver.deliver()
    admin.wait_for_events(1, state="running")
    page.sign_in(admin.url)
    receiver.signal(signal.SIGTERM)
    page.wait_for_all(".health", ["Stopping"])
    page.wait_for("No receiver runs it", ".card .badge")
    (receiver.folder / "go").touch()
    page.wait_for_all(".health", ["No connection"])


@pytest.mark.parametrize("settings, reason", [
    ({}, "paused"),
    ({"key": "json:type", "hook": "sleep 600", "order": "strict"}, "same key"),
    ({"debounce": "1h"}, "a newer event that may replace it until"),
    ({"rate": "1/h"}, "rate"),
])
def test_a_waiting_event_says_why(page, receiver, settings, reason):
    admin = Admin(receiver, server={"stop_timeout": "10ms"}, **settings)
    if not settings:
        receiver.run("pause", "main")
    receiver.deliver("first")
    receiver.deliver("second")
    page.sign_in(admin.url)
    page.open_event(admin.events()[0])
    page.wait_for(reason, ".heading p")
