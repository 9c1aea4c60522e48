"""One browser for each worker."""
import pytest

from page import Page
from relay import Relay


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    page = Page(tmp_path_factory.mktemp("downloads"))
    yield page
    page.driver.quit()


@pytest.fixture
def page(browser, make_receiver):  # so that it leaves before the receiver does
    yield browser
    faults = browser.faults()
    browser.leave()
    assert faults == []


@pytest.fixture
def make_relay(page):
    made = []
    yield lambda *arguments: made.append(Relay(*arguments)) or made[-1]
    for relay in made:
        relay.close()
