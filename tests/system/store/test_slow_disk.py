"""Where an fsync is slow, a burst is gathered into one batch, and queues claim in its transaction."""
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ROOT, wait_until
from harness.aof import only_file

SENDERS, COUNT = 24, 360
WORKER = """
    import json, os, sys
    ran = os.open("ran", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for line in sys.stdin:
        event = json.loads(line)
        os.write(ran, f"{event['id']}\\n".encode())
        print(event["seq"], "ok", flush=True)
"""


@pytest.fixture
def slow(receiver):
    """Each fsync of its Redis takes 20 ms."""
    library = receiver.folder / "slow_disk.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-DDELAY_MS=20", "-o", library, ROOT / "tests/bench/slow_disk.c"],
                   check=True)
    receiver.preload_into_redis(library)
    return receiver


def account(receiver, kind):
    return int(receiver.redis("HGET", "webhook-receiver:accounts", f"main {kind}"))


@pytest.mark.parametrize("key", [None, "json:data.customer"])
def test_a_burst_is_claimed_as_it_is_stored_and_runs_once(slow, key):
    slow.configure(hook=slow.script("worker", WORKER, sys.executable), hook_mode="worker", concurrency=8, key=key)
    slow.start()

    def deliver(number):  # Each twelfth is a duplicate, and a few have a body that is kept apart.
        data = {"customer": number % 100, "text": "x" * (70_000 if number % 100 == 50 else 10)}
        return slow.deliver(str(number - (number % 12 == 1)), data=data).word

    with ThreadPoolExecutor(SENDERS) as senders:
        words = list(senders.map(deliver, range(COUNT)))
    expected = [number for number in range(COUNT) if number % 12 != 1]
    assert (words.count("accepted"), words.count("duplicate")) == (len(expected), COUNT // 12)
    wait_until(lambda: slow.json("status")[0]["done"] == len(expected))
    assert sorted(map(int, (slow.folder / "ran").read_text().split())) == expected

    transactions = only_file(slow, "*.incr.aof").read_bytes().split(b"\r\nMULTI\r\n")
    assert any(b":receipt:" in each and b"}:claims\r\n" in each for each in transactions)
    # The queue tells Redis the sizes of finished events, and a deletion measures them.
    assert account(slow, "history") == account(slow, "events") > 0
    slow.run("events", "delete", "main", "--state", "done")
    assert account(slow, "history") == account(slow, "events") == 0
