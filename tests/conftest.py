"""Fixtures for every suite below this folder. They end what they started."""
from contextlib import ExitStack

import pytest

from harness import Receiver, RedisServer


@pytest.fixture
def make_redis():
    """Takes the arguments of RedisServer, and starts it."""
    with ExitStack() as stack:
        yield lambda *lines, **options: stack.enter_context(RedisServer(*lines, **options)).start()


@pytest.fixture
def redis(make_redis):
    return make_redis()


@pytest.fixture
def make_mail_server(tmp_path_factory):
    """Takes the options of MailServer, and starts it."""
    from harness.mail import MailServer  # Only the tests of mail wait for this import.
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(MailServer(tmp_path_factory.mktemp("mail"), **options))


@pytest.fixture
def mail_server(make_mail_server):
    return make_mail_server()


@pytest.fixture
def make_receiver(request, make_redis):  # so that receivers stop before their Redis
    """Takes the arguments of Receiver, and does not start it."""
    made = request.node.receivers = []
    with ExitStack() as stack:
        def make(*arguments, **options):
            made.append(stack.enter_context(Receiver(*arguments, **options)))
            return made[-1]

        yield make


@pytest.fixture
def receiver(make_receiver):
    """Configured with the endpoint `main`, and not started."""
    return make_receiver()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if call.when == "call" and report.failed:
        for receiver in getattr(item, "receivers", []):
            if receiver.log_file.exists():
                report.sections.append((f"log of {receiver.url}", receiver.log[-6000:]))
