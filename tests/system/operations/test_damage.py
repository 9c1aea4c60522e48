"""A damaged event, or a key of the wrong type, costs the commands and the API only itself."""
import json
import signal

import pytest

from harness import wait_until
from harness.admin import Admin
from harness.files import files_in
from harness.operating import accept, fill_redis

KEYS = "webhook-receiver:{bad}:"
ANN = "ann@example.org"


@pytest.fixture
def admin(receiver):
    admin = Admin(receiver, {"bad": {}, "good": {}})
    receiver.run("pause", "--all")
    accept(receiver, "other", endpoint="good", data=ANN)
    return admin


def incomplete(receiver, *arguments, naming):
    result = receiver.run(*arguments, status=1)
    assert naming in result.stderr and "incomplete" in result.stderr
    return [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]


def restored_ids(make_receiver, backup):
    new = make_receiver({"bad": {}, "good": {}})
    new.run("restore", backup)
    return sorted(event["id"] for event in new.events())


@pytest.mark.parametrize("key", ["events", "pending", "tries"])
def test_a_key_of_the_wrong_type_costs_only_its_endpoint(admin, receiver, make_receiver, key):
    accept(receiver, "hidden", endpoint="bad")
    receiver.redis("SET", KEYS + key, "x")
    named = {"naming": KEYS + key}

    bad, good = incomplete(receiver, "status", "--json", **named)
    assert KEYS + key in bad["error"] and good["pending"] == 1 and "error" not in good
    for command in ["events", "list", "--json"], ["events", "list", "--json", "--search", ANN], ["events", "export"]:
        assert [event["id"] for event in incomplete(receiver, *command, **named)] == ["other"]
    assert len(receiver.events("-e", "good")) == 1
    incomplete(receiver, "events", "replay", "--all", "--state", "pending", **named)
    assert KEYS + key in receiver.run("events", "delete", "bad", "hidden", status=1).stderr

    assert KEYS + key in admin.get("status")["incomplete"][0]
    page = admin.get("events")
    assert len(page["events"]) == 1 and KEYS + key in page["incomplete"][0]
    metrics = admin.metrics()
    assert (metrics['unusable{endpoint="bad"}'], metrics['unusable{endpoint="good"}']) == (1, 0)
    assert metrics['events{endpoint="good",state="pending"}'] == metrics["redis_up"] == 1

    incomplete(receiver, "backup", "copy", **named)
    assert restored_ids(make_receiver, receiver.folder / "copy") == ["other"]
    erased = incomplete(receiver, "erase", "--search", ANN, "--yes", "--json", **named)
    assert [match["id"] for match in erased] == ["other"] and receiver.events("-e", "good") == []


@pytest.mark.parametrize("key", ["accounts", "endpoints", "runners"])
def test_a_wrong_key_of_the_whole_store_is_named_and_hides_no_event(admin, receiver, key):
    receiver.signal(signal.SIGSTOP)  # It would mend the accounts.
    receiver.redis("SET", f"webhook-receiver:{key}", "x")
    assert incomplete(receiver, "status", "--json", naming=f"webhook-receiver:{key}")[1]["pending"] == 1
    receiver.signal(signal.SIGCONT)
    assert len(admin.events()) == 1
    status = 1 if key == "endpoints" else 0
    assert "wrote 1 event" in receiver.run("backup", "copy", status=status).stdout


def test_a_backup_names_a_damaged_event_in_the_spool(admin, receiver, make_receiver):
    fill_redis(receiver.redis)
    accept(receiver, "hurt", "whole", endpoint="bad")
    receiver.stop()
    [file] = (receiver.state_dir / "spool").glob("*.bad.seg")
    file.write_bytes(file.read_bytes().replace(b'"hurt"', b'"hurT"'))
    incomplete(receiver, "backup", "copy", naming=file.name)
    assert restored_ids(make_receiver, receiver.folder / "copy") == ["other", "whole"]


def flip(receiver, token, text):
    script = """local record = redis.call('HGET', KEYS[1], ARGV[1])
                redis.call('HSET', KEYS[1], ARGV[1], (record:gsub(ARGV[2], ARGV[2]:upper(), 1)))"""
    receiver.redis("EVAL", script, 1, KEYS + "events", token, text)


def replace_body(receiver, token):
    receiver.redis("DEL", f"{KEYS}body:{token}")
    receiver.redis("LPUSH", f"{KEYS}body:{token}", "x")


DAMAGE = {  # the padding of the body, what is done to it, and whether Ann can still be found
    "head": (0, lambda receiver, token: flip(receiver, token, "linkharbor"), True),
    "head of a large one": (100_000, lambda receiver, token: flip(receiver, token, "linkharbor"), True),
    "body": (0, lambda receiver, token: flip(receiver, token, "data"), True),
    "record missing": (0, lambda receiver, token: receiver.redis("HDEL", KEYS + "events", token), False),
    "large body": (100_000, lambda receiver, token: receiver.redis("SETRANGE", f"{KEYS}body:{token}", 500, "y"), True),
    "large body missing": (100_000, lambda receiver, token: receiver.redis("DEL", f"{KEYS}body:{token}"), False),
    "large body replaced": (100_000, replace_body, False),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_event_is_named_and_never_handed_out(admin, receiver, make_receiver, kind):
    padding, damage, holds_ann = DAMAGE[kind]
    accept(receiver, "hurt", endpoint="bad", data="x" * padding + ANN)
    accept(receiver, "whole", endpoint="bad")
    token = receiver.events()[1]["token"]
    damage(receiver, token)
    name = f"damaged-{token}" if kind.startswith(("head", "record")) else "hurt"
    named = {"naming": f'event "{name}" of bad is damaged'}

    [shown] = incomplete(receiver, "events", "show", "bad", name, "--json", **named)
    assert shown["damaged"] and not {"body", "body_base64"} & set(shown)
    assert receiver.run("events", "show", "bad", "hurt", "--body", status=1).stdout == ""
    assert admin.request("GET", f"/api/events/bad/{token}/body").status == 409
    assert [event["id"] for event in incomplete(receiver, "events", "export", **named)] == ["other", "whole"]
    found = incomplete(receiver, "events", "list", "--search", ANN, "--json", **named)
    assert [event["id"] for event in found] == [name] * holds_ann + ["other"]
    assert name in admin.get("events", search=ANN)["incomplete"][0]
    incomplete(receiver, "events", "replay", "bad", "--state", "pending", "--to", "good", **named)
    assert [event["id"] for event in receiver.events("-e", "good")] == ["whole", "other"]
    incomplete(receiver, "backup", "copy", **named)
    assert restored_ids(make_receiver, receiver.folder / "copy") == ["other", "whole", "whole"]

    if not holds_ann:
        incomplete(receiver, "erase", "--search", ANN, **named)
        receiver.run("events", "delete", "bad", name)
    receiver.run("erase", "--search", ANN, "--yes")
    assert [event["id"] for event in receiver.events()] == ["whole", "whole"]
    assert not any(ANN.encode() in content for content in files_in(receiver.state_dir).values())
    receiver.run("resume", "--all")
    wait_until(lambda: receiver.hook.ids() == ["whole", "whole"], "the whole events to run")
