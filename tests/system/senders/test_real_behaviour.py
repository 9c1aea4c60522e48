"""What senders really do, which their documentation does not always say."""
import json
import time
from urllib.parse import urlencode

import pytest

from harness.formats import SHOWN, make
from harness.wider_senders import b64, mac

ACCEPTED, DUPLICATE = (200, "accepted"), (200, "duplicate")


def start(make_receiver, sender, **settings):
    return make_receiver(sender=sender, secret=SHOWN, **settings).start()


def slack_headers(body):
    now = str(int(time.time()))
    return {"X-Slack-Signature": "v0=" + mac(SHOWN, f"v0:{now}:".encode() + body),
            "X-Slack-Request-Timestamp": now}


def sentry(number, action):
    body = json.dumps({"action": action}).encode()
    return body, {"Sentry-Hook-Signature": mac(SHOWN, body), "Request-ID": f"r{number}",
                  "Sentry-Hook-Resource": "issue"}


def woocommerce(number, action):
    return b'{"id":7}', {"X-WC-Webhook-Signature": mac(SHOWN, b'{"id":7}', encode=b64),
                         "X-WC-Webhook-Topic": f"order.{action}", "X-WC-Webhook-Delivery-ID": f"d{number}"}


def bitbucket(number, action):
    return b"{}", {"X-Hub-Signature": "sha256=" + mac(SHOWN, b"{}"), "X-Request-Id": f"r{number}",
                   "X-Event-Key": f"pr:{action}"}


def shopify(number, action):
    return b"{}", {"Shopify-Hmac-Sha256": mac(SHOWN, b"{}", encode=b64),
                   "Shopify-Webhook-Id": f"w{number}", "Shopify-Topic": f"orders/{action}"}


@pytest.mark.parametrize("delivery", [sentry, woocommerce, bitbucket, shopify])
def test_done_undone_and_done_again_is_three_runs(make_receiver, delivery):
    receiver = start(make_receiver, delivery.__name__)
    actions = ["closed", "opened", "closed"]
    for number, action in enumerate(actions):
        assert receiver.post("/main", *delivery(number, action)).outcome == ACCEPTED
    assert receiver.post("/main", *delivery(2, "closed")).outcome == DUPLICATE
    assert [run.type[-6:] for run in receiver.hook.wait_for(3)] == actions


@pytest.mark.parametrize("sender, minutes", [("linear", 7 * 60 + 2), ("zoom", 85)])
def test_a_late_retry_keeps_its_timestamp(make_receiver, sender, minutes):
    receiver = start(make_receiver, sender, dedup_ttl="10m")
    late = make(sender, "late", int(time.time()) - minutes * 60)
    assert receiver.post("/main", late.body, late.headers).outcome == ACCEPTED
    assert receiver.post("/main", late.body, late.headers).outcome == DUPLICATE
    keys = receiver.redis("KEYS", "*}:id:*")
    assert keys and all(receiver.redis("TTL", key) > 2 * minutes * 60 for key in keys)


def test_slack_gets_an_empty_reply_and_its_payload_is_read(make_receiver):
    receiver = start(make_receiver, "slack")
    body = urlencode({"payload": json.dumps({"type": "view_submission"})}).encode()
    for content_type in ("application/x-www-form-urlencoded", "application/json"):
        assert receiver.post("/main", body, slack_headers(body) | {"Content-Type": content_type}
                             )[:2] == (200, "")
    assert [(run.type, run.body) for run in receiver.hook.wait_for(1)] == [("view_submission", body)]
    assert len(receiver.events()) == 1


@pytest.mark.parametrize("sender, body, headers", [
    ("slack", b"ssl_check=1&token=abc", {}),
    ("bitbucket", b'{"test": true}', {"X-Event-Key": "diagnostics:ping"}),
    ("woocommerce", b"webhook_id=12", {}),
])
def test_an_unsigned_ping_gets_200_and_is_not_stored(make_receiver, sender, body, headers):
    receiver = start(make_receiver, sender)
    assert receiver.post("/main", body, headers).status == 200
    assert receiver.events() == [] and receiver.json("rejected", "list") == []


def test_a_type_in_a_list_and_an_id_in_a_form(make_receiver):
    receiver = start(make_receiver, "mine", extra="""
        [sender mine]
        signature_header = X-Sig
        type = json:push.changes.0.new.name urlencoded:kind
        id = urlencoded:"order id" query:id
        """)
    push = json.dumps({"push": {"changes": [{"new": {"name": "main"}}, {"new": {"name": "no"}}]}})
    for body in (push.encode(), b"order+id=7%2F1&kind=paid"):
        assert receiver.post("/main?id=q", body, {"X-Sig": mac(SHOWN, body)}).outcome == ACCEPTED
    assert [(run.id, run.type) for run in receiver.hook.wait_for(2)] == [("q", "main"), ("7/1", "paid")]


@pytest.mark.parametrize("more", ["", "replay_guard = no"])
def test_bytes_that_move_under_one_signature_run_once(make_receiver, more):
    receiver = start(make_receiver, "mine", extra=f"""
        [sender mine]
        signature_header = X-Sig
        message = {{id}}{{body}}
        id = header:X-Id
        {more}
        """)
    assert "bytes can move" in receiver.run("check").stdout
    assert [receiver.post("/main", body, {"X-Sig": mac(SHOWN, b"e1ab=1"), "X-Id": id}).outcome
            for id, body in [("e1", b"ab=1"), ("e1a", b"b=1"), ("e", b"1ab=1")]
            ] == [ACCEPTED, DUPLICATE, DUPLICATE]


def test_with_no_id_every_delivery_is_new(make_receiver):
    receiver = start(make_receiver, "mine", extra="[sender mine]\nsignature_header = X-Sig\nid = none\n")
    body = b'{"action":"rebuild"}'
    for _ in range(3):
        assert receiver.post("/main", body, {"X-Sig": mac(SHOWN, body)}).outcome == ACCEPTED
    assert len({run.id for run in receiver.hook.wait_for(3)}) == 3


def test_samples_have_the_senders_shapes(make_receiver):
    receiver = make_receiver({name: {"sender": name} for name in ("linkharbor", "legalstack")}).start()
    receiver.run("send", "linkharbor", "--type", "page.published")
    receiver.run("send", "linkharbor", "--type", "form.submitted")
    receiver.run("send", "legalstack", "--type", "interface.submitted")
    data = {run.type: json.loads(run.body)["data"] for run in receiver.hook.wait_for(3)}
    assert type(data["page.published"]["page_id"]) is type(data["form.submitted"]["page_id"]) is int
    assert set(data["form.submitted"]["consent"].values()) == {True}
    assert {name for name in data["interface.submitted"] if name.startswith("_")} == {
        "_interfaceId", "_source", "_submittedAt", "_ipAddress", "_userAgent"}
