"""How long the dashboard's pages take in Chromium."""
import sys
import tempfile
from pathlib import Path

import servers
from harness import ROOT
from harness.admin import Admin
from large_store import ROOMY, fill, id_of
from tables import side_by_side

sys.path.append(str(ROOT / "tests/browser"))
from page import IDS, Page  # noqa: E402

# From the change of address until the frame after the one that has the element.
OPEN = """
const [fragment, selector, done] = arguments, began = performance.now();
addEventListener('hashchange', function look() {
  requestAnimationFrame(document.querySelector(selector) ? () => done(performance.now() - began) : look);
}, { once: true });
location.hash = fragment;
"""


def open_ms(page, fragment, selector):
    def once():
        page.go("/rejected")
        page.wait_for("Rejected", "h1")
        return page.driver.execute_async_script(OPEN, fragment, selector)

    return min(once() for _ in range(3))


def pages_with(page, endpoint_count, event_count):
    names = [f"e{number:04}" for number in range(endpoint_count)]
    with servers.Receiver() as receiver:
        admin = Admin(receiver, {name: servers.EXEC for name in names}, ROOMY)
        receiver.run("pause", "--all")
        fill(receiver, event_count, paths=[f"/{name}" for name in names])
        receiver.deliver(endpoint=names[0], data={f"field{number}": "x" * 80 for number in range(50_000)})
        large, small = (f"/events/{event['endpoint']}/{event['token']}" for event in admin.events(limit=2))
        page.sign_in(admin.url)
        times = {"the overview": open_ms(page, "/overview", ".card"),
                 "the list of events": open_ms(page, "/events", IDS),
                 "a search for the oldest event": open_ms(page, f"/events?search={id_of(0)}", IDS),
                 "an event of 1 KB": open_ms(page, small, ".body header"),
                 "an event of 5 MB": open_ms(page, large, ".body header")}
        page.leave()
        return {f"{title}, ms": time for title, time in times.items()}


def dashboard(count):
    with tempfile.TemporaryDirectory() as downloads:
        page = Page(Path(downloads))
        try:
            side_by_side("endpoints and events", {f"{endpoints:,} and {events:,}": pages_with(page, endpoints, events)
                                                  for endpoints, events in ((20, count // 100), (2000, count))})
        finally:
            page.driver.quit()
