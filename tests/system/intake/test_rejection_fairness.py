"""Forgeries do not push out the rejected requests that are worth recovering."""
import json
import os
import time

import pytest

from harness import event_body, sign, wait_until
from harness.wire import Wire, head

RENEWED = "fedcba9876543210fedcba9876543210"
SENDER = "203.0.113.7"
KB = 1 << 10


def send_real(receiver, id, **options):
    assert receiver.deliver(id, secret=RENEWED, headers={"X-Forwarded-For": SENDER}, **options).status == 401


def forge(receiver, clients, size, path="/main"):
    body = event_body("linkharbor", "forged", data={"text": "x" * size})
    headers = sign("linkharbor", body, "guess") | {"Content-Length": len(body)}
    with Wire(receiver.port) as wire:
        for client in clients:
            wire.sendall(head(path, headers | {"X-Forwarded-For": client}) + body)
            assert wire.reply().status == 401


def real_ids(receiver):
    ids = [json.loads(each["body"])["id"] for each in receiver.json("rejected", "show", "--limit=0")]
    return [id for id in ids if id != "forged"]


FLOODS = {
    "large, from the sender's own address": ([SENDER] * 8, 100 * KB),
    "large, from many addresses": ([f"198.51.100.{n}" for n in range(8)], 100 * KB),
    "small": (["198.51.100.1"] * 1000, 0),
    "small, from one IPv6 network": ([f"2001:db8::{n:x}" for n in range(1000)], 0),
    "small, from many addresses": ([f"10.0.{n // 250}.{n % 250}" for n in range(1000)], 0),
}


@pytest.mark.parametrize("flood", FLOODS)
def test_the_largest_holder_gives_way(make_receiver, flood):
    began = time.monotonic()
    receiver = make_receiver(rejected_size="256K").start()
    for id in "abc":
        send_real(receiver, id)
    for id in "de":  # a reload renews the allowance, so the second flood is written too
        forge(receiver, *FLOODS[flood])
        send_real(receiver, id)
        receiver.run("reload")
    receiver.stop()
    assert real_ids(receiver) == list("abcde")
    assert sum(path.stat().st_size for path in receiver.state_dir.glob("refusals/*/*")) <= 256 * KB
    most_lines = 3 + (time.monotonic() - began) // 10  # It is told again every 10 s.
    assert 1 <= len(receiver.log_lines("refusals.deleted", "endpoint=main", "rejected_size")) <= most_lines


def test_a_known_sender_finds_room_in_a_crowd(make_receiver):
    receiver = make_receiver(rejected_size="128K").start()
    assert receiver.deliver(headers={"X-Forwarded-For": SENDER}).status == 200
    for id in "ab":
        forge(receiver, *FLOODS["small, from many addresses"])
        send_real(receiver, id)
        receiver.run("reload")
    forge(receiver, *FLOODS["small, from many addresses"])
    receiver.stop()
    assert real_ids(receiver) == ["a", "b"]


def test_rejections_of_several_clients_and_sizes_are_recovered_in_order(receiver):
    receiver.start().run("pause", "main")
    ids = [f"e{number}" for number in range(12)]
    for number, id in enumerate(ids):
        receiver.deliver(id, secret=RENEWED, data={"text": "x" * 10 * KB * (number % 2)},
                         headers={"X-Forwarded-For": f"203.0.113.{number % 3}"})
        wait_until(lambda: len(receiver.json("rejected", "list")) == number + 1)
    receiver.configure(secret=RENEWED).run("rejected", "recover")
    assert [event["id"] for event in receiver.events()] == ids[::-1]


def test_rejections_hold_no_descriptors(make_receiver):
    receiver = make_receiver({f"e{number}": {} for number in range(40)}).start()
    for name in receiver.endpoints:
        forge(receiver, [SENDER], 0, f"/{name}")
    wait_until(lambda: len(receiver.json("rejected", "list", "--limit=0")) == 40)

    def open_files():
        try:
            return [os.readlink(each) for each in os.scandir(f"/proc/{receiver.pid}/fd")]
        except FileNotFoundError:
            return open_files()

    wait_until(lambda: not any("/refusals/" in path for path in open_files()), "a write or a sweep to end")
