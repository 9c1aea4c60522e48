"""The dashboard, against the real program."""
from selenium.webdriver.common.keys import Keys

from harness import wait_until
from harness.admin import TOKEN, Admin
from page import IDS, WATCH


def test_dead_events_are_found_understood_and_replayed(page, receiver):
    admin = Admin(receiver, retry="10ms")
    receiver.hook.then(r"printf '\033[31mthe CRM refused our key\033[0m\n' >&2; exit 1")
    for name in ("first", "second", "third"):
        receiver.deliver(name, data={"values": {"email": f"{name}@example.com"}})
    admin.wait_for_events(3, state="dead")

    page.sign_in(admin.url)
    page.wait_for("3 accepted", ".chart")
    page.click("3dead")
    page.wait_for_all(IDS, ["third", "second", "first"])
    page.find("[name=search]").send_keys("SECOND@example")
    page.wait_for_all(IDS, ["second"])
    assert "Replay all dead" not in page.texts("button"), "it would reach past the search"
    page.click("second@example.com")
    assert page.table("Form values") == [("email", "second@example.com")]
    assert page.texts(".attempt pre") == ["the CRM refused our key\n"] * 2
    page.wait_for("exit 1", ".attempt summary")

    receiver.hook.then("echo saved")
    page.click("Replay")
    page.wait_for("Done", "h1")
    page.click("Events", within="main")
    page.wait_for("No events match")
    assert page.find("[name=search]").get_attribute("value") == "SECOND@example"
    page.click("Overview")
    page.click("Replay dead")
    page.wait_for("Replay 2 dead events of main?", "dialog")
    page.click("Replay", within="dialog")
    page.wait_for("Replayed 2 events.", "#toasts")
    admin.wait_for_events(3, state="done")
    assert receiver.hook.ids()[6:] == ["second", "first", "third"]


def test_the_list_filters_pages_and_deletes(page, receiver):
    admin = Admin(receiver, {"main": {"events": "none"}, "other": {"events": "none"}})
    receiver.deliver("elsewhere", endpoint="other")
    names = [f"e{number}" for number in range(53)]
    for name in names:
        receiver.deliver(name)
    names.reverse()
    page.sign_in(admin.url + "#/events")
    page.wait_for_all(IDS, names[:50])
    page.click("Older")
    page.wait_for_all(IDS, names[50:] + ["elsewhere"])
    page.click("Newer")
    page.wait_for_all(IDS, names[:50])

    page.find("thead input").click()
    page.find("tbody input").click()
    page.click("Delete 49")
    page.click("Delete", within="dialog")
    page.wait_for_all(IDS, names[:1])
    page.click("Newest")
    page.wait_for_all(IDS, [names[0], *names[50:], "elsewhere"])
    page.choose("endpoint", "other")
    page.wait_for_all(IDS, ["elsewhere"])
    page.reload()
    page.wait_for_all(IDS, ["elsewhere"])
    assert page.find("[name=endpoint]").get_attribute("value") == "other"


def test_the_keyboard_is_enough_and_live_updates_keep_its_place(page, receiver):
    admin = Admin(receiver)
    page.driver.get(admin.url)
    page.run(WATCH)
    page.find("#token")
    page.press(TOKEN, Keys.ENTER)
    page.wait_for("No events")
    page.tab_to("Pause")
    page.press(Keys.ENTER)
    page.wait_for("Paused", "h2")
    assert page.focus == "Resume"
    assert page.run("return getComputedStyle(document.activeElement).outlineStyle") == "solid"

    receiver.deliver("old", type="old.type")
    page.tab_to("Events", backwards=True)
    page.press(Keys.ENTER)
    page.wait_for_all(IDS, ["old"])
    page.tab_to("old.type")
    receiver.deliver("new")
    page.wait_for("More have arrived")
    page.press(Keys.ENTER)
    page.wait_for("old.type", "h1")
    page.tab_to("Delete")
    page.press(Keys.ENTER)
    page.find("dialog")
    assert page.focus == "Cancel"
    page.press(Keys.ESCAPE)
    page.wait_for_all("dialog", [])
    assert len(admin.events()) == 2
    page.press(Keys.ENTER)
    page.find("dialog")
    page.press(Keys.TAB, Keys.ENTER)
    page.wait_for_all(IDS, ["new"])


def test_signing_in_and_out(page, receiver):
    token = "the-first-token-0123456789"
    admin = Admin(receiver, token=token)
    page.driver.get(admin.url)
    page.find("#token").send_keys("не тот", Keys.ENTER)
    page.wait_for("not the admin token")
    page.sign_in(admin.url, token)
    page.wait_for("No events")
    requested = page.run("return performance.getEntries().map(entry => entry.name).filter(name => name.includes('/'))")
    assert all(url.startswith(admin.url) and "0123456789" not in url for url in requested)
    page.click("Sign out")
    page.find("#token")
    assert page.run("return sessionStorage.length + localStorage.length + document.cookie.length") == 0

    page.sign_in(admin.url, token)
    admin.token_file.write_text(TOKEN)
    receiver.run("reload")
    page.wait_for("The token has changed")


def test_behind_a_proxy_that_another_site_cannot_use(page, receiver, make_relay):
    proxy = make_relay(Admin(receiver), "/tools/hooks")
    page.driver.get(f"http://localhost:{proxy.server_port}/")
    page.run("fetch(arguments[0], {method: 'POST', mode: 'no-cors'}).catch(() => {})",
             proxy.url + "api/endpoints/main/pause")
    wait_until(lambda: ("POST", 403) in proxy.answered, "the other site's request to be refused")
    page.sign_in(proxy.url)
    page.click("Pause")
    page.wait_for("Paused", "h2")
