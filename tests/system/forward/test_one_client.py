"""One client of an agency, whole: one address whose events become mail, leads and rebuilds."""
import base64
import ctypes
import hmac
import json
import time

from harness import SECRET, event_body, sign, wait_until
from harness.outcomes import lines_in
from harness.shipped import HOOKS

HAS_LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1) >= 3
CRM_KEY = b"c" * 32
CLIENT = """
[server]
listen = 127.0.0.1:{port}

[endpoint acme]
path         = /webhooks/acme
sender       = linkharbor
secret_file  = secrets/acme
expect_every = 3d

[endpoint acme-mail]
from     = acme
input    = form
when     = field:website != *          # a field that only robots fill in
hook     = {hooks}/forms-to-email
env      = MAIL_TO=office@acme.example
env_file = secrets/smtp.env

[endpoint acme-crm]
from                = acme
input               = form
when                = form == Quote | Call back
forward             = {crm}/leads
forward_secret_file = secrets/acme-crm
rate                = 5/s

[endpoint acme-pages]
from     = acme
events   = page.published
key      = json:data.page_id
debounce = 1s
pass     = PAGE json:data.page_id
hook     = ./rebuild-page
""" + "sandbox  = sites/acme\n" * HAS_LANDLOCK


def test_each_delivery_reaches_those_who_want_it(receiver, mail_server, app):
    folder = receiver.folder
    mail_server.write_env_file(folder / "secrets/smtp.env")
    (folder / "secrets/acme").write_text(SECRET + "\n")
    (folder / "secrets/acme-crm").write_text(f"whsec_{base64.b64encode(CRM_KEY).decode()}\n")
    (folder / "sites/acme").mkdir(parents=True)
    receiver.script("rebuild-page", f'echo "$PAGE $WEBHOOK_EVENT_ID" >> {folder}/sites/acme/built')
    receiver.config.write_text(CLIENT.format(port=receiver.port, hooks=HOOKS, crm=app.origin))
    receiver.start().run("pause", "acme-pages")  # so that a slow machine cannot part the two edits

    def deliver(id, type, data, secret=SECRET):
        body = event_body("linkharbor", id, type, data)
        return receiver.post("/webhooks/acme", body, sign("linkharbor", body, secret)).outcome

    def submit(id, form, secret=SECRET, **fields):
        return deliver(id, "form.submitted", {"form_name": form, "values": fields}, secret)

    began = time.monotonic()
    assert {submit("quote", "Quote", name="Zoë", email="zoe@example.com", website=""),
            submit("call", "Call back", name="Ada"),
            submit("news", "Newsletter", name="Grace"),
            submit("robot", "Quote", name="Robot", website="http://spam.example"),
            deliver("home-1", "page.published", {"page_id": "home"}),
            deliver("about-1", "page.published", {"page_id": "about"}),
            deliver("home-2", "page.published", {"page_id": "home"})} == {(200, "accepted")}
    assert deliver("domain", "domain.verified", {}) == (200, "ignored")
    assert submit("quote", "Quote", name="Zoë") == (200, "duplicate")
    assert submit("forged", "Quote", "f" * 32, name="Mallory") == (401, "signature")
    receiver.run("resume", "acme-pages")

    app.wait_for(3)
    assert time.monotonic() - began >= 0.4
    expected = {("acme", "domain"): "ignored", ("acme-pages", "home-1"): "skipped"} | {
        (endpoint, id): "done" for endpoint, ids in [("acme-mail", "quote call news"),
                                                     ("acme-crm", "quote call robot"),
                                                     ("acme-pages", "about-1 home-2")] for id in ids.split()}
    wait_until(lambda: {(event["endpoint"], event["id"]): event["state"]
                        for event in receiver.events()} == expected, "every event to finish")

    assert len(mail_server.mails) == 3
    for mail, name in zip(mail_server.mails, ["Zoë", "Ada", "Grace"]):
        assert name in mail.text and mail.message["To"] == "office@acme.example"
    assert "zoe@example.com" in mail_server.mails[0].message["Reply-To"]

    assert [(lead["form"], lead["fields"]["name"]) for lead in (json.loads(each.body) for each in app.requests)] == [
        ("Quote", "Zoë"), ("Call back", "Ada"), ("Quote", "Robot")]
    for path, headers, body in app.requests:
        mac = hmac.digest(CRM_KEY, f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body, "sha256")
        assert (path, headers["webhook-signature"]) == ("/leads", "v1," + base64.b64encode(mac).decode())

    assert sorted(lines_in(receiver, "sites/acme/built", 2)) == ["about about-1", "home home-2"]
