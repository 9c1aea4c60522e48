"""A web service that hooks and forwards can post to."""
import http.server
import ssl
import threading
from collections import namedtuple

from .processes import wait_until

Request = namedtuple("Request", "path headers body")


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        try:
            super().handle()
        except OSError:
            pass  # Tests make clients leave at any point.

    def do_POST(self):
        service = self.server
        body = self.rfile.read(int(self.headers["Content-Length"])) if self.command == "POST" else None
        usual = (service.status, {}, b"the service's words")
        with service.lock:
            reply = service.replies.pop(0) if service.replies else usual
            service.requests.append(Request(self.path, self.headers, body))
        reply = reply(self) if callable(reply) else reply
        if not reply:
            self.close_connection = True
            return
        status, headers, text = reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(text)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class WebService(http.server.ThreadingHTTPServer):
    """It gives self.replies, each a status, headers and a body, and after those self.status.

    A reply may also be a function, which is given the handler and returns a reply, or None to
    close the connection.
    """
    request_queue_size = 256

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.requests, self.replies, self.status, self.connections = [], [], 200, []
        self.lock, self.released = threading.Lock(), threading.Event()
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.url = self.origin + "/leads?a[]=1"
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def hold(self, _handler):
        """A reply that comes only once self.released is set."""
        self.released.wait()
        return 200, {}, b""

    def wait_for(self, count=1):
        wait_until(lambda: len(self.requests) >= count, f"{count} requests")
        return self.requests

    def ids(self):
        return [request.headers["webhook-id"] for request in self.requests]

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()
