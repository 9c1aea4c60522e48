"""`from`, `when`, `key` and `input` decide which endpoints get an event."""
import hmac
import json
import random
import re
import time
import uuid
from collections import Counter
from decimal import Decimal

import pytest

from harness import SECRET, event_body, sign, wait_until
from harness.choosing import destination, held, takers

FORM = {"form_name": "Quote", "values": {"email": "ann@example.com"}}


def test_each_destination_has_its_own_queue_and_the_source_holds_the_rest(make_receiver):
    receiver = make_receiver({
        "mail": destination("acme", events="form.*"),
        "acme": {"hook": None, "path": "/in"},
        "crm": destination("ACME", events="form.*", hook="false", retry="none"),
    }).start()
    assert receiver.deliver("lead", endpoint="acme").outcome == (200, "accepted")
    assert receiver.deliver("lead", endpoint="acme").outcome == (200, "duplicate")
    assert receiver.deliver("page", endpoint="acme", type="page.published").outcome == (200, "ignored")
    assert receiver.deliver("forged", endpoint="acme", secret="wrong").status == 401
    wait_until(lambda: held(receiver) == {("mail", "lead", "done"), ("crm", "lead", "dead"),
                                          ("acme", "page", "ignored")})
    for chosen in (["page"], ["--state", "ignored"]):
        assert "--to mail" in receiver.run("events", "replay", "acme", *chosen, status=1).stderr
    receiver.run("events", "replay", "*", "lead")
    assert receiver.post("/mail", b"{}", {}).status == 404
    wait_until(lambda: [each["endpoint"] for each in receiver.json("rejected", "list", "crm")] == ["acme"])
    assert {each["endpoint"] for each in receiver.json("status")} == {"acme", "mail", "crm"}


def test_what_a_wrong_condition_missed_can_be_handed_on(make_receiver):
    def client(name):
        return {"acme": {"hook": None}, "quotes": destination("acme", when=f"form == {name}")}

    receiver = make_receiver(client("Qoute")).start()
    assert receiver.deliver("lead", data=FORM).word == receiver.deliver("other").word == "ignored"
    receiver.configure(client("Quote")).run("reload")
    receiver.run("events", "replay", "acme", "--state", "ignored", "--to", "quotes")
    assert receiver.hook.wait_for(1)[0].id == "lead" and takers(receiver) == {"lead": {"quotes"}}


def test_a_source_with_a_hook_chooses_only_for_itself(make_receiver):
    receiver = make_receiver({"acme": {"events": "page.*"}, "all": destination("acme")}).start()
    receiver.deliver("lead")
    receiver.deliver("page", type="page.published")
    assert takers(receiver) == {"lead": {"all"}, "page": {"acme", "all"}}


def test_a_reload_can_turn_an_endpoint_into_a_source_and_back(receiver):
    receiver.start().deliver("one")
    receiver.hook.wait_for(1)
    receiver.configure({"main": {"hook": None}, "copy": destination("main")}).run("reload")
    receiver.deliver("two")
    receiver.hook.wait_for(2)
    receiver.configure().run("reload")
    receiver.deliver("three")
    assert [(run.endpoint, run.id) for run in receiver.hook.wait_for(3)] == [
        ("main", "one"), ("copy", "two"), ("main", "three")]


def test_a_delivery_is_stored_for_all_while_redis_is_away(make_receiver, redis):
    receiver = make_receiver({"acme": {"hook": None}, "a": destination("acme"),
                              "b": destination("acme", key="json:id")}, {"redis": redis.url}).start()
    redis.stop()
    assert receiver.deliver("lead").status == 200
    receiver.kill()
    redis.start()
    assert sorted(run.endpoint for run in receiver.start().hook.wait_for(2)) == ["a", "b"]


CONDITIONS = {  # the values of data.v for which each holds, and some for which it does not
    "== Quote | Call back": (["Quote", "Call back", ["x", "Quote"]], ["quote", "Call", "Quote\0", None]),
    "!= Quote | Call*": (["other", None, [], ["a"]], ["Quote", "Call back", ["a", "Quote"]]),
    "== *": (["x", 0, False, {"a": 1}, "\0", "\ud83d"], [None, "", []]),
    "!= *  # a comment": ([None, "", []], [" ", 0]),
    "== true | 1.50": ([True, "true", Decimal("1.50")], [False, 1.5]),
    "== \"#1 | 2\" | O'Brien": (["#1 | 2", "O'Brien"], ["#1", "2"]),
    "== *@example.com": (["a\n@example.com", "a\0@example.com", "x" * 10**6 + "@example.com"],
                         ["a@example.com\0.evil", "a@example.com\n"]),
    "== Z?rich | [äö]l": (["Zürich", "Zurich", "öl"], ["Zrich", "Zuurich"]),
    r"== a\*": (["a*"], ["ab"]),
    ">= 1000": ([1000, "1000.0", " 2e3 ", [1, 1001]], [999.9, "1,000", "0x1000", "inf", True, None]),
    "< -0.5": ([-1, "-.6"], [-0.5, 0, "-"]),
    "> 9007199254740992": ([9007199254740993], [9007199254740992]),
}


def body_with(id, value):
    text = str(value) if isinstance(value, Decimal) else json.dumps(value)
    return f'{{"id": "{id}", "event": "t", "data": {{"v": {text}}}}}'.encode()


def test_conditions(make_receiver):
    receiver = make_receiver({f"e{i}": {"when": f"json:data.v {condition}", "hook": "true"}
                              for i, condition in enumerate(CONDITIONS)}).start()
    for i, (condition, cases) in enumerate(CONDITIONS.items()):
        for values, word in zip(cases, ["accepted", "ignored"]):
            for value in values:
                reply = receiver.deliver(endpoint=f"e{i}", body=body_with(uuid.uuid4(), value))
                assert reply.outcome == (200, word), (condition, str(value)[:40])


def test_numbers_compare_as_exact_decimals(make_receiver):
    chance = random.Random(1)

    def number():
        whole, fraction = ("".join(chance.choices("0019", k=chance.randint(1, 3))) for _ in "ab")
        return (chance.choice(["", "-", "+"]) + whole + chance.choice(["", "." + fraction])
                + chance.choice(["", "", "e1", "E-2"]))

    signs = {"<": Decimal.__lt__, "<=": Decimal.__le__, ">": Decimal.__gt__, ">=": Decimal.__ge__}
    rules = {f"e{i}": (chance.choice(list(signs)), number()) for i in range(16)}
    receiver = make_receiver({"acme": {"hook": None}} | {
        name: destination("acme", when=f"json:data.v {sign} {bound}") for name, (sign, bound) in rules.items()
    }).start("--role", "intake")
    values = [number() for _ in range(30)] + [bound for _, bound in rules.values()]
    for i, value in enumerate(values):
        receiver.deliver(body=body_with(i, value))
    found = takers(receiver)
    for i, value in enumerate(values):
        assert found.get(str(i), set()) == {name for name, (sign, bound) in rules.items()
                                            if signs[sign](Decimal(value), Decimal(bound))}, value


def test_all_conditions_must_hold_and_every_kind_of_source_is_read(make_receiver):
    receiver = make_receiver({
        "acme": {"hook": None},
        "both": destination("acme", when=["form == Quote", 'field:"Order #" != *']),
        "list": destination("acme", when="json:data.items.*.sku == b"),
        "query": destination("acme", when="query:site == a b"),
        "header": destination("acme", when="header:X-Stage == live"),
        "forms": destination("acme", input="form"),
    }).start()
    receiver.deliver("plain", data=FORM)
    receiver.deliver("order", data=FORM | {"values": {"Order #": "7"}})
    receiver.deliver("page", type="page.published", data={"items": [{"sku": "a"}, {"sku": "b"}]},
                     headers={"X-Stage": "live"})
    body = event_body("linkharbor", "asked", "other")
    receiver.post("/acme?site=a+b", body, sign("linkharbor", body))
    assert takers(receiver) == {"plain": {"both", "forms"}, "order": {"forms"},
                                "page": {"list", "header"}, "asked": {"query"}}


def test_odd_values_are_accepted_and_never_share_a_key(make_receiver):
    receiver = make_receiver(key="json:data.v + json:data.w").start("--role", "intake")
    long = "x" * 200_000
    pairs = [(v, "w") for v in ["a", "A", "a\0", "a\0b", "a\\0", "a\n", "a ", "\ud83d", "\ud83e", "\ufffd",
                                long + "a", long + "b", ["a"], ["a", "b"], {"a": 1}, 2**63, 2**63 + 1]]
    pairs += [("a.b", "c"), ("a", "b.c")]
    for v, w in pairs * 2:
        assert receiver.deliver(data={"v": v, "w": w}).outcome == (200, "accepted")
    keys = Counter(receiver.redis("HVALS", "webhook-receiver:{main}:keys"))
    assert list(keys.values()) == [2] * len(pairs)


def test_verify_says_which_destinations_would_take_a_request(make_receiver):
    receiver = make_receiver({
        "acme": {"hook": None},
        "all": destination("acme"),
        "forms": destination("acme", input="form"),
        "shop": destination("acme", when="query:site == shop"),
    })
    body = event_body("linkharbor", "page", "page.published")
    headers = [word for pair in sign("linkharbor", body).items() for word in ("-H", ": ".join(pair))]
    assert receiver.run("verify", "acme", *headers, "--body", "-", input=body.decode()).stdout.splitlines()[3:] == [
        "  all: It would be taken.", "  forms: This is no form submission.",
        "  shop: A `when` line is not true of it."]


@pytest.mark.parametrize("own_id_header", [False, True])
def test_a_replay_cannot_reach_another_endpoint_by_changing_what_is_unsigned(make_receiver, own_id_header):
    receiver = make_receiver({
        "acme": {"hook": None, "sender": "mine" if own_id_header else "linkharbor"},
        "a": destination("acme", when="query:site == a"),
        "b": destination("acme", when="query:site == b"),
    }, extra="""
        [sender mine]
        signature_header = X-Sig
        id = header:X-Id
        replay_guard = yes
        """).start()

    def post(site, id, header_id, now=int(time.time())):
        body = event_body("linkharbor", id)
        signed = ({"X-Sig": hmac.new(SECRET.encode(), body, "sha256").hexdigest(), "X-Id": header_id}
                  if own_id_header else sign("linkharbor", body, timestamp=now))
        return receiver.post(f"/acme?site={site}", body, signed).word

    assert [post("a", "one", "one"), post("b", "one", "new"), post("b", "two", "two")] == [
        "accepted", "duplicate", "accepted"]
    assert takers(receiver) == {"one": {"a"}, "two": {"b"}}

    receiver.config.write_text(receiver.config.read_text().replace("== b", "== a | b"))
    receiver.run("events", "replay", "a", "one", "--to", "b")
    assert takers(receiver) == {"one": {"a", "b"}, "two": {"b"}}


def test_a_body_past_one_endpoints_max_body_is_held_there_and_logged(make_receiver):
    receiver = make_receiver({"large": {"path": "/in"}, "small": {"path": "/in", "max_body": "1K"},
                              "pages": {"path": "/in", "max_body": "1K", "events": "page.*"}}).start()
    assert receiver.deliver("big", data={"text": "x" * 2000}).outcome == (200, "accepted")
    receiver.wait_for_log("error delivery.oversized", "endpoint=small")
    wait_until(lambda: held(receiver) == {("large", "big", "done"), ("small", "big", "ignored")})
    receiver.run("events", "replay", "small", "big")
    assert receiver.hook.wait_for(2)[1].endpoint == "small"


def test_a_413_names_the_endpoint_that_wanted_the_event(make_receiver):
    receiver = make_receiver({"pages": {"path": "/in", "events": "page.*"},
                              "small": {"path": "/in", "max_body": "1K"}}).start()
    assert receiver.deliver(data={"text": "x" * 2000}).status == 413
    receiver.wait_for_log("delivery.refused", "endpoint=small")


@pytest.mark.parametrize("beside_another", [False, True])
def test_an_endpoint_that_is_off_keeps_its_deliveries(make_receiver, beside_another):
    receiver = make_receiver({
        "acme": {"path": "/in", "secret": None, "secret_file": "secrte", "optional": "yes", "hook": None},
        "mail": destination("acme", when="query:site == a"),
    } | ({"other": {"path": "/in"}} if beside_another else {})).start()
    body = event_body("linkharbor", "lead")
    assert receiver.post("/in?site=a", body, sign("linkharbor", body)).status == (200 if beside_another else 404)
    assert receiver.deliver("forged", secret="wrong").status in (401, 404)
    wait_until(lambda: len(receiver.json("rejected", "list")) == 2)

    assert {row["endpoint"] for row in receiver.json("status") if row["off"]} == {"acme", "mail"}
    assert re.search(r"^mail +off ", receiver.run("status").stdout, re.M)

    (receiver.folder / "secrte").write_text(SECRET)
    assert "endpoint mail is now on" in receiver.run("reload").stdout
    assert not any(row["off"] for row in receiver.json("status"))
    [counts] = receiver.json("rejected", "recover")
    assert (counts["recovered"], counts["refused"]) == (1, 1)
    assert takers(receiver) == {"lead": {"mail", "other"} if beside_another else {"mail"}}


def test_recovery_follows_the_letter_case_of_the_requests_path(make_receiver):
    def endpoints(secret):
        return {"a": {"secret": secret}, "upper": {"path": "/A", "secret": secret},
                "lower": {"path": "/a", "secret": secret}}

    receiver = make_receiver(endpoints("an-old-secret")).start()
    for path in "aA":
        body = event_body("linkharbor", path)
        assert receiver.post(f"/{path}", body, sign("linkharbor", body)).status == 401
    wait_until(lambda: len(receiver.json("rejected", "list")) == 2)
    receiver.configure(endpoints(SECRET)).run("rejected", "recover")
    assert takers(receiver) == {"a": {"a", "lower"}, "A": {"a", "upper"}}


def test_reload_says_when_the_secrets_on_a_path_part(make_receiver):
    def endpoints(*secrets):
        return {name: {"path": "/in", "secret": secret} for name, secret in zip("ab", secrets)}

    receiver = make_receiver(endpoints("old", "old")).start()
    assert "warning" not in receiver.configure(endpoints(["old", "new"], ["new", "old"])).run("reload").stdout
    report = receiver.configure(endpoints("new", ["new", "old"])).run("reload").stdout
    assert "endpoints a and b share the path /in, but no longer have the same secrets" in report
    assert "warning" not in receiver.configure(endpoints("new", "new")).run("reload").stdout


def test_the_query_string_is_stored_without_its_token(make_receiver):
    token = "a-token-of-more-than-16-characters"
    receiver = make_receiver(sender="token", secret=token).start()
    assert receiver.post(f"/main?site=a%20b&token={token}&n=1", b"{}", {}).status == 200
    [record] = receiver.redis("HVALS", "webhook-receiver:{main}:events")
    assert b"site=a%20b&n=1" in record and token.encode() not in record
