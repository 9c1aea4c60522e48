"""Saves a picture of each page, with sample data, in the folder given."""
import sys
import time
from pathlib import Path

from selenium.webdriver.common.keys import Keys

from harness import Receiver, RedisServer
from harness.admin import Admin
from harness.choosing import destination
from page import Page

CRM_HOOK = r"""
    echo "POST https://crm.example.com/leads"
    grep -q 'no-at-sign' || { echo "201 Created"; exit 0; }
    echo '422 Unprocessable Content: {"email": "is not an address"}' >&2
    [ "$WEBHOOK_ATTEMPT" = 1 ] && exit 75 || exit 65
"""
LOOKS = {"light": {}, "dark": {"scheme": "dark"}, "phone": {"width": 390, "height": 844},
         "dark-phone": {"width": 390, "height": 844, "scheme": "dark"}}


def send_samples(receiver):
    receiver.run("pause", "contracts")
    for number in range(1, 25):
        values = {"name": f"Sample visitor {number}", "email": f"sample{number}@example.com",
                  "message": "This is sample text.\nIt has a second line.", "newsletter": True}
        if number in (14, 23):
            values["email"] = "no-at-sign.example.com"
        receiver.deliver(f"dlv_sample_{number:04}", data={"form_name": "Contact", "values": values})
        if number % 3 == 0:
            receiver.deliver(f"dlv_sample_1{number:03}", endpoint="pages", type="page.published")
        if number % 7 == 0:
            receiver.deliver(f"evt_sample_{number:04}", endpoint="contracts", type="signature.signed")
    receiver.deliver("dlv_sample_0001")
    receiver.deliver("dlv_sample_2000", endpoint="pages", type="domain.verified")
    receiver.deliver(timestamp=int(time.time()) - 900)
    receiver.deliver(secret="a renewed secret")


def main(folder, page, receiver, redis):
    def save(name, fragment, text, looks=LOOKS):
        page.go(fragment)
        page.wait_for(text, "body")
        for look in looks:
            page.emulate(**LOOKS[look])
            page.run("scrollTo(0, 0)")
            page.driver.save_screenshot(str(folder / f"{name}-{look}.png"))
        page.emulate()

    admin = Admin(receiver, {
        "forms": {"hook": None},
        "forms-crm": destination("forms", hook=receiver.script("crm", CRM_HOOK), retry="50ms"),
        "forms-mail": destination("forms", hook="true"),
        "forms-jobs": destination("forms", hook="true", when="form == Application"),
        "pages": {"hook": "true", "events": "page.*"},
        "contracts": {"sender": "legalstack"},
        "newsletter": {"sender": "lobsite"},
    }, {"redis": redis.url})
    page.driver.get(admin.url)
    save("sign-in", "/", "Admin token")
    page.sign_in(admin.url)
    save("empty-events", "/events", "No events yet", ["light"])
    save("empty-rejected", "/rejected", "No rejected", ["light"])

    send_samples(receiver)
    dead = admin.wait_for_events(2, state="dead")[0]
    page.wait_for("Dead events", ".banner")
    save("overview", "/overview", "Replay dead")
    save("events", "/events", "dlv_sample")
    page.tick("dlv_sample_2000")
    page.press(Keys.TAB)
    save("focus", "/events", "Replay 1", ["light", "phone"])
    receiver.run("alerts", "clear")
    page.wait_for_all(".health", ["1 problem"])
    save("event", f"/events/forms-crm/{dead['token']}", "Form values")
    page.click("JSON")
    page.click("Delete")
    save("dialog", f"/events/forms-crm/{dead['token']}", "Cancel", ["dark"])
    page.click("Cancel")
    save("rejected", "/rejected", "Stale")
    save("rejection", page.find("tbody a").get_attribute("hash"), "Download")
    page.click("Recover")
    save("tolerance", page.run("return location.hash"), "Cancel", ["light"])
    redis.kill()
    receiver.deliver()
    page.wait_for("Redis cannot be used", ".banner")
    save("redis-down", "/overview", "cannot be read", ["light"])
    save("redis-down-events", "/events", "cannot be shown", ["phone"])


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    browser = Page(Path(sys.argv[1]))
    with browser.driver, RedisServer() as server, Receiver() as sample:
        main(Path(sys.argv[1]), browser, sample, server.start())
