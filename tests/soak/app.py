"""The web app that the forwarding endpoint posts to."""
import hashlib
import http.server
import threading
import time
from contextlib import suppress


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(OSError):  # The receiver can be killed at any point.
            super().handle()

    def do_POST(self):
        """Records a run as checker.py reads it, and only then answers."""
        start, length = time.time(), int(self.headers.get("Content-Length", -1))
        if len(body := self.rfile.read(length)) != length:
            return
        with open(self.server.runs_file, "a") as runs:
            runs.write(f"\n{self.headers['Soak-Life']} {self.headers['Webhook-Endpoint']} "
                       f"{start} {start} {hashlib.md5(body).hexdigest()}\n")
        self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    def log_message(self, *_):
        pass


class App(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, runs_file):
        super().__init__(("127.0.0.1", 0), Handler)
        self.runs_file, self.url = runs_file, f"http://127.0.0.1:{self.server_port}/"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
