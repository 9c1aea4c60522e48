import pytest

from harness.web import WebService


@pytest.fixture
def app():
    with WebService() as service:
        yield service


@pytest.fixture
def forwarder(make_receiver, app):
    """Starts a receiver whose endpoint `main` forwards to app."""
    return lambda **settings: make_receiver(**{"hook": None, "forward": app.url} | settings).start()
