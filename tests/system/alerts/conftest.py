import pytest

from harness.alerts import Inbox


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path)
