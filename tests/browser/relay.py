"""A proxy before the admin listener, which can be slow or broken for some paths."""
import http.server
import threading


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        relay = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body, headers = 404, b"another site", {"Content-Type": "text/html"}
        if relay.stalled and relay.stalled in self.path:
            relay.held.append(self.path)
            relay.released.wait()
        if relay.broken and relay.broken in self.path:
            status = 502
        elif self.path.startswith(relay.prefix + "/"):
            passed = {name: value for name, value in self.headers.items() if name not in ("Host", "Authorization")}
            status, body, headers = relay.admin.request(self.command, self.path[len(relay.prefix):], sent, passed)
        relay.answered.append((self.command, status))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Relay(http.server.ThreadingHTTPServer):
    """It adds the token itself. Paths that hold the text in `broken` get 502."""
    request_queue_size = 64

    def __init__(self, admin, prefix=""):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.admin, self.prefix, self.url = admin, prefix, f"http://127.0.0.1:{self.server_port}{prefix}/"
        self.stalled = self.broken = None
        self.held, self.answered, self.released = [], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stall(self, text):
        self.held, self.released, self.stalled = [], threading.Event(), text

    def release(self):
        self.stalled = None
        self.released.set()

    def handle_error(self, *_):
        pass  # The browser hangs up on calls that it has given up.

    def close(self):
        self.release()
        self.shutdown()
        self.server_close()
