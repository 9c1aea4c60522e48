"""HTTP byte by byte, for requests that a polite client would not send."""
import http.client
import socket
from pathlib import Path

from .processes import PATIENCE, wait_until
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

    def wait_until_read(self):
        """Waits until the server has read all that was sent. Socket buffers can hold megabytes."""
        ours, theirs = (f"0100007F:{port:04X}" for _, port in (self.getsockname(), self.getpeername()))

        def is_read():
            rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines()[1:])
            queues = {(row[1], row[2]): [int(size, 16) for size in row[4].split(":")] for row in rows}
            unsent, unread = queues.get((ours, theirs), [1])[0], queues.get((theirs, ours), [1, 1])[1]
            return unsent == unread == 0

        wait_until(is_read, "the server to read what was sent")

    def is_hung_up(self):
        """Waits for the server's next move."""
        try:
            return self.recv(1) == b""
        except ConnectionResetError:
            return True
