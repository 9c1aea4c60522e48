"""Env files as people write them, and placeholders where a secret belongs."""
import base64
import random
import string

import pytest

ENV_FILE = r'''# a comment
  ; another

KEY="-----BEGIN KEY-----
 # not a comment

NOT=a variable
-----END KEY-----"   # a comment
SINGLE='one
two'
DB=Server=db ;Password=y
NOTED=value # a comment
HASH=a#b
COLOUR=#fff
EMPTY=
ONLY_NOTE= # a comment
export EXPORTED=1
export	TABBED="a b"
  SPACED  =  a  b  
PADDED=" a "
export=2
JSON="{\"a\": \"b\\c\"}"
RAW={"a": "b"}
APOSTROPHE='it'\''s'
JOINED='it'"'"'s'
NAME=O'Brien
FOLDER="C:\new\\dir\"
DOLLAR=$HOME ${X}
QUOTED_HASH="a # b" ; a comment
PASSED # ours
LAST=é'''

VALUES = {
    "KEY": "-----BEGIN KEY-----\n # not a comment\n\nNOT=a variable\n-----END KEY-----", "NOT": None,
    "SINGLE": "one\ntwo", "DB": "Server=db ;Password=y", "NOTED": "value", "HASH": "a#b",
    "COLOUR": "#fff", "EMPTY": "", "ONLY_NOTE": "", "EXPORTED": "1", "TABBED": "a b", "SPACED": "a  b",
    "PADDED": " a ", "export": "2", "JSON": r'{"a": "b\c"}', "RAW": '{"a": "b"}', "APOSTROPHE": "it's",
    "JOINED": "it's", "NAME": "O'Brien", "FOLDER": "C:\\new\\\\dir\\", "DOLLAR": "$HOME ${X}",
    "QUOTED_HASH": "a # b", "PASSED": "on", "LAST": "é",
}


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_an_env_file_reaches_the_hook_whole(make_receiver, start, line_end):
    receiver = make_receiver(env={"PASSED": "on"}, env_file="hook.env")
    (receiver.folder / "hook.env").write_bytes((start + ENV_FILE.replace("\n", line_end)).encode())
    receiver.start().deliver()
    env = receiver.hook.wait_for()[0].env
    assert {name: env.get(name) for name in VALUES} == VALUES


@pytest.mark.parametrize("line, words", [
    ('A="hunter2', "close the quote"),
    ('A="hunter2\r\nB="x"', "close the quote"),
    ('A="hunter2" and more', "quoted as a whole"),
    ("A=“hunter2”", "typographic quote"),
    ("A: hunter2", "expected NAME=value"),
])
def test_a_fault_in_an_env_file_names_its_line(make_receiver, line, words):
    receiver = make_receiver(env_file="hook.env")
    (receiver.folder / "hook.env").write_text(f'FIRST="one\r\ntwo"\r\n\r\n{line}\r\n')
    errors = receiver.run("check", status=2).stderr
    assert "hook.env:4: " in errors and words in errors and "hunter2" not in errors


PLACEHOLDERS = [
    '{{ getenv "WEBHOOK_SECRET" | js }}', "{{secret}}", "${{ secrets.HOOK }}", "whsec_{{ .Values.key }}",
    "{% raw %}", '<%= ENV["S"] %>', "${SECRET}", "${SECRET:-x}", "key-${SECRET}", "$SECRET",
    "$webhook_secret", "$(cat /run/secret)", "`cat secret`", "%SECRET%", "$env:SECRET", "{env.SECRET}",
    "{$SECRET}", "%(secret)s", "%env(SECRET)%", "!secret hook", "@SECRET@", "__SECRET__",
    "process.env.SECRET", 'os.environ["SECRET"]', "op://vault/item/field", "<your secret here>",
    "whsec_<secret>", "[YOUR_SECRET]",
]


def test_a_placeholder_is_no_secret_wherever_it_comes_from(make_receiver):
    receiver = make_receiver(env={f"S{number}": text for number, text in enumerate(PLACEHOLDERS)})
    endpoints = {}
    for number, text in enumerate(PLACEHOLDERS):
        (receiver.folder / f"s{number}").write_text(text + "\n")
        endpoints |= {f"text{number}": {"secret": text},
                      f"file{number}": {"secret": None, "secret_file": f"s{number}"},
                      f"env{number}": {"secret": None, "secret_env": f"S{number}"}}
    for source, words in [("text", "use secret_env"), ("file", "never filled in"), ("env", "never filled in")]:
        receiver.configure({name: each for name, each in endpoints.items() if name.startswith(source)})
        lines = receiver.run("check", status=2).stderr.split("\n")
        for number, text in enumerate(PLACEHOLDERS):
            assert any(f"[endpoint {source}{number}]" in line and words in line for line in lines), text


@pytest.mark.parametrize("server, endpoint", [
    ({"redis": "redis://:{{ password }}@127.0.0.1:1"}, {}),
    ({"admin_listen": "127.0.0.1:1", "admin_token_env": "TOKEN"}, {}),
    ({}, {"sender": "meta", "verify_token": "{{the_verify_token}}"}),
    ({}, {"hook": None, "forward": "http://127.0.0.1:1/{{token}}"}),
    ({}, {"hook": None, "forward": "http://127.0.0.1:1/", "forward_secret": "whsec_{{ key }}"}),
    ({}, {"hook": None, "forward": "http://127.0.0.1:1/", "forward_header": "Authorization: Bearer <token>"}),
])
def test_every_confidential_setting_refuses_one(make_receiver, server, endpoint):
    receiver = make_receiver(server=server, env={"TOKEN": "${{secrets.ADMIN_TOKEN_OF_THE_RECEIVER}}"}, **endpoint)
    errors = receiver.run("check", status=2).stderr
    assert "not expanded" in errors or "never filled in" in errors


def test_a_real_secret_may_hold_such_characters(receiver):
    chance = random.Random(1)
    alphabet = string.ascii_letters + string.digits + "${}()<>%[]@!`_" * 2
    secrets = ["pa$$word{{9", "a{{7#x}}b", "$2y$10$N9qo8uLOickgx2ZMRZoMye", "%k3Jx9aQ%", "<9fK2x!>", "{a1b2c3d4}",
               base64.b64encode(bytes(range(32))).decode(),
               *("".join(chance.choices(alphabet, k=32)) for _ in range(200))]
    receiver.configure({f"e{number}": {"secret": text} for number, text in enumerate(secrets)}).start()
    for number in range(10):
        assert receiver.deliver(endpoint=f"e{number}").word == "accepted"
