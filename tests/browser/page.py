"""Headless Chromium, or with TEST_BROWSER=firefox Firefox, driven as a user would."""
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import (ElementClickInterceptedException, NoSuchElementException,
                                        StaleElementReferenceException)
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.select import Select

from harness import wait_until
from harness.admin import TOKEN
from harness.processes import free_port

IDS = "tbody .id"
MARKUP = '<img src=x onerror="window.hacked=1"></pre></td><script>window.hacked=1</script>'
IS_FIREFOX = os.environ.get("TEST_BROWSER") == "firefox"

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--no-proxy-server", "--hide-scrollbars", "--lang=en-US"]

# It notes faults, and takes the page's clock over. Pauses between refreshes get shorter, and time
# limits run out only when a test skips ahead.
WATCH = """
if (window.timers) return;
window.timers = new Map();
window.faults = [];
for (const name of ['error', 'unhandledrejection', 'securitypolicyviolation']) {
  addEventListener(name, (event) => faults.push(`${name}: ${event.message ?? event.reason ?? event.violatedDirective}`));
}
const [set, clear] = [setTimeout, clearTimeout];
window.setTimeout = (run, ms, ...rest) => {
  const id = set(() => { timers.delete(id); run(...rest); }, ms > 2000 ? 1e8 : ms / (ms === 2000 ? 8 : 1));
  timers.set(id, { run: () => run(...rest), ms });
  return id;
};
window.clearTimeout = (id) => { timers.delete(id); clear(id); };
dispatchEvent(new Event('refresh'));
"""
SKIP = """
for (const [id, timer] of [...timers]) {
  timer.ms -= arguments[0];
  if (timer.ms <= 0) { clearTimeout(id); timer.run(); }
}
"""


def program(name):
    variable = name.upper().replace("-", "_")
    found = shutil.which(os.environ.get(variable, name))
    assert found, f"{name} is not on PATH; install it, or name it in {variable}"
    return found


def patiently(action, what):
    """Tries again while the page is still drawing."""
    def attempt():
        try:
            return action()
        except (ElementClickInterceptedException, NoSuchElementException, StaleElementReferenceException):
            return None

    return wait_until(attempt, what)


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=ChromiumService(program("chromedriver")), options=options)


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    for name, value in {"browser.download.folderList": 2, "browser.download.dir": str(downloads),
                        "browser.download.alwaysOpenPanel": False, "network.proxy.type": 0,
                        "ui.primaryPointerCapabilities": 6}.items():  # a mouse
        options.set_preference(name, value)
    service = FirefoxService(program("geckodriver"), port=free_port(), log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


class Page:
    def __init__(self, downloads):
        self.downloads = downloads
        self.driver = (firefox if IS_FIREFOX else chromium)(downloads)
        self.emulate()

    def emulate(self, width=1280, height=800, scheme="light"):
        """Firefox keeps its colours, and may stay somewhat wider than a phone."""
        if IS_FIREFOX:
            self.driver.set_window_size(width, height)
            return
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def sign_in(self, url, token=TOKEN):
        self.driver.get(url)
        self.run(WATCH)
        self.find("#token").send_keys(token, Keys.ENTER)
        self.find("nav")

    def reload(self):
        self.driver.refresh()
        self.run(WATCH)

    def leave(self):
        self.look_away()
        self.driver.get("about:blank")
        self.emulate()
        for file in self.downloads.iterdir():
            file.unlink()

    def skip(self, seconds):
        self.run(SKIP, seconds * 1000)

    def go(self, fragment):
        self.run("location.hash = arguments[0]", fragment)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return patiently(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def table(self, label):
        self.find(f'table[aria-label="{label}"]')
        return list(zip(*(self.texts(f'table[aria-label="{label}"] {cell}') for cell in ("th", "td"))))

    def wait_for(self, text, selector="main"):
        wait_until(lambda: any(text in each for each in self.texts(selector)), f"{text!r} in {selector}")

    def wait_for_all(self, selector, expected):
        try:
            wait_until(lambda: self.texts(selector) == expected)
        except AssertionError:
            assert self.texts(selector) == expected

    def control(self, label, within="body"):
        path = f'.//*[self::button or self::a or self::summary][normalize-space() = "{label}"][not(@aria-busy)]'
        return patiently(lambda: self.find(within).find_element(By.XPATH, path), label)

    def click(self, label, within="body"):
        patiently(lambda: self.control(label, within).click() or True, label)

    def double_click(self, label, between):
        """The second click comes once `between` has returned, as it does after a quick answer."""
        button = self.control(label)
        button.click()
        between()
        wait_until(lambda: button.get_attribute("aria-busy") is None)
        self.run("arguments[0].dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true, detail: 2}))", button)
        assert button.get_attribute("aria-busy") is None

    def click_again(self, x, y):
        """The second half of a double click, on whatever is at that point now. Only Chromium can."""
        for kind in ("mousePressed", "mouseReleased"):
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
                "type": kind, "x": x, "y": y, "button": "left", "clickCount": 2})

    def choose(self, name, value):
        patiently(lambda: Select(self.find(f"[name={name}]")).select_by_value(value) or True, value)

    def tick(self, id):
        patiently(lambda: self.find(f'[aria-label="Select {id}"]').click() or True, id)

    def point_at(self, selector):
        webdriver.ActionChains(self.driver, duration=0).move_to_element(self.find(selector)).perform()

    def look_away(self):
        """Takes the pointer and the focus off the rows."""
        actions = webdriver.ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(1, 1)
        actions.perform()
        self.run("document.activeElement.blur(); scrollTo(0, 0)")

    def top_of(self, selector):
        return self.run("return Math.round(arguments[0].getBoundingClientRect().top)", self.find(selector))

    def is_on_screen(self, selector):
        return self.run("""const box = arguments[0].getBoundingClientRect();
            return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight""", self.find(selector))

    def fits_its_width(self):
        return self.run("return document.documentElement.scrollWidth <= innerWidth")

    def download(self, name):
        file = self.downloads / name
        wait_until(lambda: list(self.downloads.iterdir()) == [file] and file.stat().st_size, name)
        content = file.read_bytes()
        file.unlink()
        return content

    def open_event(self, event):
        self.go(f"/events/{event['endpoint']}/{event['token']}")
        self.wait_for(event["id"][:20].replace("\u200b", r"\u200b"), '[aria-label="Details"]')
        self.find(".body header")

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    @property
    def focus(self):
        return self.run("const e = document.activeElement; return e.ariaLabel ?? e.textContent")

    def tab_to(self, label, backwards=False):
        """Past the end of the page, Firefox gives the focus to its own toolbar."""
        for _ in range(40):
            keys = webdriver.ActionChains(self.driver)
            if backwards:
                keys.key_down(Keys.SHIFT)
            keys.send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
            if self.focus == label:
                return
        raise AssertionError(f"the keyboard cannot reach {label!r}")

    def faults(self):
        """Script errors and breaches of the policy. A refused request is neither."""
        noted = self.run("return window.faults?.splice(0) ?? []")
        logged = [] if IS_FIREFOX else self.driver.get_log("browser")
        return noted + [entry["message"] for entry in logged if entry["level"] == "SEVERE" and entry["source"] != "network"]
