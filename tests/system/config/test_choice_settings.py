"""`check` names each mistake in from, when, key and input, with its line."""
import pytest

SOURCE = """\
[endpoint acme]
sender = linkharbor
secret = s
[endpoint code]
sender = github
secret = s
hook = true
[endpoint mail]
hook = true
from = acme
"""


def check(receiver, text, status):
    receiver.config.write_text(f"{text}\n[server]\nlisten = 127.0.0.1:{receiver.port}\n")
    return receiver.run("check", status=status)


@pytest.mark.parametrize("line, message", [
    ("when = form", "expected ==, !="),
    ("when = form = Quote", "= is no operator"),
    ("when = form =~ Q.*", "=~ is no operator"),
    ("when = form ==", "a value is missing"),
    ('when = form == ""', "!= * tests for an empty value"),
    ("when = form == a\\|b", "ends in a backslash"),
    ("when = form == a || b", "one | stands between patterns"),
    ("when = field:colour == #fff", "starts with # needs quotes"),
    ("when = form == a && field:b == c", "a line holds one condition"),
    ("when = form == a | form == b", "a line holds one condition"),
    ('when = form == "Quote', "quote is not closed"),
    ('when = form == "Call" back', "may follow a pattern in quotes"),
    ("when = form == \u201cQuote\u201d", "a typographic quote"),
    ("when = field:Your name == *", "a name with spaces needs quotes"),
    ("when = field:budget > 1,000", "> takes one decimal number"),
    ("when = field:budget <= 1 | 2", "<= takes one decimal number"),
    ("when = jsno:a == b", "when: "),
    ("key = json:a.*.b", "key: "),
    ("key = page_id", "key: "),
    ("input = json", "is not one of: body form"),
    ("from = code", "repeated"),
    *((f"{name} = {value}", "has its source's") for name, value in {
        "path": "/a", "sender": "github", "secret": "s", "secret_env": "A", "secret_file": "a",
        "tolerance": "1m", "dedup_ttl": "1d", "max_body": "1M", "public_url": "https://a.example/"}.items()),
])
def test_a_mistake_in_a_destination(receiver, line, message):
    [fault] = check(receiver, SOURCE + line, 2).stderr.splitlines()
    assert "receiver.conf:11: [endpoint mail]" in fault and message in fault


@pytest.mark.parametrize("lines, message", [
    ("from = acne", 'there is no endpoint "acne"; did you mean acme?'),
    ("from = mail", "mail takes from another itself"),
    ("from = new", "cannot take from itself"),
    ("from =", "the value is empty"),
    ("input = form\nfrom = code", "sender github has no form submissions"),
    ("when = form == a\nfrom = code", "github"),
    ("key = field:a\nfrom = code", "github"),
])
def test_a_mistake_about_the_source(receiver, lines, message):
    [fault] = check(receiver, f"{SOURCE}[endpoint new]\n{lines}\nhook = true", 2).stderr.splitlines()
    assert "receiver.conf:12: [endpoint new]" in fault and message in fault


def test_what_defaults_may_not_give_and_who_needs_a_hook(receiver):
    faults = check(receiver, SOURCE + "[defaults]\nfrom = acme\n[endpoint new]\nfrom = acme", 2).stderr
    assert ":12: [defaults] from: each endpoint must give its own" in faults
    assert ":13: [endpoint new] needs a hook or a forward" in faults and faults.count("\n") == 2


def test_warnings(receiver):
    out = check(receiver, SOURCE.replace("linkharbor", "lobsite\nwhen = form == a") + "events = form.submitted", 0).stdout
    assert ":3: warning: [endpoint acme] has no hook, so its when does nothing" in out
    assert ":12: warning: events: form.submitted matches no type that lobsite is known to have" in out
    assert "  mail: from acme\n" in out


def test_what_is_inherited(make_receiver):
    receiver = make_receiver({"acme": {"hook": None, "max_body": "1M"}})
    receiver.configure({"acme": {"hook": None, "max_body": "1M"}}, extra=f"""
        [defaults]
        sender = github
        max_body = 1
        hook = {receiver.hook}
        when = json:data.a == 1
        when = json:data.b == 1
        [endpoint usual]
        from = acme
        [endpoint own]
        from = acme
        when = json:data.c == 1
        """).start()
    assert receiver.deliver("a", data={"a": 1}).word == "ignored"
    receiver.deliver("ab", data={"a": 1, "b": 1})
    receiver.deliver("c", data={"c": 1})
    assert {(run.endpoint, run.id) for run in receiver.hook.wait_for(2)} == {("usual", "ab"), ("own", "c")}
    assert [event["id"] for event in receiver.events("-e", "acme")] == ["a"]
