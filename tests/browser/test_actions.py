"""An action does what was confirmed, once."""
import pytest
from selenium.webdriver.common.keys import Keys

from harness import wait_until
from harness.admin import Admin
from page import IDS, IS_FIREFOX


def ids(admin, **filters):
    return sorted(event["id"] for event in admin.events(**filters))


def test_delete_all_spares_what_became_pending_after_the_question(page, receiver):
    admin = Admin(receiver, hook="exit 65")
    receiver.deliver("replayed")
    admin.wait_for_events(1, state="dead")
    receiver.run("pause", "main")
    for name in "abc":
        receiver.deliver(name)
    page.sign_in(admin.url + "#/events?state=pending")
    page.click("Delete all pending")
    page.wait_for("Delete 3 pending events of main?", "dialog")
    assert page.texts("dialog li .mono") == ["c", "b", "a"]
    receiver.deliver("late")
    receiver.run("events", "replay", "main", "replayed")
    page.click("Delete", within="dialog")
    page.wait_for("Deleted 3 events.", "#toasts")
    assert ids(admin) == ["late", "replayed"]


def test_replay_all_spares_what_died_or_ran_again_after_the_question(page, receiver):
    admin = Admin(receiver)
    receiver.hook.then("exit 65")
    for name in ("counted", "again"):
        receiver.deliver(name)
    admin.wait_for_events(2, state="dead")
    page.sign_in(admin.url)
    page.click("Replay dead")
    page.wait_for("Replay 2 dead events", "dialog")
    receiver.deliver("late")
    receiver.run("events", "replay", "main", "again")
    receiver.hook.wait_for(4)
    admin.wait_for_events(3, state="dead")
    receiver.run("pause", "main")
    page.click("Replay", within="dialog")
    page.wait_for("Replayed 1 event. Changed meanwhile, and left alone: 1.", "#toasts")
    assert ids(admin, state="pending") == ["counted"]


def test_all_means_all_that_the_filters_find_on_every_page(page, receiver):
    admin = Admin(receiver, events="none")
    receiver.deliver("other", type="other.type")
    for _ in range(1003):
        receiver.deliver()
    page.sign_in(admin.url + "#/events?state=ignored&type=form.*")
    page.click("Delete all found")
    page.wait_for("and 998 more", "dialog")
    page.click("Delete", within="dialog")
    page.wait_for("Deleted 1,003 events.", "#toasts")
    assert ids(admin) == ["other"]


def test_a_ticked_event_that_someone_else_replayed_does_not_run_again(page, receiver):
    admin = Admin(receiver)
    receiver.hook.then("exit 65")
    receiver.deliver("lead")
    admin.wait_for_events(1, state="dead")
    page.sign_in(admin.url + "#/events")
    page.tick("lead")
    receiver.run("events", "replay", "main", "lead")
    receiver.hook.wait_for(2)
    admin.wait_for_events(1, state="dead")
    receiver.run("pause", "main")
    page.click("Replay 1")
    page.wait_for("Changed meanwhile", "#toasts")
    assert ids(admin, state="dead") == ["lead"]


def test_a_double_click_replays_once_and_pauses_once(page, receiver):
    admin = Admin(receiver)
    receiver.hook.then("exit 65")
    receiver.deliver("lead")
    page.sign_in(admin.url)
    page.open_event(admin.wait_for_events(1, state="dead")[0])
    page.double_click("Replay", lambda: page.wait_for_all(".attempt .badge", ["Dead", "Dead"]))
    page.click("Overview")
    page.double_click("Pause", lambda: page.wait_for("Paused", "h2"))
    assert [len(receiver.log_lines(f"admin.{name}")) for name in ("replayed", "paused", "resumed")] == [1, 1, 0]


@pytest.mark.skipif(IS_FIREFOX, reason="its driver cannot hold back the second click")
def test_a_double_click_in_a_question_does_not_reach_the_row_under_it(page, receiver):
    admin = Admin(receiver, events="none")
    for number in range(12):
        receiver.deliver(f"e{number}")
    page.sign_in(admin.url + "#/events")
    page.tick("e11")
    page.click("Delete 1")
    box = page.control("Delete", within="dialog").rect
    page.click("Delete", within="dialog")
    wait_until(lambda: len(page.texts(IDS)) == 11, "the deletion")
    point = box["x"] + 5, box["y"] + 5
    assert page.run("return document.elementFromPoint(...arguments).closest('tbody tr')", *point)
    page.click_again(*point)
    assert page.run("return [location.hash, String(getSelection())]") == ["#/events", ""]


@pytest.mark.parametrize("key", "rR")
def test_a_key_replays_the_ticked_event_while_text_is_selected(page, receiver, key):
    admin = Admin(receiver, events="none")
    receiver.deliver("lead")
    page.sign_in(admin.url + "#/events")
    page.wait_for_all(IDS, ["lead"])
    page.run("getSelection().selectAllChildren(document.querySelector('main'))")
    page.tick("lead")
    page.press(key)
    page.wait_for("Replayed 1 event.", "#toasts")


@pytest.mark.parametrize("section, label", [("events", "Delete"), ("rejected", "Recover")])
def test_going_back_closes_a_question(page, receiver, section, label):
    admin = Admin(receiver, hook="true")
    receiver.deliver("lead")
    receiver.deliver(secret="another secret")
    page.sign_in(f"{admin.url}#/{section}")
    page.find("tbody .subject a").click()
    page.click(label)
    page.wait_for("lead" if section == "events" else "127.0.0.1", "dialog li")
    page.driver.back()
    page.wait_for_all("dialog", [])
    assert ids(admin) == ["lead"]


def test_no_question_comes_after_its_page_was_left(page, receiver, make_relay):
    admin = Admin(receiver, hook="exit 65")
    receiver.deliver()
    relay = make_relay(admin)
    page.sign_in(relay.url)
    relay.stall("events/search")
    page.click("Replay dead")
    wait_until(lambda: relay.held, "the count")
    page.click("Rejected")
    relay.release()
    page.wait_for("No rejected requests")
    assert page.texts("dialog, .toast") == []


def test_the_rows_of_an_old_filter_go_at_once(page, receiver, make_relay):
    relay = make_relay(Admin(receiver, hook="true"))
    receiver.deliver("lead")
    page.sign_in(relay.url + "#/events")
    page.tick("lead")
    relay.stall("events/search")
    page.choose("state", "dead")
    assert page.texts("tbody tr, main button") == []
    relay.release()
    page.wait_for("No events match")


def test_a_row_far_down_is_deleted_with_a_few_keys(page, receiver):
    admin = Admin(receiver, events="none")
    for number in range(40):
        receiver.deliver(f"e{number}")
    page.sign_in(admin.url + "#/events")
    page.tick("e9")
    page.press(Keys.ARROW_DOWN, Keys.SPACE)
    assert page.is_on_screen(".selection")
    page.press(Keys.DELETE)
    page.wait_for_all("dialog li .mono", ["e9", "e8"])
    page.press(Keys.TAB, Keys.ENTER)
    page.wait_for_all(IDS, [f"e{number}" for number in range(39, -1, -1) if number not in (8, 9)])
    assert page.texts("tr:focus-within .id") == ["e6"]
