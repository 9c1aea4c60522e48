"""What forms-to-csv, forms-to-email and forms-to-chat share. Keep it in their folder.

A hook that fails with sys.exit(message) is retried, so a fault that can be mended loses nothing.
"""
import json
import os
import re
import sys
from dataclasses import dataclass
from typing import Any, Iterable, Optional

# Control characters but for tab and line feed, and those that make text read backwards.
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")


class Verbatim(str):
    """JSON text that stays as it is. Numbers are read as this, since a float would round them."""


@dataclass
class Submission:
    """What an endpoint with `input = form` hands over."""

    form: Any
    fields: dict[str, Any]
    meta: dict[str, Any]
    test: bool


@dataclass
class Notice:
    """A submission or an alert, as plain text for people."""

    title: str
    text: str
    submission: Optional[Submission] = None


def setting(name: str, default: Optional[str] = None) -> str:
    """A variable without a default is required."""
    value = os.environ.get(name, "").strip() or default
    if value is None:
        sys.exit(f"{name} is not set: give it to the hook with env or env_file")
    return value


def read_json() -> Any:
    text = sys.stdin.buffer.read().decode(errors="backslashreplace")
    try:
        return json.loads(text, parse_int=Verbatim, parse_float=Verbatim, strict=False)
    except ValueError:
        return None
    except RecursionError:
        print("the input is nested too deeply to be read", file=sys.stderr)
        sys.exit(os.EX_DATAERR)


def read_submission() -> Submission:
    given = read_json()
    shape = {"form": object, "fields": dict, "meta": dict, "test": bool}
    if not isinstance(given, dict) or not all(
        name in given and isinstance(given[name], kind) for name, kind in shape.items()
    ):
        sys.exit('this hook takes form submissions: set "input = form" on the endpoint, and reload')
    return Submission(**{name: given[name] for name in shape})


def as_json(value: Any) -> str:
    """Writes no spaces. It does not recurse, so it can write whatever could be read."""
    written: list[str] = []
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Verbatim):
            written.append(value)
        elif value and isinstance(value, list):
            parts = [part for item in value for part in (Verbatim(","), item)]
            waiting += reversed([Verbatim("["), *parts[1:], Verbatim("]")])
        elif value and isinstance(value, dict):
            parts = [part for name in value for part in (Verbatim(","), name, Verbatim(":"), value[name])]
            waiting += reversed([Verbatim("{"), *parts[1:], Verbatim("}")])
        else:
            written.append(json.dumps(value, ensure_ascii=False))
    return "".join(written)


def as_text(value: Any) -> str:
    """NUL and half an emoji, which no file or message can hold, become escapes."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else as_json(value)
    return text.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


def as_lines(value: Any) -> list[str]:
    """A list, such as ticked boxes, is joined by commas."""
    text = ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
    return [UNPRINTABLE.sub(lambda odd: ascii(odd[0])[1:-1], line) for line in text.splitlines()]


def as_line(value: Any) -> str:
    return " ".join(as_lines(value))


def listing(values: dict[str, Any]) -> str:
    """A value's further lines are indented, so that they cannot pass for other fields."""
    return "\n".join(
        f"{as_line(name)}: " + "\n    ".join(as_lines(value)) for name, value in values.items()
    )


def read_notice() -> Notice:
    if "WEBHOOK_ALERT" in os.environ:
        alert = read_json() or {}
        state = "Cleared" if alert.get("state") == "cleared" else "Alert"
        about = " at ".join(filter(None, [alert.get("problem"), alert.get("endpoint")]))
        text = "\n".join(as_lines(os.environ["WEBHOOK_ALERT"]))
        return Notice(as_line(f"{state}: {about or 'webhook-receiver'}"), text)
    submission = read_submission()
    name = as_line(submission.form)[:100] or setting("WEBHOOK_ENDPOINT")
    title = f"{'Test' if submission.test else 'New'} submission: {name}"
    return Notice(title, listing(submission.fields), submission)


def quote_reply(reply: bytes, secrets: Iterable[str]) -> str:
    """The start of a server's reply, without the secrets that it may have echoed."""
    text = reply.decode(errors="replace")
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return as_line(text[:500])
