"""Deliveries of the senders that need more than an HMAC of the body. Keys are openssl's work."""
import base64
import hashlib
import hmac
import json
import subprocess
import time
from collections import namedtuple
from datetime import datetime, timezone
from urllib.parse import urlencode

TOKEN = "a-token-0123456789-of-enough-length"
VERIFY_TOKEN = "verify-0123456789-token"
PUBLIC = "https://hooks.example"
Delivery = namedtuple("Delivery", "body headers id type")  # an id of None is made by the receiver
WIDER_SENDERS = """discord dropbox gitlab-token hubspot meta sendgrid square token twilio twitch
    xero""".split()
KINDS = {"discord": ["ed25519"], "sendgrid": ["EC", "-pkeyopt", "ec_paramgen_curve:P-256"]}


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], capture_output=True, check=True).stdout


class Key:
    def __init__(self, folder, sender, name="key"):
        self.sender, self.file = sender, folder / f"{sender}-{name}.pem"
        self.file.write_bytes(openssl("genpkey", "-algorithm", *KINDS[sender]))
        self.pem = openssl("pkey", "-in", self.file, "-pubout").decode()
        der = base64.b64decode("".join(self.pem.split("\n")[1:-2]))
        self.shown = der[-32:].hex() if sender == "discord" else base64.b64encode(der).decode()

    def sign(self, message):
        (path := self.file.with_suffix(".message")).write_bytes(message)
        digest = ["-digest", "sha256"] if self.sender == "sendgrid" else []
        return openssl("pkeyutl", "-sign", "-rawin", *digest, "-inkey", self.file, "-in", path)


def secret_of(folder, sender, name="key"):
    return Key(folder, sender, name) if sender in KINDS else f"{TOKEN}-{name}"


def settings(sender, secret):
    return {"sender": sender, "secret": getattr(secret, "shown", secret),
            "public_url": f"{PUBLIC}/{sender}",
            "verify_token": VERIFY_TOKEN if sender == "meta" else None}


def mac(secret, message, algorithm="sha256", encode=bytes.hex):
    return encode(hmac.digest(secret.encode(), message, algorithm))


def b64(data):
    return base64.b64encode(data).decode()


def twilio_signature(secret, url, pairs):
    return mac(secret, (url + "".join(name + value for name, value in sorted(set(pairs)))).encode(),
               "sha1", b64)


def headers_for(sender, secret, body, id="one", now=None):
    now = time.time() if now is None else now
    seconds, ms, url = str(int(now)), str(int(now * 1000)), f"{PUBLIC}/{sender}".encode()
    date = datetime.fromtimestamp(now, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%f123Z")
    return {
        "discord": lambda: {"X-Signature-Ed25519": secret.sign(seconds.encode() + body).hex(),
                            "X-Signature-Timestamp": seconds},
        "dropbox": lambda: {"X-Dropbox-Signature": mac(secret, body)},
        "gitlab-token": lambda: {"X-Gitlab-Token": secret, "Idempotency-Key": id},
        "hubspot": lambda: {
            "X-HubSpot-Signature-v3": mac(secret, b"POST" + url + body + ms.encode(), encode=b64),
            "X-HubSpot-Request-Timestamp": ms},
        "meta": lambda: {"X-Hub-Signature-256": "sha256=" + mac(secret, body)},
        "sendgrid": lambda: {
            "X-Twilio-Email-Event-Webhook-Signature": b64(secret.sign(seconds.encode() + body)),
            "X-Twilio-Email-Event-Webhook-Timestamp": seconds},
        "square": lambda: {"x-square-hmacsha256-signature": mac(secret, url + body, encode=b64)},
        "token": lambda: {"Authorization": f"Bearer {secret}", "Idempotency-Key": id},
        "twitch": lambda: {
            "Twitch-Eventsub-Message-Signature": "sha256=" + mac(secret, (id + date).encode() + body),
            "Twitch-Eventsub-Message-Id": id, "Twitch-Eventsub-Message-Timestamp": date},
        "xero": lambda: {"x-xero-signature": mac(secret, body, encode=b64)},
    }[sender]()


def make(sender, secret, id="one", now=None):
    if sender == "twilio":
        pairs = [("To", "+1 555"), ("MessageSid", id), ("SmsStatus", "received"), ("Body", "Zoë & co"),
                 ("Media", "b"), ("Media", "a")]
        body = urlencode(pairs).encode()
        return Delivery(body, {"X-Twilio-Signature": twilio_signature(secret, f"{PUBLIC}/twilio", pairs)},
                        hashlib.sha256(body).hexdigest(), "received")
    document, has_id, kind = {
        "discord": ({"type": 1, "event": {"type": "ENTITLEMENT_CREATE", "n": id}}, False,
                    "ENTITLEMENT_CREATE"),
        "dropbox": ({"list_folder": {"accounts": ["dbid:1"]}}, None, ""),
        "gitlab-token": ({"object_kind": "push"}, True, "push"),
        "hubspot": ([{"eventId": id}], False, ""),
        "meta": ({"object": "page", "entry": [{"id": id}]}, False, "page"),
        "sendgrid": ([{"sg_event_id": id}], False, ""),
        "square": ({"event_id": id, "type": "payment.created"}, True, "payment.created"),
        "token": ({}, True, ""),
        "twitch": ({"subscription": {"type": "stream.online"}, "event": {}}, True, "stream.online"),
        "xero": ({"events": [{"resourceId": id}], "lastEventSequence": 1}, False, ""),
    }[sender]
    body = json.dumps(document).encode()
    return Delivery(body, headers_for(sender, secret, body, id, now),
                    {True: id, False: hashlib.sha256(body).hexdigest(), None: None}[has_id], kind)
