"""The JSON API."""
import json
import re

import pytest

from harness import wait_until
from harness.admin import Admin


@pytest.fixture
def admin(receiver):
    return Admin(receiver, {"main": {}, "other": {"sender": "legalstack"}})


def ids(events):
    return [event["id"] for event in events]


def without(names, entries):
    return [{name: value for name, value in entry.items() if name not in names.split()} for entry in entries]


def test_gives_what_the_commands_give(admin, receiver):
    receiver.deliver("a/b ?#%\u00e9")
    receiver.deliver("second", endpoint="other")
    events = admin.wait_for_events(2, state="done")
    assert without("version form", events) == receiver.events()
    wait_until(lambda: [each | {"spooled": 0} for each in admin.get("status")["endpoints"]] == receiver.json("status"),
               "both to give the same status")
    details = admin.get(f"events/MAIN/{events[1]['token']}")
    assert details == admin.get("endpoints/main/event", id="a/b ?#%\u00e9")
    assert without("version form destinations", [details])[0].items() <= receiver.json("events", "show", "main", "a/b ?#%\u00e9")[0].items()


def test_filters_and_pages(admin, receiver):
    receiver.run("pause", "other")
    for number in range(7):
        receiver.deliver(f"e{number}", endpoint=("main", "other")[number % 2],
                         type=("form.sent", "page.published")[number > 4],
                         data={"text": "\u0416uk" if number == 3 else "plain"})
    assert ids(admin.wait_for_events(4, state="done")) == ["e6", "e4", "e2", "e0"]
    assert ids(admin.events(state="pending,dead")) == ids(admin.events(endpoint="other")) == ["e5", "e3", "e1"]
    assert ids(admin.events(type="page.*", since="1h")) == ["e6", "e5"]
    assert ids(admin.post("events/search", search="\u0436UK", limit=5)["events"]) == ["e3"]

    for order, cursor, expected in (("newest", "before", "6543210"), ("oldest", "after", "0123456")):
        seen, page = [], {"next": ""}
        while page["next"] is not None:
            page = admin.get("events", limit=3, order=order, **{cursor: page["next"]})
            seen += ids(page["events"])
        assert seen == [f"e{number}" for number in expected]


@pytest.mark.parametrize("body", [b"", b"<script>\x00\xff</script>", bytes(range(256)) * 1000],
                         ids=["empty", "binary", "large"])
def test_gives_a_body_byte_for_byte_and_never_as_a_page(admin, receiver, body):
    receiver.deliver(body=body, headers={"Content-Type": "text/html"})
    path = f"/api/events/main/{admin.wait_for_events(1)[0]['token']}/body"
    answer = admin.request("GET", path)
    assert (answer.body, answer.headers["Content-Type"]) == (body, "application/octet-stream")
    assert admin.request("GET", path + "?limit=9").body == body[:9]


def test_the_details_of_an_event_leave_its_large_body_in_redis(admin, receiver):
    def sent_bytes():
        return int(re.search(rb"total_net_output_bytes:(\d+)", receiver.redis("INFO", "stats"))[1])

    admin.post("endpoints/main/pause")
    receiver.deliver(body=b"x" * 2_000_000)
    before = sent_bytes()
    assert admin.get(f"events/main/{admin.wait_for_events(1)[0]['token']}")["body_bytes"] == 2_000_000
    assert sent_bytes() - before < 1_000_000


def test_replays_and_deletes(admin, receiver):
    receiver.hook.then("echo no database; exit 65")
    for event_id in "abcd":
        receiver.deliver(event_id)
    d, c, b, a = admin.wait_for_events(4, state="dead")
    assert admin.get(f"events/main/{a['token']}")["attempt_log"][0]["output"] == "no database\n"

    receiver.hook.then("")
    assert admin.post("endpoints/main/delete", tokens=[b["token"], "1"]) == {"changed": 1, "running": 0, "missing": 1}
    admin.get(f"events/main/{b['token']}", status=404)
    assert admin.post("endpoints/other/replay", tokens=[d["token"]])["missing"] == 1
    assert admin.post("endpoints/main/replay", tokens=[d["token"]])["changed"] == 1
    admin.wait_for_events(1, state="done")
    assert admin.post("endpoints/main/replay", state="dead")["changed"] == 2
    admin.wait_for_events(3, state="done")
    assert receiver.hook.ids()[4:] == ["d", "a", "c"]
    receiver.wait_for_log("admin.replayed", "events=2")


def test_pauses_and_resumes(admin, receiver):
    admin.post("endpoints/main/pause")
    receiver.deliver("held")
    receiver.deliver("free", endpoint="other")
    assert ids(admin.wait_for_events(1, state="done")) == ["free"]
    admin.post("endpoints/main/resume")
    admin.wait_for_events(2, state="done")


def test_counts_recent_traffic(admin, receiver):
    for event_id in "aab":
        receiver.deliver(event_id)
    receiver.deliver(secret="wrong")
    for span, length_ms in (("hour", 3600_000), ("day", 86400_000)):
        main, other = (each["traffic"] for each in admin.get("receiver", traffic=span)["endpoints"])
        assert [sum(main[kind]) for kind in ("accepted", "passed_over", "refused")] == [2, 1, 1]
        assert len(main["accepted"]) * main["slot_ms"] == length_ms
        assert not any(other["accepted"])


def test_explains_and_recovers_refusals(admin, receiver):
    renewed = "fedcba9876543210fedcba9876543210"
    receiver.deliver("real", secret=renewed)
    receiver.deliver("forged", secret="a guess")
    wait_until(lambda: len(admin.get("refusals")["refusals"]) == 2)
    assert admin.get("refusals", endpoint="other")["refusals"] == []
    first = admin.get("refusals", limit=1)
    assert (len(first["refusals"]), first["total"]) == (1, 2)
    assert without("position", admin.get("refusals")["refusals"]) == receiver.json("rejected", "list")
    admin.get("refusals/main/000000000000", status=404)
    path = f"refusals/main/{admin.get('refusals')['refusals'][1]['id']}"
    assert admin.get(path)["explanation"]
    assert json.loads(admin.request("GET", f"/api/{path}/body").body)["id"] == "real"
    assert admin.post("refusals/recover")["recovered"] == 0

    admin.configure(secret=renewed)
    receiver.run("reload")
    assert admin.post("refusals/recover", endpoint="main")["recovered"] == 1
    assert admin.post("refusals/recover")["recovered"] == 0
    assert [run.id for run in receiver.hook.wait_for(1)] == ["real"]


def test_a_removed_endpoint_can_still_be_looked_into(admin, receiver):
    receiver.deliver("left", endpoint="other")
    receiver.deliver(endpoint="other", secret="wrong")
    admin.wait_for_events(1, state="done")
    refusal = wait_until(lambda: admin.get("refusals")["refusals"])[0]
    admin.configure()
    receiver.run("reload")
    assert [each["configured"] for each in admin.get("status")["endpoints"]] == [True, False]
    assert admin.get(f"refusals/other/{refusal['id']}")["standing"] == "unknown"
    token = admin.events(endpoint="other")[0]["token"]
    assert admin.post("endpoints/other/delete", tokens=[token, token])["changed"] == 1


def test_bad_input_is_named_and_changes_nothing(admin, receiver):
    receiver.deliver()
    token = admin.wait_for_events(1, state="done")[0]["token"]
    delete = "/api/endpoints/main/delete"
    for method, path, body, status, named in [
        ("GET", "/api/events?stat=dead", None, 400, "'stat'"),
        ("GET", "/api/events?state=gone", None, 400, "state"),
        ("GET", "/api/events?state=dead&state=done", None, 400, "twice"),
        ("GET", "/api/events?limit=1001", None, 400, "limit"),
        ("GET", "/api/events?limit=-1", None, 400, "limit"),
        ("GET", "/api/events?before=" + "9" * 20, None, 400, "before"),
        ("GET", "/api/events?since=soon", None, 400, "since"),
        ("GET", "/api/events?order=any", None, 400, "order"),
        ("GET", "/api/events?search=%ff", None, 400, "UTF-8"),
        ("GET", "/api/events?search=a%00b", None, 400, None),
        ("GET", "/api/events?endpoint=none", None, 404, "'none'"),
        ("GET", "/api/events/main/x", None, 400, "token"),
        ("GET", "/api/endpoints/main/event", None, 400, "id"),
        ("GET", "/api/endpoints/main/event?id=none", None, 404, "no such event"),
        ("GET", "/api/receiver?traffic=year", None, 400, "traffic"),
        ("GET", "/api/refusals?endpoint=../redis", None, 404, "endpoint"),
        ("POST", "/api/endpoints/none/pause", None, 404, "'none'"),
        ("POST", delete, None, 400, "either"),
        ("POST", delete, "[]", 400, "object"),
        ("POST", delete, '{"state": "done"} x', 400, "object"),
        ("POST", delete, '{"state": "done\\u0000x"}', 400, "NUL"),
        ("POST", delete, '{"state": "running"}', 400, "running"),
        ("POST", delete, '{"state": "done", "type": "x"}', 400, "'type'"),
        ("POST", delete, '{"state": "done", "tokens": ["1"]}', 400, "either"),
        ("POST", delete, '{"state": "done", "tokens": []}', 400, "either"),
        ("POST", delete, f'{{"tokens": ["{token}", "x"]}}', 400, "tokens"),
        ("POST", delete, f'{{"tokens": {token}}}', 400, "tokens"),
    ]:
        answer = admin.request(method, path, body)
        assert answer.status == status, (path, body, answer.body)
        assert not named or named in answer.json["error"], (path, body, answer.body)
    assert len(admin.events(state="done")) == 1
