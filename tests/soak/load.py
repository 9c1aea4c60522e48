"""The senders: unique deliveries, each repeated until it gets a 200, duplicates and forgeries."""
import hashlib
import itertools
import random
import re
import socket
import threading
import time
from collections import Counter

from checker import Refusal, Sent
from endpoints import FAILING, KEYED, KEYS, SENDERS, SOURCE, TAKERS
from harness import SECRET, sign

CONNECTIONS = 24
SHARES = {"forms": 139, "leads": 40, SOURCE: 20, "pages": 1}  # a process for each event is slow
KINDS = {"quote": 1, "note": 2, "order": 6, "spam": 1}
SIZES = {400: 9000, 3000: 969, 30_000: 20, 100_000: 10, 1_200_000: 1}  # the most bytes: how often
FAILING_SIZES = {400: 1, 60_000: 1, 600_000: 1}
OLDEST_DUPLICATE = 2  # seconds; with the longest outage on top, that is still within dedup_ttl
CONTENT_LENGTH = re.compile(rb"content-length: (\d+)", re.I)


def pick(chance, weights):
    return chance.choices(list(weights), weights.values())[0]


class Delivery:
    """The same for the same seed and number."""

    def __init__(self, seed, number, begun, shares=SHARES, sizes=SIZES):
        chance = self.chance = random.Random(f"{seed}/{number}")
        self.endpoint, kind = pick(chance, shares), pick(chance, KINDS)
        self.takers = TAKERS[kind] if self.endpoint == SOURCE else (self.endpoint,)
        self.customer = chance.randrange(KEYS)
        text = chance.randbytes(chance.randrange(pick(chance, sizes)) // 2).hex().encode()
        tail = b"\xff\0" if chance.random() < 0.01 and self.endpoint != SOURCE else "é".encode()
        self.id = f"event-{number}"
        self.body = b'{"id":"%b","data":{"kind":"%b","customer":%d,"text":"%b%b"}}' % (
            self.id.encode(), kind.encode(), self.customer, text, tail)
        self.begun, self.timestamp = begun, int(begun)

    @property
    def events(self):
        digest = hashlib.md5(self.body).hexdigest()
        return [(taker, digest) for taker in self.takers]

    def request(self, delivery_id=None, secret=SECRET, signed_body=None):
        headers = sign(SENDERS[self.endpoint], signed_body or self.body, secret, self.timestamp,
                       delivery_id or self.id)
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return (f"POST /{self.endpoint} HTTP/1.1\r\nHost: soak\r\n{lines}"
                f"Content-Length: {len(self.body)}\r\n\r\n").encode() + self.body

    def forge(self):
        """Turns this into an event that nobody signed, or not lately, and returns its request."""
        original = self.body
        self.body, self.id = original.replace(b"event-", b"forged-"), f"forged-{self.id}"
        kind = self.chance.choice(["secret", "body", "age"])
        self.timestamp -= 86400 * (kind == "age")
        return self.request(secret="guess" if kind == "secret" else SECRET,
                            signed_body=original if kind == "body" else None)


class Connection:
    def __init__(self, port):
        self.port, self.socket = port, None

    def send(self, request):
        """Returns the status, or None where there was no answer."""
        try:
            if not self.socket:
                self.socket = socket.create_connection(("127.0.0.1", self.port))
            self.socket.sendall(request)
            reply = b""
            while not self._is_whole(reply):
                reply += (more := self.socket.recv(4096))
                if not more:
                    raise ConnectionError
        except OSError:
            self.close()
            return None
        return int(reply[9:12])

    @staticmethod
    def _is_whole(reply):
        head, blank, body = reply.partition(b"\r\n\r\n")
        return blank and len(body) >= int(CONTENT_LENGTH.search(head)[1])

    def close(self):
        if self.socket:
            self.socket.close()
        self.socket = None


class Load:
    """Sends to the healthy endpoints as fast as it can, but only as many as allow() has let it.
    One more sender never lets up on the failing endpoint."""

    def __init__(self, seed, ports, tolerance):
        self.seed, self.ports, self.tolerance = seed, ports, tolerance
        self.events, self.forged, self.refusals = {}, set(), []
        self.begun = []  # when each delivery was
        self.allowed = self.moment = self.ended = 0
        self.failing_pause = 0  # seconds between its deliveries
        self.reached = threading.Event()
        self.ending = False
        self.change = threading.Condition()
        self.tallies = [Counter() for _ in range(CONNECTIONS + 1)]
        self.threads = [threading.Thread(target=self._send if index else self._send_failing,
                                         args=(tally,), daemon=True)
                        for index, tally in enumerate(self.tallies)]
        for thread in self.threads:
            thread.start()

    def allow(self, total, moment=0):
        """self.reached is set once that many have begun."""
        with self.change:
            self.allowed, self.moment = total, moment
            self.reached.clear()
            if len(self.begun) >= moment:
                self.reached.set()
            self.change.notify_all()

    def finish(self):
        """Returns the counts."""
        with self.change:
            self.ending = True
            self.change.notify_all()
        for thread in self.threads:
            thread.join()
        return sum(self.tallies, Counter())

    def _numbers(self):
        while True:
            with self.change:
                self.change.wait_for(lambda: len(self.begun) < self.allowed or self.ending)
                if (number := len(self.begun)) == self.allowed:
                    return
                self.begun.append(time.time())
                if number + 1 == self.moment:
                    self.reached.set()
            yield number
            with self.change:
                self.ended += 1

    def _note(self, delivery, status):
        acknowledged = time.time() if status == 200 else None
        for event in delivery.events:
            key = delivery.customer if event[0] == KEYED else None
            self.events[event] = Sent(delivery.begun, acknowledged, key)

    def _post(self, connections, delivery, request):
        """A key keeps to one receiver, since two receivers' spools have no order between them."""
        connection = (connections[delivery.customer % len(connections)]
                      if KEYED in delivery.takers else random.choice(connections))
        sent = time.time()
        status = connection.send(request)
        if status == 503:
            self.refusals.append(Refusal(connection.port, sent, time.time()))
        if random.random() < 0.01:
            connection.close()
        return status

    def _send(self, tally):
        connections = [Connection(port) for port in self.ports]
        for number in self._numbers():
            delivery = Delivery(self.seed, number, self.begun[number])
            request = delivery.request()
            while (status := self._post(connections, delivery, request)) != 200:
                tally[f"answered {status}" if status else "unanswered"] += 1
                if status == 400 and time.time() > delivery.timestamp + self.tolerance:
                    break  # Signed anew, it could come too late to be known as a duplicate.
                time.sleep(0.02)
            self._note(delivery, status)
            tally["deliveries" if status == 200 else "given up as stale"] += 1
            self._send_extra(connections, delivery, number, tally)
        for connection in connections:
            connection.close()

    def _send_extra(self, connections, delivery, number, tally):
        chance = delivery.chance
        luck = chance.random()
        if luck < 0.05:  # of an earlier one, which may still be under way
            earlier = max(number - int(2 ** chance.uniform(0, 11)), 0)
            while earlier < number and self.begun[earlier] < time.time() - OLDEST_DUPLICATE:
                earlier += 1
            delivery = Delivery(self.seed, earlier, self.begun[earlier])
            self._post(connections, delivery, delivery.request())
            tally["duplicates"] += 1
        elif luck < 0.10:  # Lobsite does not sign its delivery id
            self._post(connections, delivery, delivery.request(delivery_id=f"replay-{number}"))
            tally["duplicates"] += 1
        elif luck < 0.13:
            request = delivery.forge()
            self.forged.update(delivery.events)
            tally["forged"] += 1
            tally["forged accepted"] += self._post(connections, delivery, request) == 200

    def _send_failing(self, tally):
        connection = Connection(self.ports[0])
        for number in itertools.takewhile(lambda _: not self.ending, itertools.count()):
            delivery = Delivery(f"{self.seed}/failing", number, time.time(), {FAILING: 1},
                                FAILING_SIZES)
            status = connection.send(delivery.request())
            self._note(delivery, status)
            tally[f"{FAILING} {'acknowledged' if status == 200 else 'not acknowledged'}"] += 1
            time.sleep(self.failing_pause)
        connection.close()
