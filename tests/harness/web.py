"""A web service that hooks can post to."""
import http.server
import ssl
import threading


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        service.requests.append((self.path, self.headers, body))
        usual = (service.status, {}, b"the service's words")
        status, headers, text = service.replies.pop(0) if service.replies else usual
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)


class WebService(http.server.HTTPServer):
    """It gives self.replies, each a status, headers and a body, and after those self.status."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.requests, self.replies, self.status = [], [], 200
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.url = self.origin + "/leads?a[]=1"
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
