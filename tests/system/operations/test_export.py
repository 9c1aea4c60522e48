"""events export, and the periods that it shares with the other commands and the API."""
import csv
import io
import json
import os
import random
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from harness import PROGRAM, wait_until
from harness.admin import Admin
from harness.choosing import destination
from harness.operating import accept, ids


def submit(receiver, id, values, **options):
    accept(receiver, id, data={"form_name": "Quote", "values": values}, **options)


def table(receiver, *options):
    text = receiver.run("events", "export", "--format", "csv", *options, text=False).stdout.decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert len(set(header)) == len(header) and all(len(row) == len(header) for row in rows)
    return [dict(zip(header, row)) for row in rows]


def answers(row):
    return {name: value for name, value in row.items() if value and not name.startswith("webhook_")}


def test_jsonl_has_whole_events_oldest_first(receiver):
    receiver.start()
    accept(receiver, "small")
    accept(receiver, "large", data="x" * 100_000)
    wait_until(lambda: len(receiver.events("--state", "done")) == 2, "both hooks")
    exported = [json.loads(line) for line in receiver.run("events", "export").stdout.splitlines()]
    assert exported == [receiver.json("events", "show", "main", id)[0] for id in ("small", "large")]
    assert "neither jsonl nor csv" in receiver.run("events", "export", "--format", "xls", status=2).stderr
    with open("/dev/full", "w") as full:
        failed = subprocess.run([PROGRAM, "-c", receiver.config, "events", "export"], stdout=full, stderr=subprocess.PIPE)
    assert failed.returncode == 1 and b"No space left" in failed.stderr


def test_csv_has_each_submission_once(make_receiver):
    receiver = make_receiver({"acme": {"hook": None}, "acme-mail": destination("acme"), "acme-crm": destination("acme"),
                              "bolt": {}, "archive": {}}).start()
    submit(receiver, "1", {"name": "Ann"})
    submit(receiver, "2", {"name": "Bob", "topics": ["a", "b"], "age": -3, "none": None})
    accept(receiver, "page", type="page.published")
    submit(receiver, "1", {"name": "Ann"}, endpoint="bolt")
    receiver.run("events", "replay", "acme-mail", "1", "--to", "archive")

    rows = table(receiver)
    assert [(row["webhook_endpoint"], row["webhook_id"], row["webhook_form"]) for row in rows] == [
        ("acme", "1", "Quote"), ("acme", "2", "Quote"), ("bolt", "1", "Quote")]
    assert answers(rows[1]) == {"name": "Bob", "topics": '["a","b"]', "age": "-3"}
    assert len(table(receiver, "-e", "acme", "-e", "acme-*")) == 2
    assert "acme-mail, acme-crm" in receiver.run("events", "export", "-e", "acme").stderr

    receiver.configure({"bolt": {}}).run("reload")
    assert [row["webhook_id"] for row in table(receiver, "-e", "acme-*")] == ["1", "2"]


def test_a_visitors_names_and_text_stay_text(receiver):
    receiver.start()
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " \t=1", "\u00a0=1", "\uff1d1", "\r\n=1"]
    submit(receiver, "=id", {text: text for text in formulas})
    submit(receiver, "odd", {"webhook_id": "mine", "Name": "a\0b\x1b\ud83d", "name": 'x";=1,\r\n"', "": "unnamed"})
    first, second = table(receiver)
    assert first["webhook_id"] == "'=id" and answers(first) == {"'" + text: "'" + text for text in formulas}
    assert (second["webhook_id"], second["webhook_id_"]) == ("odd", "mine")
    assert answers(second) == {"Name": r"a\x00b\x1b\xed\xa0\xbd", "name": 'x";=1,\r\n"', "": "unnamed"}


def test_any_fields_come_back_and_those_past_500_share_a_column(receiver):
    receiver.start()
    chance = random.Random(13)

    def text():
        return "a" + "".join(chance.choices('aAb ,;"\'\\\n\té😀=', k=chance.randrange(8)))

    forms = [{text(): text() for _ in range(60)} for _ in range(20)] + [{"n" * 2000: "long"}]
    for number, form in enumerate(forms):
        submit(receiver, str(number), form)
    rows = table(receiver)
    assert len(rows[0]) == 6 + 500 + 1
    assert [answers(row) | json.loads(row["webhook_other_fields"] or "{}") for row in rows] == forms


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_memory_does_not_grow_with_the_events(make_receiver, format):
    receiver = make_receiver().start()
    receiver.run("pause", "main")

    def peak_kb_with_more(numbers):
        for number in numbers:
            submit(receiver, str(number), {"text": "x" * 200_000})
        # A child's own peak would count the memory of the Python that it was forked from.
        env = receiver.env | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        command = [PROGRAM, "-c", receiver.config, "events", "export", "--format", format]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env) as export:
            export.stdout.read(numbers.stop * 200_000 - 150_000)
            with open(f"/proc/{export.pid}/status") as status:
                [peak] = [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
            export.stdout.read()
        assert export.returncode == os.EX_OK
        return peak

    few = peak_kb_with_more(range(10))
    assert peak_kb_with_more(range(10, 110)) < few + 5000


def test_since_includes_its_instant_and_until_leaves_it_out(receiver):
    admin = Admin(receiver)
    for id in "abc":
        accept(receiver, id)
        assert receiver.deliver(secret="f" * 32).status == 401
        receiver.run("status")  # This takes longer than the millisecond by which times are kept.
    at = receiver.events()[1]["received_at"]
    instant = datetime.fromisoformat(at.replace("Z", "+00:00"))
    elsewhere = instant.astimezone(timezone(timedelta(hours=5, minutes=30))).isoformat()
    yesterday, next_week = (str((instant + timedelta(days)).date()) for days in (-1, 7))

    assert ids(receiver, "--since", at) == ids(receiver, "--since", elsewhere) == ["c", "b"]
    assert ids(receiver, "--until", at) == [event["id"] for event in admin.events(until=elsewhere)] == ["a"]
    assert ids(receiver, "--since", yesterday, "--until", next_week) == ["c", "b", "a"]
    assert ids(receiver, "--until", yesterday) == ids(receiver, "--until", "1h") == admin.events(since=next_week) == []
    wait_until(lambda: len(receiver.json("rejected", "list")) == 3, "the rejected requests")
    assert len(receiver.json("rejected", "list", "--until", at)) == admin.get("refusals", until=at)["total"] == 1
    for wrong in "2027-02-30", "01/02/2027", "2027-01-01T08:00:00", "":
        assert "date such as" in receiver.run("events", "list", "--since", wrong, status=2).stderr
    assert "later" in admin.get("events", status=400, since=at, until=at)["error"]
