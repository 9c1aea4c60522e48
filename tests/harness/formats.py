"""A delivery from each of the further senders, written from their documentation."""
import base64
import hashlib
import hmac
import json
import time
from collections import namedtuple

KEY = b"twenty-four bytes of key"
SHOWN = "whsec_" + base64.b64encode(KEY).decode()  # most senders use this text as the key
Delivery = namedtuple("Delivery", "body headers id type")


def make(sender, id, now=None, secret=SHOWN):
    """Different ids give different events. The result says how the receiver should name it."""
    ts = int(time.time()) if now is None else now

    def dump(document):
        return json.dumps(document).encode()

    def hex_mac(message):
        return hmac.new(secret.encode(), message, "sha256").hexdigest()

    def base64_mac(message, key=secret.encode()):
        return base64.b64encode(hmac.digest(key, message, "sha256")).decode()

    def t_v1(name, body):
        return {name: f"t={ts},v1={hex_mac(b'%d.' % ts + body)}"}

    def v0(name, time_name, body):
        return {name: "v0=" + hex_mac(b"v0:%d:" % ts + body), time_name: str(ts)}

    def standard(start, body):
        mac = base64_mac(f"{id}.{ts}.".encode() + body, base64.b64decode(secret[len("whsec_"):]))
        return {f"{start}-id": id, f"{start}-timestamp": str(ts), f"{start}-signature": "v1," + mac}

    def digest(body):
        return hashlib.sha256(body).hexdigest()

    kind = "thing.made"
    plain, typed = dump({"n": id}), dump({"id": id, "type": kind})
    event = dump({"event": kind, "n": id})
    flat = dump({"event_id": id, "event_type": kind})
    nested = dump({"id": "no", "event": {"id": id, "event_type": kind}})
    slack = dump({"type": "event_callback", "event_id": id, "event": {"type": kind}})
    action = dump({"type": "thing", "action": "made", "n": id, "webhookTimestamp": ts * 1000})
    gitlab = dump({"object_kind": kind})
    lemon = dump({"meta": {"event_name": kind}, "n": id})
    booking = dump({"triggerEvent": kind, "createdAt": "2025-07-12T08:00:00.000Z", "n": id})
    batch = dump([{"type": kind, "n": id}])
    return Delivery(*{
        "bitbucket": (plain, {"X-Hub-Signature": "sha256=" + hex_mac(plain), "X-Request-UUID": id,
                              "X-Event-Key": kind}, id, kind),
        "calcom": (booking, {"X-Cal-Signature-256": hex_mac(booking)}, digest(booking), kind),
        "calendly": (event, t_v1("Calendly-Webhook-Signature", event), digest(event), kind),
        "gitea": (plain, {"X-Gitea-Signature": hex_mac(plain), "X-Gitea-Delivery": id,
                          "X-Gitea-Event": kind}, id, kind),
        "github": (plain, {"X-Hub-Signature-256": "sha256=" + hex_mac(plain),
                           "X-GitHub-Delivery": id, "X-GitHub-Event": kind}, id, kind),
        "gitlab": (gitlab, standard("webhook", gitlab) | {"X-Gitlab-Event": "Hook"}, id, kind),
        "lemonsqueezy": (lemon, {"X-Signature": hex_mac(lemon)}, digest(lemon), kind),
        "linear": (action, {"Linear-Signature": hex_mac(action), "Linear-Delivery": id}, id, kind),
        "mux": (typed, t_v1("Mux-Signature", typed), id, kind),
        "paddle": (flat, {"Paddle-Signature": f"ts={ts};h1={hex_mac(b'%d:' % ts + flat)}"}, id, kind),
        "pagerduty": (nested, {"X-PagerDuty-Signature": "v1=" + hex_mac(nested)}, id, kind),
        "sentry": (action, {"Sentry-Hook-Signature": hex_mac(action),
                            "Sentry-Hook-Resource": "thing", "Request-ID": id}, id, kind),
        "shopify": (plain, {"X-Shopify-Hmac-Sha256": base64_mac(plain), "X-Shopify-Webhook-Id": id,
                            "X-Shopify-Topic": kind}, id, kind),
        "slack": (slack, v0("X-Slack-Signature", "X-Slack-Request-Timestamp", slack), id, kind),
        "standard-webhooks": (typed, standard("webhook", typed), id, kind),
        "stripe": (typed, t_v1("Stripe-Signature", typed), id, kind),
        "svix": (flat, standard("svix", flat), id, kind),
        "tailscale": (batch, t_v1("Tailscale-Webhook-Signature", batch), digest(batch), ""),
        "typeform": (flat, {"Typeform-Signature": "sha256=" + base64_mac(flat)}, id, kind),
        "woocommerce": (plain, {"X-WC-Webhook-Signature": base64_mac(plain),
                                "X-WC-Webhook-Topic": kind}, f"{kind}.{digest(plain)}", kind),
        "zoom": (event, v0("x-zm-signature", "x-zm-request-timestamp", event), digest(event), kind),
    }[sender])


FURTHER_SENDERS = """bitbucket calcom calendly gitea github gitlab lemonsqueezy linear mux paddle
    pagerduty sentry shopify slack standard-webhooks stripe svix tailscale typeform woocommerce
    zoom""".split()
