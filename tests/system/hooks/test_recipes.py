"""The README's first example and the recipe of docs/from-webhook.md, as printed."""
import hashlib
import hmac
import json
import subprocess
import uuid
from urllib.parse import urlencode

import pytest

from harness import PROGRAM, ROOT, SECRET
from harness.operating import wait_for_counts
from harness.outcomes import lines_in, release
from harness.shipped import examples_in


def test_the_readme_turns_a_form_into_a_mail(receiver, mail_server):
    shipped = (ROOT / "receiver.conf").read_text()
    receiver.config.write_text(shipped.replace("127.0.0.1:8080", f"127.0.0.1:{receiver.port}"))
    (receiver.folder / "deploy").symlink_to(ROOT / "deploy")
    for name in ("build", "secrets"):
        (receiver.folder / name).mkdir()
    (receiver.folder / "build/webhook-receiver").symlink_to(PROGRAM)
    (receiver.folder / "secrets/lobsite").write_text(SECRET)
    receiver.start()

    make_run, example, *_ = examples_in("README.md", "sh")
    assert make_run.startswith("make run")
    # The reader fills in a server and a login. Ours also has a port and an authority of its own.
    ours = mail_server.env
    for printed, own in {
        "smtp.example.com": "{SMTP_HOST}\nSMTP_PORT={SMTP_PORT}\nSSL_CERT_FILE={SSL_CERT_FILE}".format(**ours),
        "SMTP_USER=you@example.com": "SMTP_USER=" + ours["SMTP_USER"],
        "your password": ours["SMTP_PASSWORD"],
    }.items():
        assert printed in example
        example = example.replace(printed, own)
    subprocess.run(["sh", "-ec", example], cwd=receiver.folder, env=receiver.env, check=True)

    [mail] = mail_server.wait_for_mails()
    assert mail.recipients == ["you@example.com"]
    assert f"email: {mail.message['Reply-To']}\n" in mail.text


@pytest.mark.parametrize("content_type", ["application/json", "application/x-www-form-urlencoded"])
def test_the_deploy_recipe_runs_the_newest_push_to_main(receiver, content_type):
    deploy = receiver.script("deploy.sh", 'echo "$# $1" >>deployed; until [ -e release.all ]; do sleep 0.02; done')
    [recipe] = examples_in("docs/from-webhook.md", "ini")
    assert "127.0.0.1:9000" in recipe
    receiver.config.write_text(
        recipe.replace("127.0.0.1:9000", f"127.0.0.1:{receiver.port}").replace("/srv/site/deploy.sh", str(deploy)))
    (receiver.folder / "secrets").mkdir()
    (receiver.folder / "secrets/github").write_text(SECRET)
    receiver.start()

    def push(branch, commit):
        payload = json.dumps({"ref": f"refs/heads/{branch}", "after": commit})
        body = (payload if content_type == "application/json" else urlencode({"payload": payload})).encode()
        assert receiver.post("/hooks/deploy", body, {
            "Content-Type": content_type, "X-GitHub-Event": "push", "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-Hub-Signature-256": "sha256=" + hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest(),
        }).status == 200

    push("main", "first")
    lines_in(receiver, "deployed")
    for branch, commit in [("main", "second"), ("main", "third; $(touch x) *"), ("topic", "fourth")]:
        push(branch, commit)
    release(receiver)
    wait_for_counts(receiver, done=2, ignored=1, skipped=1)
    assert lines_in(receiver, "deployed") == ["1 first", "1 third; $(touch x) *"]
    assert sorted(event["state"] for event in receiver.events()) == ["done", "done", "ignored", "skipped"]
