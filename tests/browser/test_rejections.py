"""Rejected requests: which are real, and what stands in the way of their recovery."""
import time

import pytest
from selenium.webdriver.common.keys import Keys

from harness import wait_until
from harness.admin import Admin
from page import MARKUP

RENEWED = "fedcba9876543210fedcba9876543210"
STATES = "tbody .state"


def open_first(page, admin):
    page.sign_in(admin.url + "#/rejected")
    page.find("tbody a").click()
    page.find(".body header")


def recover(page, label="Recover"):
    page.click(label)
    page.click("Recover", within="dialog")


def test_a_secret_renewed_late_loses_nothing_and_stays_recovered(page, receiver):
    admin = Admin(receiver)
    receiver.deliver("lead", secret=RENEWED, data={"values": {"note": MARKUP}}, headers={"X-Note": MARKUP})
    open_first(page, admin)
    page.wait_for("anyone may have sent it", "h1")
    assert page.table("Form values") == [("note", MARKUP)]
    assert dict(page.table("Headers"))["X-Note"] == MARKUP

    admin.configure(secret=RENEWED)
    page.wait_for("once the receiver is reloaded", "h1")
    recover(page)
    page.wait_for("has not loaded it. Run webhook-receiver reload", "dialog .fault")
    receiver.run("reload")
    page.wait_for("Authentic, and ready", "h1")
    page.click("Recover", within="dialog")
    page.wait_for("Recovered 1 event", "#toasts")
    assert [run.id for run in receiver.hook.wait_for(1)] == ["lead"]

    admin.configure(secret="yet another secret, a year later")
    receiver.run("reload")
    page.click("Rejected")
    page.wait_for_all(STATES, ["Recovered"])
    page.click("Show its event")
    page.wait_for("lead", '[aria-label="Details"]')


@pytest.mark.parametrize("query, outcome", [("", "Recovered 1 event"), ("?standing=refused", "has changed since")])
def test_recover_all_follows_its_own_advice_to_reload(page, receiver, query, outcome):
    admin = Admin(receiver)
    receiver.deliver("lead", secret=RENEWED)
    admin.configure(secret=RENEWED)
    page.sign_in(f"{admin.url}#/rejected{query}")
    recover(page, "Recover all")
    page.wait_for("Run webhook-receiver reload, and then recover", "dialog .fault")
    receiver.run("reload")
    page.click("Recover", within="dialog")
    page.wait_for(outcome, "#toasts, dialog .fault")


def test_one_real_request_is_found_among_a_thousand_forged(page, receiver):
    admin = Admin(receiver)
    receiver.deliver("lead", secret=RENEWED)
    for _ in range(1050):
        receiver.deliver(secret="a guess")
    admin.configure(secret=RENEWED)
    receiver.run("reload")
    page.sign_in(admin.url + "#/refusals")
    page.control("1,050 unverified")
    first = page.find("tbody tr").get_attribute("data-key")
    page.click("Older")
    wait_until(lambda: len(page.texts(f'tbody tr:not([data-key="{first}"])')) == 50, "the next page")
    page.click("1 authentic")
    page.wait_for_all(STATES, ["Authentic"])
    page.click("Recover all")
    page.wait_for("Recover 1 rejected request?", "dialog")
    receiver.deliver("late", secret=RENEWED, timestamp=int(time.time()) - 600)
    wait_until(lambda: admin.get("refusals")["counts"]["stale"] == 1)
    page.find("dialog input").send_keys("1h", Keys.ENTER)
    page.control("1 recovered")
    assert [event["id"] for event in admin.events()] == ["lead"]


def test_a_stale_request_is_told_from_a_forged_one_and_offers_its_tolerance(page, receiver):
    admin = Admin(receiver)
    then = int(time.time()) - 630
    receiver.deliver("forged", timestamp=then, secret="a guess")
    receiver.deliver("real", timestamp=then)
    page.sign_in(admin.url + "#/rejected")
    page.wait_for_all(STATES, ["Stale", "Unverified"])
    page.find("tbody a").click()
    page.click("Recover")
    field = page.find("dialog input")
    assert field.get_attribute("value") == "11m"
    for typed, fault in [("soon", "must be a duration"), ("1m", "outside the tolerance")]:
        field.clear()
        field.send_keys(typed, Keys.ENTER)
        page.wait_for(fault, "dialog .fault")
        assert field.get_attribute("value") == typed
    field.send_keys(Keys.HOME, "1", Keys.ENTER)
    page.wait_for("Recovered", "h1")
    assert [run.id for run in receiver.hook.wait_for(1)] == ["real"]


@pytest.mark.parametrize("endpoints, advice", [
    ({"renamed": {"path": "/main", "secret": RENEWED}}, "old name back"),
    ({"main": {"secret": None, "secret_file": "absent", "optional": "yes"}}, "Give the endpoint its secret"),
    ({"main": {}}, "If the sender has a new secret"),
])
def test_a_failed_recovery_gives_the_cause_and_the_next_step(page, receiver, endpoints, advice):
    admin = Admin(receiver)
    receiver.deliver(secret=RENEWED)
    wait_until(lambda: admin.get("refusals")["total"])
    admin.configure(endpoints)
    receiver.run("reload")
    open_first(page, admin)
    recover(page)
    page.wait_for(advice, "dialog .fault")


def test_a_possible_replay_says_what_to_do(page, receiver):
    admin = Admin(receiver, sender="lobsite", events="none")
    receiver.deliver(body=b"{}", delivery_id="first")
    admin.post("endpoints/main/delete", state="ignored")
    receiver.deliver(body=b"{}", delivery_id="second", timestamp=int(time.time()) - 900)
    page.sign_in(admin.url + "#/rejected")
    recover(page, "Recover all")
    page.wait_for("handle it by hand", "dialog .fault")


def test_says_when_none_are_kept(page, receiver):
    admin = Admin(receiver, rejected_size="0")
    page.sign_in(admin.url + "#/rejected")
    page.wait_for("Rejected requests are not kept")
    page.wait_for("rejected_size = 0", "code")
