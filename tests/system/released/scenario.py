"""What the released program was given to make the fixtures, and where they lie.

Every lifetime is a hundred years, so that nothing in them expires or falls due by itself.
"""
import json
from pathlib import Path

from harness import SECRET, event_body, sign

FIXTURES = Path(__file__).parent / "format-1"
CENTURY = "36500d"
RENEWED = "fedcba9876543210fedcba9876543210"
ERASED = "ann@example.com"

# The tolerance lets a test send the very same requests again, however much later.
LASTING = {"dedup_ttl": CENTURY, "history": CENTURY, "rejected": CENTURY, "tolerance": "15000d"}
ENDPOINTS = {
    "forms": LASTING | {"sender": "linkharbor", "events": "form.*", "retry": f"1ms {CENTURY}"},
    "pages": LASTING | {"sender": "linkharbor", "coalesce": "yes"},
    "contact": LASTING | {"sender": "lobsite"},
    "busy": LASTING | {"sender": "legalstack", "retry": "500ms"},
    "legacy": LASTING | {"sender": "legalstack-legacy", "concurrency": 2, "tolerance": None},
}


def body_of(endpoint, id):
    """The words in an id choose its body."""
    if "binary" in id:
        return bytes(range(256)) + id.encode()
    data = {"name": "Zoë"}
    if "large" in id:  # It is stored in several pieces, and no two of its lines are the same.
        data["text"] = "".join(f"{line:0999}\n" for line in range(1500))
    if "erased" in id:
        data["email"] = ERASED
    type = "page.published" if "ignored" in id else "form.submitted"
    return event_body(ENDPOINTS[endpoint]["sender"], id, type, data)


def send(receiver, endpoint, id, signed_at, secret=SECRET, delivery_id=None):
    body = body_of(endpoint, id)
    headers = sign(ENDPOINTS[endpoint]["sender"], body, secret, signed_at, delivery_id or id)
    return receiver.post(f"/{endpoint}", body, headers | {"X-Note": f"about {id}"})


def show(receiver, endpoint, id):
    """The body is left out, since body_of() knows it. So are the store's own names for the event."""
    [event] = receiver.json("events", "show", endpoint, id)
    return {name: value for name, value in event.items()
            if name not in ("body", "body_base64", "token", "position")}


def report():
    """What the released program said of the store and the rejections that it had written."""
    return json.loads((FIXTURES / "report.json").read_text())
