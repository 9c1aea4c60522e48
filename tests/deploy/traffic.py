"""A sender, and many of them at once."""
import http.client
import json
import socket
import ssl
import threading
import time
import uuid

from harness import Reply, event_body, sign, wait_until
from sandbox import CLIENT

DOMAIN = "hooks.example.com"
PATH = "/webhooks/linkharbor"


class Sender(http.client.HTTPConnection):
    """Calls the proxy over TLS, trusting only that authority; with none, the receiver itself."""

    def __init__(self, authority=None):
        super().__init__(DOMAIN)
        self.tls = authority and ssl.create_default_context(cafile=authority)

    def connect(self):
        self.sock = socket.create_connection(("127.0.0.1", 443 if self.tls else 8080), timeout=60,
                                             source_address=(CLIENT, 0))
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.tls:
            self.sock = self.tls.wrap_socket(self.sock, server_hostname=DOMAIN)

    def deliver(self, id=None, body=None, headers=None, **signing):
        body = body or event_body("linkharbor", id or str(uuid.uuid4()))
        self.request("POST", PATH, body, sign("linkharbor", body, **signing) | (headers or {}))
        reply = self.getresponse()
        return Reply(reply.status, reply.read().decode(errors="replace"), reply.headers)


class Traffic:
    """Senders that never retry. Leaving the block fails unless every delivery got a 200."""

    def __init__(self, authority=None, pause=0.005, sizes=(100, 100, 100, 200_000)):
        self.ids, self.failures, self.sent_at = [], [], {}
        self.longest_wait = 0
        self.ended = threading.Event()
        self.threads = [threading.Thread(target=self._send, args=(Sender(authority), pause, size))
                        for size in sizes]

    def _send(self, sender, pause, size):
        while not self.ended.wait(pause):
            id = str(uuid.uuid4())
            self.sent_at[sender] = time.monotonic()
            try:
                reply = sender.deliver(body=event_body("linkharbor", id, data={"text": "x" * size}))
                assert reply.status == 200, reply.outcome
                self.ids.append(id)
                self.longest_wait = max(self.longest_wait, time.monotonic() - self.sent_at[sender])
            except (AssertionError, OSError, http.client.HTTPException) as failure:
                self.failures.append(repr(failure))
                break
        sender.close()

    def _wait(self, condition, what):
        wait_until(lambda: self.failures or condition(), what)
        assert not self.failures

    def wait_for_more(self):
        """Until every sender has had a reply to a delivery that it began after this call."""
        for _ in range(2):
            now = time.monotonic()
            self._wait(lambda: sum(at > now for at in list(self.sent_at.values()))
                       == len(self.threads), "more deliveries")

    def wait_until_held(self, seconds=0.5):
        self._wait(lambda: time.monotonic() - max(self.sent_at.values()) > seconds, "a standstill")

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        self.wait_for_more()
        return self

    def __exit__(self, *_):
        self.ended.set()
        for thread in self.threads:
            thread.join()
        assert not self.failures


def wait_for_events(ids, *files):
    """Waits until append-jsonl has written exactly these events, and returns its lines."""
    def lines():
        return [json.loads(line) for file in files if file.exists()
                for line in file.read_text().split("\n")[:-1]]

    wait_until(lambda: {line["id"] for line in lines()} >= set(ids), "the hook's lines", 90)
    assert {line["id"] for line in lines()} == set(ids)
    return lines()
