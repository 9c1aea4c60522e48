"""Many endpoints, destinations, forwards, shares, dates and export."""
import csv
import datetime
import json

import pytest

from harness.admin import Admin
from harness.choosing import destination
from harness.web import WebService
from page import IDS


@pytest.fixture
def app():
    with WebService() as service:
        yield service


def test_a_delivery_is_followed_to_each_destination(page, receiver, app):
    app.replies.append((422, {}, b"no such product"))
    admin = Admin(receiver, {
        "acme": {"hook": None},
        "acme-mail": destination("acme", hook="true"),
        "acme-pages": destination("acme", hook="true", events="page.*"),
        "acme-crm": destination("acme", hook=None, forward=f"{app.url}/leads?key=hush"),
    })
    receiver.deliver("lead")
    admin.wait_for_events(2, state="dead,done")
    page.sign_in(admin.url)
    page.wait_for_all('.card[aria-label="acme"] li h3 > a', ["acme-crm", "acme-mail", "acme-pages"])
    assert len(page.texts(".card")) == 1
    page.wait_for("2 accepted", ".chart")
    page.click("1done")
    page.find("tbody a").click()
    fates = dict(page.table("Destinations"))
    assert (fates["acme-mail"], fates["acme-pages"]) == ("Done", "Not taken")
    assert fates["acme-crm"].startswith("Dead422 from 127.0.0.1")
    page.click("acme-crm", within='[aria-label="Destinations"]')
    page.wait_for("422 from 127.0.0.1", ".attempt summary")
    assert page.texts(".attempt pre") == ["no such product"]
    assert "hush" not in page.texts("body")[0]

    app.replies.append((429, {"Retry-After": "600"}, b""))
    page.click("Replay")
    page.wait_for("has asked the endpoint to wait until", ".heading p")


@pytest.mark.parametrize("clients", [30, 400])
def test_among_many_endpoints_those_with_a_problem_come_first(page, receiver, clients):
    endpoints = {}
    for client in (f"client{number}" for number in range(clients)):
        endpoints[client] = {"hook": None}
        endpoints |= {f"{client}-{job}": destination(client, hook="true") for job in ("mail", "csv", "chat", "crm")}
    last = f"client{clients - 1}"
    endpoints[f"{last}-crm"]["hook"] = "exit 65"
    admin = Admin(receiver, endpoints)
    receiver.deliver(endpoint=last)
    admin.wait_for_events(1, state="dead", endpoint=f"{last}-crm")
    page.sign_in(admin.url)
    page.wait_for(f"{5 * clients:,} endpoints, 1 with a problem")
    assert page.texts(".card li h3 > a")[0] == f"{last}-crm"
    assert page.run("return document.querySelectorAll('main *').length") < 4000

    page.find("[name=endpoint]").send_keys("client28-")
    page.wait_for_all(".card h2", ["client28"])
    page.find(".chart")


def test_an_endpoint_past_its_share_shows_what_it_holds_and_what_waits(page, receiver):
    admin = Admin(receiver, {"quiet": {}, "greedy": {}}, {"memory": "16M"})
    receiver.run("pause", "greedy")
    for _ in range(20):
        assert receiver.deliver(endpoint="greedy", data={"text": "x" * 1_000_000}).status == 200
    page.sign_in(admin.url)
    for text in ("% of Redis)", "past its share", "events in the spool"):
        page.wait_for(text, ".card:first-child .share")
    page.wait_for("greedy", ".banner:has(details)")
    page.go("/events?endpoint=greedy")
    page.wait_for("Some events are not listed yet")
    page.choose("endpoint", "quiet")
    page.wait_for("No events match")
    assert page.texts("main .banner") == []


def test_an_endpoint_that_is_off_comes_before_those_that_are_well(page, receiver):
    admin = Admin(receiver, {"well": {}, "new": {"secret": None, "secret_file": "absent", "optional": "yes"}})
    page.sign_in(admin.url)
    page.wait_for_all(".card h2", ["newOff", "well"])


def test_dates_choose_events_and_export_saves_those(page, receiver):
    admin = Admin(receiver, hook="true")
    receiver.deliver("lead", data={"values": {"name": "Ann"}})
    receiver.deliver("page", type="page.published")
    today = datetime.date.fromisoformat(page.run("return new Date().toLocaleDateString('sv')"))
    page.sign_in(admin.url + "#/events?type=form.*")
    page.choose("since", "dates")
    for name, days, shown in [("from", 2, []), ("from", -5, ["lead"]), ("to", -2, []), ("to", 0, ["lead"])]:
        page.run("arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', {bubbles: true}))",
                 page.find(f"[name={name}]"), str(today + datetime.timedelta(days)))
        page.wait_for(shown[0] if shown else "No events match")
        assert page.texts(IDS) == shown

    def export(format):
        page.click("Export")
        page.choose("format", format)
        page.click("Export", within="dialog")
        return page.download(f"events-{today - datetime.timedelta(5)}-{today}.{format}").decode("utf-8-sig").splitlines()

    assert [row["name"] for row in csv.DictReader(export("csv"))] == ["Ann"]
    assert [json.loads(line)["id"] for line in export("jsonl")] == ["lead"]
