"""Where a sender's library can only verify, it and the receiver must agree on each request."""
import json
import shlex
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness import ROOT
from harness.wider_senders import make, secret_of, settings


def library_accepts(*jobs):
    script = Path(__file__).with_name("verifiers.cjs").read_text()
    return json.loads(subprocess.run(["node", "-e", script], cwd=ROOT / "build/interop", text=True,
                                     input=json.dumps(jobs), stdout=subprocess.PIPE, check=True).stdout)


def printed(receiver, sender, *arguments, **options):
    words = shlex.split(receiver.run("send", sender, "--print", *arguments, **options).stdout)
    headers = dict(value.split(": ", 1) for option, value in zip(words, words[1:]) if option == "-H")
    query = next(urlsplit(word).query for word in words if word.startswith("http://"))
    return "?" + query if query else "", words[-1], headers


@pytest.mark.parametrize("sender", ["discord", "hubspot", "sendgrid", "square", "twilio"])
def test_the_library_and_the_receiver_agree(receiver, sender):
    secret = secret_of(receiver.folder, sender)
    endpoint = settings(sender, secret)
    receiver.configure({sender: endpoint | {"secret_file": getattr(secret, "file", None)}})
    delivery = make(sender, secret)
    authentic = [("", delivery.body.decode(), delivery.headers), printed(receiver, sender),
                 printed(receiver, sender, "--body", "-", input='{"name": "Zoë"}')]
    requests = authentic + [(query, body + " ", headers) for query, body, headers in authentic]
    expected = [True] * len(authentic) + [False] * len(authentic)

    assert library_accepts(*(
        {"sender": sender, "secret": endpoint["secret"], "url": endpoint["public_url"] + query,
         "body": body, "headers": {name.lower(): value for name, value in headers.items()}}
        for query, body, headers in requests)) == expected
    receiver.configure({sender: endpoint}).start()
    assert [receiver.post(f"/{sender}{query}", body.encode(), headers).status < 300
            for query, body, headers in requests] == expected
