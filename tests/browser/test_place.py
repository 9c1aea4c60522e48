"""The dashboard keeps the user's place."""
import pytest
from selenium.webdriver.common.keys import Keys

from harness import wait_until
from harness.admin import Admin
from page import IDS

KEYS = "return [...document.querySelectorAll('tbody tr')].map((row) => row.dataset.key)"


def deliver(receiver, prefix, count, **options):
    """Returns their ids, newest first."""
    names = [f"{prefix}{number}" for number in range(count)]
    for name in names:
        receiver.deliver(name, **options)
    return names[::-1]


@pytest.mark.parametrize("section, query, is_older", [
    ("events", "state=ignored", False), ("events", "state=ignored", True), ("rejected", "since=1h", False)])
def test_back_and_reload_return_to_the_same_row(page, receiver, section, query, is_older):
    admin = Admin(receiver, events="none")
    options = {"secret": "another secret"} if section == "rejected" else {}
    deliver(receiver, "old", 100 if is_older else 50, **options)
    if options:
        wait_until(lambda: admin.get("refusals")["total"] == 50)
    page.sign_in(f"{admin.url}#/{section}?{query}")
    page.wait_for("1 problem" if options else "Connected", ".health")
    if is_older:
        page.click("Older")
        page.wait_for("old0", IDS)
    row = f"""[data-key="{page.find('tbody tr:nth-child(40)').get_attribute('data-key')}"]"""
    page.run("arguments[0].focus()", page.find(f"{row} .subject a"))

    def place():
        return page.driver.current_url, page.top_of(row), page.run(KEYS), len(page.texts(f"{row}:focus-within"))

    before = place()
    for come_back in (page.driver.back, lambda: page.find("a.back").click()):
        page.press(Keys.ENTER)
        page.find(".body header")
        deliver(receiver, f"new{id(come_back)}-", 15, **options)
        page.reload()
        come_back()
        wait_until(lambda: place() == before, "the same place")
    page.reload()
    wait_until(lambda: place() == before, "the same place")


def test_back_steps_through_the_filters(page, receiver):
    admin = Admin(receiver, hook="true", events="form.*")
    receiver.deliver("form")
    receiver.deliver("page", type="page.published")
    receiver.deliver("domain", type="domain.verified")
    page.sign_in(admin.url + "#/events")
    page.choose("state", "ignored")
    page.wait_for_all(IDS, ["domain", "page"])
    for typed in ("pub", "lished"):
        page.find("[name=search]").send_keys(typed)
        wait_until(lambda: f"{typed}&" in page.driver.current_url)
    page.wait_for_all(IDS, ["page"])
    for shown, state in [(["domain", "page"], "ignored"), (["domain", "page", "form"], "")]:
        page.driver.back()
        page.wait_for_all(IDS, shown)
        assert [page.find(f"[name={name}]").get_attribute("value") for name in ("search", "state")] == ["", state]


def test_older_and_newer_neither_repeat_nor_skip_while_events_arrive(page, receiver):
    admin = Admin(receiver, events="none")
    old = deliver(receiver, "old", 103)
    page.sign_in(admin.url + "#/events")
    page.click("Older")
    page.wait_for_all(IDS, old[50:100])
    new = deliver(receiver, "new", 12)
    page.click("Older")
    page.wait_for_all(IDS, old[100:])
    page.find("thead input").click()
    page.click("Delete 3")
    page.click("Delete", within="dialog")
    page.wait_for("No events match")
    for turn, shown in [("Newer", old[50:100]), ("Newer", old[:50]), ("Newer", new), ("Older", old[:50])]:
        page.click(turn)
        page.wait_for_all(IDS, shown)


def test_rows_do_not_move_under_the_pointer(page, receiver):
    admin = Admin(receiver, hook="exit 65")
    receiver.run("pause", "main")
    old = deliver(receiver, "old", 3)
    page.sign_in(admin.url + "#/events")
    page.wait_for_all(IDS, old)
    page.point_at("tbody tr:last-child")
    top = page.top_of("tbody tr:last-child")
    receiver.run("events", "delete", "main", "old1")
    receiver.deliver("new")
    receiver.run("resume", "main")
    page.wait_for_all("tbody .state", ["Dead", "Gone", "Dead"])
    page.wait_for("More have arrived")
    page.wait_for("Dead events", ".banner")
    assert (page.texts(IDS), page.top_of("tbody tr:last-child")) == (old, pytest.approx(top, abs=1))
    page.look_away()
    page.wait_for_all(IDS, ["new", "old2", "old0"])


def test_a_button_stays_under_the_pointer_when_a_problem_ends(page, receiver):
    admin = Admin(receiver, hook="exit 65")
    receiver.deliver()
    page.sign_in(admin.url)
    page.open_event(admin.wait_for_events(1, state="dead")[0])
    page.wait_for("Dead events", ".banner")
    receiver.run("pause", "main")
    page.point_at(".heading button")
    top = page.top_of(".heading button")
    admin.post("endpoints/main/replay", state="dead")
    page.wait_for_all(".banner", [])
    assert page.top_of(".heading button") == pytest.approx(top, abs=1)


def test_rows_with_the_same_error_are_told_apart_on_a_phone(page, receiver):
    admin = Admin(receiver, hook="exit 65")
    receiver.deliver("lead")
    admin.wait_for_events(1, state="dead")
    page.emulate(width=360, height=900)
    page.sign_in(admin.url + "#/events")
    assert page.is_on_screen(IDS) and page.is_on_screen("tbody .second")
