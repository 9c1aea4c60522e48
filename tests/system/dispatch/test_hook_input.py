"""`pass` and `input = form`, in each of the ways to deliver."""
import gzip
import json
import sys

import pytest

from harness import event_body, sign
from harness.outcomes import deliver_all, lines_in, wait_for_states
from harness.web import WebService

WORKER = """
    import json, sys
    for line in sys.stdin:
        with open("lines", "a") as lines:
            lines.write(line)
        print(json.loads(line)["seq"], "ok", flush=True)
"""


class Way:
    """A receiver that delivers in one way, and what that way was given."""

    def __init__(self, name, receiver, app):
        self.name, self.receiver, self.app = name, receiver, app
        self.settings = {
            "exec": {}, "forward": {"hook": None, "forward": app.url},
            "worker": {"hook": receiver.script("worker", WORKER, sys.executable), "hook_mode": "worker"},
        }[name]

    def start(self, passes=(), **settings):
        return self.receiver.configure(**self.settings | settings | {"pass": list(passes)}).start()

    def given(self, count=1):
        """For each event: its values, its body and its content type."""
        if self.name == "exec":
            return [(run.env, run.body, run.env["WEBHOOK_CONTENT_TYPE"]) for run in self.receiver.hook.wait_for(count)]
        if self.name == "worker":
            return [(line.get("values"), line.get("body", "").encode(), line["content_type"])
                    for line in map(json.loads, lines_in(self.receiver, "lines", count))]
        return [({name: value.encode("latin-1").decode() for name, value in request.headers.items()},
                 request.body, request.headers["Content-Type"]) for request in self.app.wait_for(count)]


@pytest.fixture(params=["exec", "worker", "forward"])
def way(request, receiver):
    with WebService() as app:
        yield Way(request.param, receiver, app)


def form(**fields):
    return {"form_name": "Quote", "values": fields}


def test_each_kind_of_source_is_passed(way):
    receiver = way.start(['NAME field:"Your #name"', "FORM form", "SECOND json:data.values.boxes.1",
                          "BOXES field:boxes", "EITHER json:absent header:X-Site", "SRC query:src", "GONE json:no"])
    body = event_body("linkharbor", "a", data=form(**{"Your #name": "Zoë $(id) -rf", "boxes": ["x", 2.5]}))
    assert receiver.post("/main?src=a%20b", body, sign("linkharbor", body) | {"X-Site": "acme"}).status == 200
    [(values, given_body, _)] = way.given()
    assert json.loads(values["BOXES"]) == ["x", 2.5] and given_body == body
    assert [values[name] for name in ("NAME", "FORM", "SECOND", "EITHER", "SRC", "GONE")] == [
        "Zoë $(id) -rf", "Quote", "2.5", "acme", "a b", ""]


def test_a_value_that_cannot_be_carried_becomes_a_stand_in(way):
    never = ["a\0b", "a\0c", "x" * 1_000_000, "x" * 1_000_001, "half \ud83d"]
    not_in_a_header = ["a\r\nEVIL: 1", "a\nEVIL=1", " a", "x" * 5000]
    receiver = way.start(["VALUE field:v"])
    for value in never + not_in_a_header:
        assert receiver.deliver(data=form(v=value)).status == 200
    given = [values for values, *_ in way.given(len(never + not_in_a_header))]
    assert len({values["VALUE"] for values in given}) == len(given)
    for value, values in zip(never + not_in_a_header, given):
        assert "EVIL" not in values
        if value in never or way.name == "forward":
            assert "~sha256:" in values["VALUE"] and len(values["VALUE"]) < 300
        else:
            assert values["VALUE"] == value


def test_many_long_values_do_not_keep_the_event_from_its_hook(way):
    size = 2000 if way.name == "forward" else 99_000
    deliver_all(way.start([f"V{number} field:v" for number in range(24)]), "a", data=form(v="x" * size))
    [(values, _, _)] = way.given()
    assert values["V0"] == "x" * size
    assert ("~sha256:" in values["V23"]) == (way.name != "worker")


def test_a_form_is_handed_over_in_its_one_shape_and_in_order(way):
    receiver = way.start(["N field:n"], input="form", concurrency=4 if way.name == "worker" else 1)
    receiver.run("pause", "main")
    fields = [{"n": 0, "text": "x" * 2_000_000}, {"n": 1, "b": [True], "a": "é"}, {"n": 2}]
    bodies = [event_body("linkharbor", f"e{each['n']}", data=form(**each)) for each in fields]
    for body in bodies[0], bodies[1], gzip.compress(bodies[2]):
        assert receiver.deliver(body=body, headers={"Content-Type": "text/plain"}).status == 200
    receiver.run("resume", "main")
    for each, (values, body, content_type) in zip(fields, way.given(3), strict=True):
        meta = {"id": f"e{each['n']}", "event": "form.submitted"}
        assert json.loads(body) == {"form": "Quote", "fields": each, "meta": meta, "test": False}
        assert (values["N"], content_type) == (str(each["n"]), "application/json")
        assert not {"Content-Encoding", "WEBHOOK_CONTENT_ENCODING"} & set(values)
    assert receiver.run("events", "show", "main", "e1", "--body", text=False).stdout == bodies[1]


def test_events_that_waited_while_the_settings_changed_are_not_lost(receiver):
    receiver.start().run("pause", "main")
    deliver_all(receiver, "form", data=form(a=1))
    deliver_all(receiver, "page", type="page.published")
    receiver.configure(input="form", sender="lobsite").run("reload")
    receiver.run("resume", "main")
    assert "no form submission" in wait_for_states(receiver, form="done", page="dead")["page"]["last_error"]
    assert [json.loads(run.body)["fields"] for run in receiver.hook.runs()] == [{"a": 1}]

    receiver.configure().run("reload")
    receiver.run("events", "replay", "main", "page")
    wait_for_states(receiver, page="done")
