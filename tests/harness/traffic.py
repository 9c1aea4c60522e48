"""Deliveries that flow while a test does something else."""
import itertools
import threading
from http.client import HTTPException

from .processes import wait_until


class Traffic:
    """Sends each event once, as LinkHarbor does, and notes which got a 200."""

    def __init__(self, receiver, senders=4):
        self.receiver = receiver
        self.acknowledged = []
        self.numbers = itertools.count()
        self.ending = threading.Event()
        self.threads = [threading.Thread(target=self._send) for _ in range(senders)]

    def _send(self):
        while not self.ending.wait(0.003):
            id = f"event-{next(self.numbers)}"
            try:
                if self.receiver.deliver(id).status == 200:
                    self.acknowledged.append(id)
            except (OSError, HTTPException):
                self.ending.wait(0.02)

    def wait_for_more(self, count):
        goal = len(self.acknowledged) + count
        wait_until(lambda: len(self.acknowledged) >= goal, f"{count} more deliveries")

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.ending.set()
        for thread in self.threads:
            thread.join()
