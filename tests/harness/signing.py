"""Signs as the first four senders do, with no code of the program's."""
import hashlib
import hmac
import json
import time
import uuid

SECRET = "0123456789abcdef0123456789abcdef"
SENDERS = ("linkharbor", "lobsite", "legalstack", "legalstack-legacy")


def event_body(sender, event_id, event_type="form.submitted", data=None):
    type_member = "event" if sender == "linkharbor" else "type"
    return json.dumps({"id": event_id, type_member: event_type, "data": data or {}}).encode()


def sign(sender, body, secret=SECRET, timestamp=None, delivery_id=None):
    """The headers of a delivery. Without a delivery_id, only LinkHarbor's has an id header."""
    timestamp = str(int(time.time()) if timestamp is None else timestamp)

    def mac(*fields):
        message = b".".join([field.encode() for field in fields] + [body])
        return hmac.new(secret.encode(), message, hashlib.sha256).hexdigest()

    if sender == "linkharbor":
        delivery_id = delivery_id or str(uuid.uuid4())
        headers = {
            "X-LinkHarbor-Signature": "sha256=" + mac(timestamp, delivery_id),
            "X-LinkHarbor-Timestamp": timestamp,
            "X-LinkHarbor-Delivery-Id": delivery_id,
        }
    elif sender == "lobsite":
        headers = {
            "X-Lobsite-Signature": f"t={timestamp},v1={mac(timestamp)}",
            "X-Lobsite-Delivery": delivery_id,
        }
    elif sender == "legalstack":
        headers = {
            "x-legalstack-signature": "v1=" + mac(timestamp),
            "x-legalstack-timestamp": timestamp,
            "x-legalstack-event-id": delivery_id,
        }
    elif sender == "legalstack-legacy":
        headers = {"x-legalstack-signature": mac(), "x-legalstack-event-id": delivery_id}
    else:
        raise ValueError(f"cannot sign as {sender}")
    headers["Content-Type"] = "application/json"
    return {name: value for name, value in headers.items() if value is not None}
