import http.server
import json
import ssl
import subprocess
import threading
from contextlib import ExitStack

import pytest

from harness.shipped import HOOKS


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


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        status, headers, body = server.replies.pop(0) if server.replies else (server.status, {}, b"the service's words")
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def make_service():
    """An HTTP server that gives the replies in .replies, and then .status. With a certificate, HTTPS."""
    with ExitStack() as stack:
        def make(pem=None):
            server = stack.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Handler))
            if pem:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(pem, pem.with_suffix(".key"))
                server.socket = context.wrap_socket(server.socket, server_side=True)
            server.requests, server.replies, server.status = [], [], 200
            server.origin = f"{'https' if pem else 'http'}://127.0.0.1:{server.server_port}"
            server.url = server.origin + "/leads?a[]=1"
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return server

        yield make


@pytest.fixture
def service(make_service):
    return make_service()
