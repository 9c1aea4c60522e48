import json
import subprocess

import pytest

from harness.shipped import HOOKS
from harness.web import WebService


@pytest.fixture
def hook(tmp_path):
    """Starts a shipped hook as the receiver does. A variable that is None is left out."""
    def run(name, body, *arguments, id="evt_1", type="form.submission", sender="lobsite", prefix=(), **more):
        environment = {
            "PATH": "/usr/bin:/bin", "WEBHOOK_ENDPOINT": "forms", "WEBHOOK_SENDER": sender,
            "WEBHOOK_EVENT_ID": id, "WEBHOOK_EVENT_TYPE": type, "WEBHOOK_ATTEMPT": "1",
            "WEBHOOK_RECEIVED_AT": "2027-01-01T10:00:00.000Z",
            "WEBHOOK_CONTENT_TYPE": "application/json", **more}
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        return subprocess.run([*prefix, HOOKS / name, *arguments], input=body, cwd=tmp_path,
                              env={name: value for name, value in environment.items() if value is not None},
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=60)
    return run


@pytest.fixture
def service():
    with WebService() as service:
        yield service
