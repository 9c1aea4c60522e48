"""HTTP byte by byte, for requests that a polite client would not send."""
import http.client
import socket

from .processes import PATIENCE
from .receiver import Reply


def head(path, headers, method="POST"):
    """headers is a dict, or pairs where a name repeats."""
    pairs = headers.items() if isinstance(headers, dict) else headers
    lines = [f"{method} {path} HTTP/1.1", "Host: test", *(f"{k}: {v}" for k, v in pairs), "", ""]
    return "\r\n".join(lines).encode("latin-1")


def chunked(body, size):
    pieces = [body[i:i + size] for i in range(0, len(body), size)] + [b""]
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces)


class Wire(socket.socket):
    def __init__(self, port, first_bytes=b""):
        super().__init__()
        self.settimeout(PATIENCE)
        self.connect(("127.0.0.1", port))
        self.sendall(first_bytes)

    def reply(self):
        reply = http.client.HTTPResponse(self)
        reply.begin()
        return Reply(reply.status, reply.read().decode(), reply.headers)

    def is_hung_up(self):
        """Waits for the server's next move."""
        try:
            return self.recv(1) == b""
        except ConnectionResetError:
            return True
