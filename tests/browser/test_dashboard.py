"""The dashboard, against the real program."""
import http.server
import json
import random
import threading
from urllib.parse import urlencode

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from harness import wait_until
from harness.admin import TOKEN, Admin
from page import Page

MARKUP = '<img src=x onerror="window.hacked=1"></pre></td><script>window.hacked=1</script>'
IDS = "tbody .id"


@pytest.fixture(scope="module")
def browser():
    page = Page()
    yield page
    page.driver.quit()


@pytest.fixture
def page(browser, make_receiver):  # so that it leaves before the receiver does
    yield browser
    browser.driver.get("about:blank")
    browser.emulate()
    assert browser.faults() == []


def open_event(page, admin, index=0):
    event = admin.events()[index]
    page.go(f"/events/{event['endpoint']}/{event['token']}")
    page.wait_for(event["id"][:20], '[aria-label="Details"]')
    page.find(".body header")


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
    page.click("form.submitted")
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


def test_a_secret_renewed_late_loses_nothing(page, receiver):
    admin = Admin(receiver)
    renewed = "fedcba9876543210fedcba9876543210"
    receiver.deliver("lead", secret=renewed, data={"values": {"note": MARKUP}}, headers={"X-Note": MARKUP})
    page.sign_in(admin.url + "#/refusals")
    page.find("tbody a").click()
    page.wait_for("secret", ".banner")
    assert MARKUP in dict(page.table("Fields")).values()
    assert dict(page.table("Headers"))["X-Note"] == MARKUP

    admin.configure(secret=renewed)
    receiver.run("reload")
    page.click("Recover")
    page.click("Recover", within="dialog")
    page.wait_for("Recovered 1 event", "#toasts")
    assert [run.id for run in receiver.hook.wait_for(1)] == ["lead"]


def test_what_a_visitor_typed_stays_text(page, receiver):
    admin = Admin(receiver, hook="cat; exit 65")
    values = {MARKUP: MARKUP, "__proto__": "x", "link": "javascript:alert(1)", "name": "a\u202eb\0c\ud83d",
              "long": "w" * 3000, "scripts": "Жук 漢字 שלום 🙂\r\nnext", "choices": ["a", {"b": None}], "none": {}}
    body = json.dumps({"id": MARKUP, "event": "form.submitted", "data": {"values": values}})
    body = body[:-3] + ', "big": 12345678901234567890, "twice": 1.0, "twice": 1e999}}}'
    receiver.deliver(type=MARKUP)
    receiver.deliver(body=body.encode(), headers={"X-Note": MARKUP})
    admin.wait_for_events(2, state="dead")

    page.sign_in(admin.url + "#/events?" + urlencode({"type": "*", "search": "<img"}))
    page.wait_for(MARKUP, IDS)
    page.wait_for(MARKUP, "tbody a")
    open_event(page, admin)
    assert page.table("Form values") == [
        (MARKUP, MARKUP), ("__proto__", "x"), ("link", "javascript:alert(1)"),
        ("name", r"a\u202eb\u0000c\ud83d"), ("long", values["long"]), ("scripts", values["scripts"]),
        ("choices[0]", "a"), ("choices[1].b", "null"), ("none", "{}"),
        ("big", "12345678901234567890"), ("twice", "1.0"), ("twice", "1e999")]
    assert page.texts(".attempt pre") == [body]
    page.emulate(width=360)
    for form in ("JSON", "Raw", "Fields"):
        page.click(form)
        page.wait_for("12345678901234567890", ".body")
        if form == "JSON":
            assert json.loads(page.texts(".body pre")[0]) == json.loads(body)
        assert page.texts("main img, main script") == []
        assert page.run("return document.documentElement.scrollWidth") <= 360
    assert page.run("return window.hacked") is None
    assert page.run("try { document.body.innerHTML = 'x' } catch (error) { return error.name }") == "TypeError"
    assert all("Trusted" in fault for fault in page.faults())


def test_every_kind_of_body_is_shown(page, receiver, tmp_path):
    admin = Admin(receiver, hook="true")
    page.sign_in(admin.url)
    huge = json.dumps({"text": "é" * 1_000_000}, ensure_ascii=False).encode()
    for body, content_type, shown in [
        (b"", "text/plain", "The body is empty"),
        (b"<xml>a</xml>", "text/xml", "<xml>a</xml>"),
        (b"name=a+b%21", "application/x-www-form-urlencoded", "a b!"),
        (b"\x89PNG\xff", "image/png", "89 50 4e 47 ff"),
        (b"[" * 50000 + b"1" + b"]" * 50000, "application/json", "[0][0]1"),
        (json.dumps(list(range(5000))).encode(), "application/json", "first 1,000 fields"),
        (huge, "application/json", "too large to lay out"),
    ]:
        receiver.deliver(body=body, headers={"Content-Type": content_type})
        open_event(page, admin)
        page.wait_for(shown, ".body")
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.click("Download")
    wait_until(lambda: [file.read_bytes() for file in tmp_path.glob("*.bin")] == [huge], "the download")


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
    page.wait_for_all(IDS, [names[0], *names[50:], "elsewhere"])
    Select(page.find("[name=endpoint]")).select_by_value("other")
    page.wait_for_all(IDS, ["elsewhere"])
    page.driver.refresh()
    page.wait_for_all(IDS, ["elsewhere"])
    assert page.find("[name=endpoint]").get_attribute("value") == "other"


def test_the_keyboard_is_enough_and_live_updates_keep_its_place(page, receiver):
    admin = Admin(receiver)
    page.driver.get(admin.url)
    page.find("#token")
    page.press(TOKEN, Keys.ENTER)
    page.wait_for("No events")
    page.tab_to("Pause")
    page.press(Keys.ENTER)
    page.wait_for("Paused", "h2")
    assert page.focus == "Resume"
    assert page.run("return getComputedStyle(document.activeElement).outlineStyle") == "solid"

    receiver.deliver("old", type="old.type")
    page.tab_to("Events")
    page.press(Keys.ENTER)
    page.wait_for_all(IDS, ["old"])
    page.tab_to("old.type")
    receiver.deliver("new")
    page.wait_for_all(IDS, ["new", "old"])
    page.press(Keys.ENTER)
    page.wait_for("old.type", "h1")
    page.tab_to("Delete")
    page.press(Keys.ENTER)
    assert page.focus == "Cancel"
    page.press(Keys.ESCAPE)
    page.wait_for_all("dialog", [])
    assert len(admin.events()) == 2
    page.press(Keys.ENTER, Keys.TAB, Keys.ENTER)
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


def test_says_when_redis_or_the_receiver_is_away(page, receiver, redis):
    admin = Admin(receiver, server={"redis": redis.url})
    page.sign_in(admin.url + "#/events")
    page.wait_for("No events yet")
    redis.kill()
    receiver.deliver("spooled")
    page.wait_for("Redis is down", ".banner")
    page.wait_for("cannot be shown now")
    redis.start()
    page.wait_for_all(IDS, ["spooled"])
    page.wait_for_all(".banner", [])
    receiver.stop()
    page.wait_for("does not answer", ".banner")


def test_behind_a_proxy_that_another_site_cannot_use(page, receiver):
    admin = Admin(receiver)
    answered = []

    class Proxy(http.server.BaseHTTPRequestHandler):
        """Serves the dashboard under /tools/hooks/, and adds the token itself."""

        def do_GET(self):
            status, body, headers = 404, b"another site", {"Content-Type": "text/html"}
            if self.path.startswith("/tools/hooks/"):
                passed = {name: value for name, value in self.headers.items() if name not in ("Host", "Authorization")}
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body, headers = admin.request(self.command, self.path[len("/tools/hooks"):], sent, passed)
            answered.append((self.command, status))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_port}/tools/hooks/"
        page.driver.get(f"http://localhost:{proxy.server_port}/")
        page.run("fetch(arguments[0], {method: 'POST', mode: 'no-cors'}).catch(() => {})",
                 url + "api/endpoints/main/pause")
        wait_until(lambda: ("POST", 403) in answered, "the other site's request to be refused")
        page.sign_in(url)
        page.click("Pause")
        page.wait_for("Paused", "h2")
        proxy.shutdown()


def random_value(chance, depth=0):
    def text():
        return "".join(chance.choices('a"\\{}[],: \n\u00e9\U0001f642', k=chance.randrange(5)))

    size = range(chance.randrange(4))
    return chance.choice([
        text, lambda: chance.randrange(-10 ** 25, 10 ** 25), lambda: chance.choice([None, True, 0.5]),
        lambda: [random_value(chance, depth + 1) for _ in size],
        lambda: {text(): random_value(chance, depth + 1) for _ in size},
    ][:5 if depth < 4 else 3])()


def leaves(value, path=()):
    if not value or not isinstance(value, (list, dict)):
        return [[list(path), value if isinstance(value, str) else json.dumps(value)]]
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for step, member in members for leaf in leaves(member, (*path, step))]


def test_any_json_is_laid_out_as_python_reads_it(page, receiver):
    chance = random.Random(6)
    values = [random_value(chance) for _ in range(500)]
    page.driver.get(Admin(receiver).url)
    laid_out = page.run("""
        const { tokensOf, indented, leavesOf } = await import(new URL('base/json.js', location));
        return arguments[0].map(tokensOf).map((tokens) => [
          [...indented(tokens)].map(({ text }) => text).join(''),
          [...leavesOf(tokens)].map(({ path, text }) => [path, text])]);
        """, [json.dumps(value, indent=chance.choice([None, 0, "\t"])) for value in values])
    assert laid_out == [[json.dumps(value, indent=2), leaves(value)] for value in values]
