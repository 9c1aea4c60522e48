"""The further senders, their handshakes, [sender] sections, and the table in the docs."""
import base64
import hashlib
import hmac
import json
import re
import time

import pytest

from harness import ROOT, SENDERS, wait_until
from harness.formats import FURTHER_SENDERS, SHOWN, make
from harness.wider_senders import WIDER_SENDERS

ACCEPTED, DUPLICATE = (200, "accepted"), (200, "duplicate")


def endpoints(*senders, **settings):
    return {name: {"sender": name, "secret": SHOWN} | settings for name in senders}


def post(receiver, name, delivery, **headers):
    return receiver.post(f"/{name}", delivery.body, delivery.headers | headers).outcome


def v0(body, names, secret=SHOWN):
    now = str(int(time.time()))
    mac = hmac.new(secret.encode(), f"v0:{now}:".encode() + body, "sha256").hexdigest()
    return dict(zip(names, ["v0=" + mac, now]))


@pytest.mark.parametrize("copied", [False, True], ids=["built in", "copied from `senders NAME`"])
def test_each_sender_is_verified_named_and_deduplicated(receiver, copied):
    settings, sections = endpoints(*FURTHER_SENDERS), ""
    for name in FURTHER_SENDERS if copied else []:
        sections += receiver.run("senders", name).stdout.replace("[sender ", "[sender my-")
        settings[name]["sender"] = f"my-{name}"
    receiver.configure(settings, extra=sections).start()
    expected = {}
    for name in FURTHER_SENDERS:
        expected[name] = delivery = make(name, "first")
        assert post(receiver, name, make(name, "first", secret="whsec_b3RoZXI="))[0] == 401, name
        for outcome in (ACCEPTED, DUPLICATE):
            assert post(receiver, name, delivery) == ((200, "") if name == "slack" else outcome), name
    assert len(receiver.events()) == len(FURTHER_SENDERS)
    assert {run.endpoint: (run.body, run.id, run.type) for run in receiver.hook.wait_for(21)} == {
        name: (each.body, each.id, each.type) for name, each in expected.items()}


def test_no_signature_is_stored_or_shown_under_any_of_its_names(make_receiver):
    receiver = make_receiver(endpoints("gitea")).start()
    delivery = make("gitea", "one")
    signature = delivery.headers["X-Gitea-Signature"]
    copies = {"X-Gogs-Signature": signature, "X-Hub-Signature-256": f"sha256={signature}"}
    assert post(receiver, "gitea", delivery, **copies, **{"X-Proxy-Hmac": "f" * 64}) == ACCEPTED
    [record] = receiver.redis("HVALS", "webhook-receiver:{gitea}:events")
    assert b"X-Gitea-Delivery" in record and signature.encode() not in record
    theirs = {name: signature for row in receiver.json("senders")
              for name in row["signature_header"].split()}
    assert receiver.post("/gitea", b"altered", theirs).status == 401
    wait_until(lambda: receiver.json("rejected", "list"), "the refusal")
    for command in (["events", "show", "gitea", delivery.id], ["rejected", "show"]):
        for shown in (receiver.run(*command).stdout, receiver.run(*command, "--json").stdout):
            assert "[64 characters]" in shown and signature not in shown


def test_replays_and_twins(make_receiver):
    receiver = make_receiver(endpoints("linear", "github", "woocommerce", "svix", "tailscale")).start()
    linear = make("linear", "one")
    assert post(receiver, "linear", linear) == ACCEPTED
    assert post(receiver, "linear", linear, **{"Linear-Delivery": "two"}) == DUPLICATE
    assert post(receiver, "linear", linear, **{"Linear-Delivery": ""}) == DUPLICATE
    late = int(time.time()) - 24 * 3600
    assert post(receiver, "linear", make("linear", "late", late)) == (400, "timestamp")
    assert post(receiver, "tailscale", make("tailscale", "late", late)) == ACCEPTED

    # With no timestamp, one body may be two real events.
    for name, header in [("github", "X-GitHub-Delivery"), ("woocommerce", "X-WC-Webhook-Topic")]:
        assert post(receiver, name, make(name, "one")) == ACCEPTED
        assert post(receiver, name, make(name, "one"), **{header: "other"}) == ACCEPTED

    standard = make("standard-webhooks", "msg_1")
    rotating = f"v1,AAAA v2,{'A' * 43}= v1,{'A' * 43}= " + standard.headers["webhook-signature"]
    assert post(receiver, "svix", standard, **{"webhook-signature": rotating}) == ACCEPTED
    assert post(receiver, "svix", standard, **{"svix-id": "msg_2"}) == (401, "signature")


def test_handshakes_need_the_signature_and_run_no_hook(make_receiver):
    receiver = make_receiver(
        endpoints("slack", "zoom", "woocommerce", secret=["older", SHOWN], events="nothing")).start()
    slack = ["X-Slack-Signature", "X-Slack-Request-Timestamp"]
    body = b'{"type": "url_verification", "challenge": "3eZ\\u0062rw"}'
    reply = receiver.post("/slack", body, v0(body, slack))
    assert (reply.status, reply.text) == (200, "3eZbrw")
    assert reply.headers["Content-Type"].startswith("text/plain")
    assert receiver.post("/slack", body, v0(body, slack, "wrong")).outcome == (401, "signature")

    zoom = ["x-zm-signature", "x-zm-request-timestamp"]
    body = b'{"event": "endpoint.url_validation", "payload": {"plainToken": "qg\\"g8"}}'
    for secret in ("older", SHOWN):
        assert json.loads(receiver.post("/zoom", body, v0(body, zoom, secret)).text) == {
            "plainToken": 'qg"g8',
            "encryptedToken": hmac.new(secret.encode(), b'qg"g8', "sha256").hexdigest()}
    assert receiver.post("/zoom", body, v0(body, zoom, "wrong")).outcome == (401, "signature")

    assert receiver.post("/woocommerce", b"webhook_id=12", {}).status == 200
    assert receiver.post("/woocommerce", b"webhook_id=12&more", {}).status == 401
    assert receiver.post("/slack", b"webhook_id=12", {}).status == 400
    assert receiver.events() == []

    form = b"command=%2Fdeploy&text=a+b"
    assert receiver.post("/slack", form, v0(form, slack)).outcome == (200, "")
    assert [(event["id"], event["state"]) for event in receiver.events()] == [
        (hashlib.sha256(form).hexdigest(), "ignored")]


def test_senders_of_your_own(make_receiver):
    receiver = make_receiver(endpoints("old", "wide", "touching"), extra="""
        [sender old]
        signature_header = X-Sig
        algorithm = SHA1
        id = json:shop + json:order.number
        [sender wide]
        signature_header = X-Sig
        algorithm = sha512
        encoding = base64
        message = {body}|{timestamp}
        timestamp = header:X-Time
        timestamp_unit = ms
        id = header:X-Id
        [sender unused]
        signature_header = X-Sig
        [sender touching]
        signature_header = X-Sig
        message = {id}{timestamp}{body}
        timestamp = header:X-Time
        id = header:X-Id
        """).start()
    key, now = SHOWN.encode(), int(time.time())

    for shop, number in [("a.b", "c"), ("a", "b.c")]:
        body = json.dumps({"shop": shop, "order": {"number": number}}).encode()
        headers = {"X-Sig": hmac.new(key, body, "sha1").hexdigest()}
        assert receiver.post("/old", body, headers).outcome == ACCEPTED
    assert receiver.hook.wait_for(2)[0].id == "a.b.c"

    mac = base64.b64encode(hmac.digest(key, b"text|%d000" % now, "sha512"))
    headers = {"X-Sig": mac, "X-Time": f"{now}000"}
    assert receiver.post("/wide", b"text", headers | {"X-Id": "1"}).outcome == ACCEPTED
    assert receiver.post("/wide", b"text", headers | {"X-Id": "2"}).outcome == DUPLICATE

    headers = {"X-Sig": hmac.new(key, b"10%d%dtext" % (now, now), "sha256").hexdigest()}
    for id, timestamp, body, outcome in [("10", now, b"%dtext" % now, ACCEPTED),
                                         ("1", f"0{now}", b"%dtext" % now, (400, "timestamp")),
                                         (f"10{now}", now, b"text", DUPLICATE)]:
        assert receiver.post("/touching", body, headers | {"X-Id": id, "X-Time": timestamp}
                             ).outcome == outcome


@pytest.mark.parametrize("message", ["{body}{timestamp}", "{body}{header:X-Time}"])
def test_zeros_cannot_move_from_a_body_to_the_timestamp_after_it(make_receiver, message):
    receiver = make_receiver(endpoints("mine"), extra=f"""
        [sender mine]
        signature_header = X-Sig
        message = {message}
        timestamp = header:X-Time
        """).start()
    now = str(int(time.time()))
    mac = hmac.new(SHOWN.encode(), f"amount=100{now}".encode(), "sha256").hexdigest()
    assert receiver.post("/mine", b"amount=1", {"X-Sig": mac, "X-Time": "00" + now}).status == 400
    assert receiver.post("/mine", b"amount=100", {"X-Sig": mac, "X-Time": now}).outcome == ACCEPTED


@pytest.mark.parametrize("lines, fault", [
    ("message = {timestamp}\ntimestamp = header:T", "{body}"),
    ("message = {body}{body}", "exactly once"),
    ("timestamp = header:T", "not signed"),
    ("timestamp = json:at header:T", "not signed"),
    ("message = {timestamp}.{body}", "no timestamp setting"),
    ("message = {id}.{body}", "id setting"),
    ("message = {time}.{body}", "{time} is unknown"),
    ("id = X-Id", "'X-Id' is no source"),
    ("id = item:n", "needs a separator"),
    ("separator = comma\nprefix = v1,", "holds the separator"),
    ("message = {params}{body}", "exactly once"),
    ("id = none json:id", "none comes last"),
    ("type = json:commits.*.id", "only `when`"),
    ("token_parameter = token", "never a fallback"),
    ("algorithm = token\nmessage = {url}{body}", "signs nothing"),
    ("algorithm = token\nid = header:s", "cannot be the id"),
    ("handshake = get query:c == * reply {hmac:query:c}", "stranger's text"),
    ("handshake = signed json:c == * reply {hmac:header:C}", "stranger's text"),
    ('handshake = get query:c == * reply {"c": "{query:c}"}', "only as plain text"),
    ("handshake = get query:c == * reply {header:Cookie}", "only from the query"),
    ("handshake = json:type == ping", "starts with signed"),
    ("handshake = signed json:type = ping", "SOURCE == VALUE"),
    ("form_name = json:form", "form_fields is missing"),
    ("algorithm = md5", "sha256, sha1, sha512"),
])
def test_check_refuses_an_unsound_description(make_receiver, lines, fault):
    receiver = make_receiver(sender="mine", extra=f"[sender mine]\nsignature_header = S\n{lines}\n")
    assert re.search(rf"receiver.conf:\d+: .*{re.escape(fault)}", receiver.run("check", status=2).stderr)


@pytest.mark.parametrize("sender, secret, form", [
    ("svix", "whsec_not base64!", "base64"), ("gitlab", "my-old-token", "base64"),
    ("standard-webhooks", "whsec_", "base64"), ("stripe", "sk_test_example", "whsec_"),
    ("slack", "xoxb-example", "Signing Secret"),
])
def test_check_refuses_a_secret_of_the_wrong_form(make_receiver, sender, secret, form):
    errors = make_receiver(sender=sender, secret=secret).run("check", status=2).stderr
    assert form in errors and (secret == "whsec_" or secret not in errors)


def test_senders_needs_no_configuration(receiver):
    receiver.config.unlink()
    assert sorted(row["name"] for row in receiver.json("senders")) == sorted(
        [*SENDERS, *FURTHER_SENDERS, *WIDER_SENDERS])
    assert "nosuch" in receiver.run("senders", "nosuch", status=2).stderr


def replay_cell(row):
    """What follows from a description for a captured request that is sent again."""
    sources = re.split(r"[ +]", row.get("id", ""))
    message = row.get("message", "")
    if row.get("algorithm") == "token":
        return "**nothing**"
    unsigned = "{id}" not in message and any(
        source == "none" or source.startswith("header:") and source not in message
        for source in sources)
    if "}{" in message:
        unsigned, row = True, row | {"replay_guard": "yes"}
    kept = row.get("dedup_ttl", "30d")
    if "timestamp" in row:
        return f"timestamp ({row.get('tolerance', '300s')})" + (", guard" if unsigned else "")
    if not unsigned:
        return f"id, for {kept}"
    return f"guard, for {kept}" if row.get("replay_guard") == "yes" else "**nothing**"


def test_the_docs_match_the_descriptions(receiver):
    page = (ROOT / "docs/senders.md").read_text()
    table, _ = page.split("### What stops a replay")
    reference = (ROOT / "docs/senders/custom.md").read_text()
    rows = {cells[0].strip("`"): cells for cells in (
        line.strip("| ").split(" | ") for line in table.split("\n") if line.startswith("| `"))}
    described = receiver.json("senders")
    assert list(rows) == [row["name"] for row in described]
    for row in described:
        _, _, ids, types, replay, _ = rows[row["name"]]
        assert re.findall("`(.*?)`", ids) == row.get("id", "sha256").split(), row
        assert re.findall("`(.*?)`", types) == row.get("type", "").split(), row
        assert replay.split(";")[0] == replay_cell(row), row
    settings = re.findall(r'^    \{"(\w+)",', (ROOT / "handlers/sender/sender.c").read_text(), re.M)
    assert re.findall(r"^\| `(\w+)` \|", reference.split("## Settings")[1], re.M) == settings


def test_the_configurations_in_the_docs_pass_check(receiver):
    pages = [ROOT / "docs/senders.md", ROOT / "docs/from-webhook.md", *(ROOT / "docs/senders").iterdir()]
    examples = [text for page in pages for text in re.findall("```ini\n(.*?)```", page.read_text(), re.S)]
    assert len(examples) >= len(pages)
    (receiver.folder / "secrets").mkdir()
    receiver.env["SHOP_SECRET"] = SHOWN
    for text in examples:
        for name in re.findall(r"secrets/\w+", text):
            (receiver.folder / name).write_text(SHOWN)
        for name in re.findall(r"\./(\S+\.sh)", text):
            receiver.script(name, "true")
        receiver.config.write_text(text.replace("/srv/site/deploy.sh", "/bin/true"))
        receiver.run("check")


@pytest.mark.parametrize("name", ["slack", "zoom", "woocommerce", "none"])
def test_a_handshake_can_be_borrowed_by_name(make_receiver, name):
    receiver = make_receiver(sender="mine", extra=f"[sender mine]\nsignature_header = S\nhandshake = {name}\n")
    output = receiver.run("verify", "main", "--body", "-", input="webhook_id=1", status=None).stdout
    assert ("unsigned handshake" in output) == (name == "woocommerce") != output.startswith("refused")
