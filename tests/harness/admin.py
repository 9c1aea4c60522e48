"""A running receiver with its admin listener."""
import http.client
import json
import re
from collections import namedtuple
from urllib.parse import urlencode

from .processes import PATIENCE, free_port, wait_until

TOKEN = "an-admin-token-for-tests-0123456789"


class Answer(namedtuple("Answer", "status body headers")):
    @property
    def json(self):
        return json.loads(self.body)


class Admin:
    """Configures the receiver as Receiver.configure does, and starts it."""

    def __init__(self, receiver, endpoints=None, server=None, token=TOKEN, **main):
        self.receiver = receiver
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.token_file = receiver.folder / "admin-token"
        self.token_file.write_text(f"{token}\n")
        self.server = {"admin_listen": f"127.0.0.1:{self.port}",
                       "admin_token_file": token and self.token_file} | (server or {})
        self.configure(endpoints, **main)
        receiver.start()

    def configure(self, endpoints=None, **main):
        self.receiver.configure(endpoints, self.server, **main)

    def request(self, method, path, body=None, headers=None, token=TOKEN):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            credentials = {"Authorization": f"Bearer {token}"} if token else {}
            connection.request(method, path, body, credentials | (headers or {}))
            answer = connection.getresponse()
            return Answer(answer.status, answer.read(), answer.headers)
        finally:
            connection.close()

    def get(self, path, status=200, **parameters):
        answer = self.request("GET", f"/api/{path}?{urlencode(parameters)}")
        assert answer.status == status, answer.body
        return answer.json

    def post(self, path, status=200, **parameters):
        answer = self.request("POST", f"/api/{path}", json.dumps(parameters))
        assert answer.status == status, answer.body
        return answer.json

    def events(self, **filters):
        return self.get("events", **filters)["events"]

    def wait_for_events(self, count, **filters):
        wait_until(lambda: len(self.events(limit=1000, **filters)) == count,
                   f"{count} events with {filters}")
        return self.events(limit=1000, **filters)

    def metrics(self):
        """By name and labels as they are written, without the common prefix."""
        answer = self.request("GET", "/metrics", token=None)
        assert answer.status == 200
        samples = re.findall(r"^webhook_receiver_(\S+) (\S+)$", answer.body.decode(), re.M)
        return {series: float(value) for series, value in samples}
