"""`verify` judges a request with no server, and names the mistake in a refused one."""
import base64
import hmac
import json
import re

import pytest

from harness import SECRET, SHARED, sign

NOW = 1752307200
EVENT = {"id": "evt_1", "type": "task.created", "data": {"t": "Zoë </a> 😀", "n": [1, {}], "e": []}}
COMPACT = json.dumps(EVENT, separators=(",", ":"), ensure_ascii=False).encode()
PRETTY = json.dumps(EVENT, indent=2, ensure_ascii=False).encode()


def verify(receiver, headers, body, now=NOW, status=1):
    options = [word for name, value in headers.items() for word in ("-H", f"{name}: {value}")]
    result = receiver.run("verify", "main", *options, "--body", "-", "--now", now, input=body,
                          text=False, status=status)
    return (result.stdout + result.stderr).decode()


def legalstack(body=COMPACT, **signing):
    return sign("legalstack", body, **{"timestamp": NOW} | signing)


def signed_as(text):
    return legalstack() | {"x-legalstack-signature": text}


def mac(key=SECRET.encode(), message=b"%d." % NOW + COMPACT, algorithm="sha256"):
    return hmac.digest(key, message, algorithm)


def test_published_vectors(receiver):
    if not (SHARED / "vectors.json").exists():
        pytest.skip("the senders' published cases (../shared/vectors.json) are not here")
    cases = json.loads((SHARED / "vectors.json").read_text())
    assert {case["valid"] for case in cases} == {True, False}
    for case in cases:
        (receiver.folder / "secret").write_text(case["secret"])
        # Linear's stale case is minutes old, which our default allows for the sake of its retries.
        receiver.configure(sender=case["sender"], secret=None, secret_file="secret",
                           tolerance="300s" if case["sender"] == "linear" else None)
        output = verify(receiver, case["headers"], case["body"].encode(), case["now"], None)
        assert output.startswith("authentic" if case["valid"] else "refused"), (case, output)


MISTAKES = [
    (legalstack(secret="the other secret"), COMPACT, "secret of endpoint other"),
    (sign("lobsite", COMPACT, "the other secret", NOW), COMPACT, "endpoint other, in the lobsite"),
    (sign("legalstack-legacy", COMPACT), COMPACT, "sender to legalstack-legacy"),
    (sign("linkharbor", COMPACT, timestamp=NOW), COMPACT, "sender to linkharbor"),
    (legalstack(secret=SECRET + "\n"), COMPACT, "secret has a line end"),
    (legalstack(secret=SECRET + "\r\n"), COMPACT, "secret has a line end"),
    (legalstack(secret=" " + SECRET), COMPACT, "secret has a space"),
    (legalstack(secret="whsec_" + SECRET), COMPACT, "lacks its prefix whsec_"),
    (signed_as("v1=" + mac(bytes.fromhex(SECRET)).hex()), COMPACT, "decoded the secret from hex"),
    (signed_as("sha256=" + mac().hex()), COMPACT, 'prefix is "sha256=" and not "v1="'),
    (signed_as(mac().hex()), COMPACT, 'prefix is "" and not "v1="'),
    (signed_as("v1=" + base64.b64encode(mac()).decode()), COMPACT, "base64 and not hex"),
    (signed_as("v1=" + mac(algorithm="sha1").hex()), COMPACT, "SHA1 and not SHA256"),
    (signed_as("v1=" + mac(message=COMPACT).hex()), COMPACT, "only the body is signed"),
    (legalstack(), COMPACT + b"\n", "added at its end"),
    (legalstack(COMPACT + b"\r\n"), COMPACT, "at its end was removed"),
    (legalstack(PRETTY), PRETTY.replace(b"\n", b"\r\n"), "between LF and CRLF"),
    (legalstack(), json.dumps(EVENT).encode(), "re-serialised"),
    (legalstack(PRETTY + b"\n"), COMPACT, "re-serialised"),
    (legalstack(json.dumps(EVENT).encode()), PRETTY, "re-serialised"),
    (legalstack(json.dumps(EVENT, indent=4).replace("/", "\\/").encode()), COMPACT, "re-serialised"),
    (legalstack(timestamp=NOW * 1000), COMPACT, "in milliseconds"),
    (legalstack(timestamp=NOW - 7200), COMPACT, "signature is right. The timestamp is 7200 s (2h) behind"),
    (legalstack(timestamp=NOW + 301), COMPACT, "301 s (5m) ahead"),
    (legalstack(timestamp=NOW - 900), COMPACT + b"\n", "raw bytes. The timestamp is 900 s"),
    (legalstack(secret="renewed"), COMPACT, "different secret"),
    (legalstack(timestamp="\x1b[2J"), COMPACT, "unix seconds in the x-legalstack-timestamp header"),
    ({}, COMPACT, "v1=<hex> in the x-legalstack-signature header"),
]


def test_it_names_the_mistake_and_gives_nothing_away(make_receiver):
    receiver = make_receiver({"main": {"sender": "legalstack"},
                              "other": {"sender": "lobsite", "secret": "the other secret"}})
    for headers, body, explanation in MISTAKES:
        output = verify(receiver, headers, body)
        assert explanation in output
        assert not re.search(r"[0-9a-f]{16}|the other secret|Zo|\x1b", output)
    receiver.configure(sender="legalstack", secret="whsec_" + SECRET)
    assert "has the prefix whsec_" in verify(receiver, legalstack(), COMPACT)


def test_an_authentic_request_shows_its_event(make_receiver):
    receiver = make_receiver(sender="legalstack", hook="./absent", events="form.*")
    captured = "POST /main HTTP/1.1\r\n" + "".join(f"{k}:  {v}\r\n" for k, v in legalstack().items())
    (receiver.folder / "headers").write_text(captured + "\r\n", encoding="utf-8-sig")
    (receiver.folder / "body").write_bytes(COMPACT)
    output = receiver.run("verify", "main", "-H", "@headers", "--body", "body", "--now", NOW).stdout
    assert re.match(r"authentic\nid +evt_1\ntype +task.created\n.*ignored", output)
    assert not receiver.state_dir.exists()


@pytest.mark.parametrize("arguments, fault", [
    (["main"], "--body"),
    (["main", "--body", "absent"], "absent"),
    (["main", "--body", "-", "-H", "no colon"], "colon"),
    (["main", "--body", "-", "--now", NOW * 1000], "seconds"),
    (["nosuch", "--body", "-"], "nosuch"),
])
def test_wrong_usage(receiver, arguments, fault):
    assert fault in receiver.run("verify", *arguments, status=2).stderr
