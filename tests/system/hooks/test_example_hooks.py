"""The shell hooks in deploy/hooks, started as the receiver starts them."""
import base64
import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.outcomes import lines_in
from harness.shipped import HOOKS


def lines_of(path):
    def refuse(constant):
        raise ValueError(constant)
    return [json.loads(line, parse_constant=refuse) for line in path.read_bytes().splitlines()]


def test_jsonl_keeps_json_with_every_digit(hook, tmp_path):
    body = '{\r\n "n": 1234567890123456789012, "s": "\\n \\u0000 é \\"%s", "f": [-1.5e3, null]\n}\n'
    assert hook("append-jsonl", body.encode(), id='a"\nb').returncode == 0
    assert lines_of(tmp_path / "events.jsonl") == [{
        "endpoint": "forms", "sender": "lobsite", "id": 'a"\nb', "type": "form.submission",
        "received_at": "2027-01-01T10:00:00.000Z", "body": json.loads(body)}]


def test_jsonl_keeps_any_other_body(hook, tmp_path):
    bodies = [b"", b"a=1&b=2\n\n", b'{"a":"\\ud83d"}', b'{"a":01}', b"[nan]", b'1,"id":"forged"', b"1 2",
              b"1],[2", b"1\0", b"[" * 255 + b"]" * 255, b'"\xff"', b'"\xed\xa0\xbd"', "x€".encode() * 9000]
    for body in bodies:
        assert hook("append-jsonl", body).returncode == 0
    path = tmp_path / "events.jsonl"
    assert [line["body_text"].encode() if "body_text" in line else base64.b64decode(line["body_base64"])
            for line in lines_of(path)] == bodies
    assert subprocess.check_output(["jq", "-r", ".id", path]).split() == [b"evt_1"] * len(bodies)


def test_jsonl_lines_stay_whole_beside_others_and_after_a_torn_one(hook, tmp_path):
    path = tmp_path / "my events"
    path.write_text('{"torn')
    with ThreadPoolExecutor(6) as threads:
        threads.map(lambda n: hook("append-jsonl", [str(n) * 200_000], EVENTS_FILE=path.name), range(6))
    torn, *lines = path.read_text().splitlines()
    assert torn == '{"torn'
    assert sorted(json.loads(line)["body"] for line in lines) == [[str(n) * 200_000] for n in range(6)]


def test_jsonl_fails_when_it_cannot_write(hook):
    assert hook("append-jsonl", {}, EVENTS_FILE="missing/events.jsonl").returncode not in (0, 65)


@pytest.mark.parametrize("name", ["append-jsonl", "rebuild-site", "forward-http"])
def test_test_deliveries_are_skipped(hook, service, tmp_path, name):
    for sender, type, body in [("linkharbor", "webhook.test", {"data": {"message": "Hallo"}}),
                               ("legalstack", "interface.submitted", {"test": True, "data": {"a": 1}})]:
        result = hook(name, body, sender=sender, type=type, FORWARD_URL=service.url)
        assert (result.returncode, result.stdout[:7]) == (0, b"skipped")
    assert not os.listdir(tmp_path) and not service.requests


def test_a_site_changes_only_after_a_good_build(hook, tmp_path):
    def build(script):
        return hook("rebuild-site", {}, "sh", "-c", script, type="page.published").returncode
    page = tmp_path / "site" / "index.html"
    assert build('echo one >"$OUTPUT_DIR/index.html"') == 0
    assert build('echo half >"$OUTPUT_DIR/index.html"; exit 65') == 1
    assert build("true") == 1
    assert page.read_text() == "one\n"
    assert build('echo two >"$OUTPUT_DIR/index.html"') == 0
    assert page.read_text() == "two\n"
    assert len(list(tmp_path.glob("site.builds/build.*"))) == 2


def test_a_site_is_built_in_a_setgid_folder_where_chmod_is_denied(hook, tmp_path):
    tmp_path.chmod(0o2775)
    deny = ["strace", "-qq", "-f", "-o", "/dev/null", "-e", "inject=/chmod:error=EPERM"]
    result = hook("rebuild-site", {}, "sh", "-c", 'touch "$OUTPUT_DIR/index.html"', type="page.published",
                  prefix=deny)
    assert result.returncode == 0, result.stdout
    assert (tmp_path / "site").stat().st_mode & 0o7777 == 0o2755


def test_a_folder_in_the_place_of_the_site_link_is_left_alone(hook, tmp_path):
    (tmp_path / "site").mkdir()
    result = hook("rebuild-site", {}, "true", type="page.published")
    assert result.returncode == 1 and b"not a link" in result.stdout


def test_forward_sends_the_body_with_its_key_and_token(hook, service):
    body = bytes(range(256)) + b"\n\n"
    assert hook("forward-http", body, FORWARD_URL=service.url, FORWARD_TOKEN='t$o"k').returncode == 0
    [(_, headers, received)] = service.requests
    assert received == body
    assert [headers[name] for name in ("Idempotency-Key", "Authorization", "Content-Type")] == [
        "evt_1", 'Bearer t$o"k', "application/json"]


def test_forward_lets_no_id_write_a_header(hook, service):
    id = "a\r\nX-Admin: yes"
    assert hook("forward-http", {}, id=id, type=id, FORWARD_URL=service.url).returncode == 0
    [(_, headers, _)] = service.requests
    assert headers["Idempotency-Key"] == hashlib.sha256(id.encode()).hexdigest()
    assert "X-Admin" not in headers and "Authorization" not in headers


def test_forward_gives_up_only_on_400_and_422(hook, service):
    for service.status, code in {201: 0, 400: 65, 422: 65, 302: 1, 401: 1, 404: 1, 429: 1, 503: 1}.items():
        result = hook("forward-http", {}, FORWARD_URL=service.url)
        assert result.returncode == code
        assert (b"the service's words" in result.stdout) == (code != 0)
    service.shutdown()
    service.server_close()
    assert hook("forward-http", {}, FORWARD_URL=service.url).returncode == 1


def test_jsonl_records_what_send_sends(make_receiver):
    senders = ["linkharbor", "lobsite", "legalstack", "github"]
    receiver = make_receiver({name: {"sender": name, "hook": HOOKS / "append-jsonl"} for name in senders}).start()
    for name in senders:
        receiver.run("send", name)
    lines = [json.loads(line) for line in lines_in(receiver, "events.jsonl", len(senders))]
    assert {line["sender"] for line in lines if isinstance(line["body"], dict)} == set(senders)
