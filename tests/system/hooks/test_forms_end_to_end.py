"""From a signed form submission to a mailbox, a chat and a CSV file."""
import json

import pytest

from harness.outcomes import wait_for_states
from harness.shipped import HOOKS, rows_of

FIELDS = {"Your name": "Zoë 山田", "email": "zoe@example.org", "rooms": [1, 2]}
BODIES = {
    "linkharbor": {"id": "one", "event": "form.submitted", "data": {
        "form_name": "Quote", "values": FIELDS, "consent": {"news": True}}},
    "lobsite": {"type": "form.submission", "id": "one", "site": "acme", "form": "Quote", "data": FIELDS},
    "legalstack": {"event": "interface.submitted", "interfaceId": "Quote", "submissionId": "one",
                   "data": FIELDS | {"_source": "web"}},
}
ADDED = {"linkharbor": ("webhook_consent", '{"news":true}'), "lobsite": ("webhook_site", "acme"),
         "legalstack": ("_source", "web")}
LISTING = "Your name: Zoë 山田\nemail: zoe@example.org\nrooms: 1, 2"


@pytest.mark.parametrize("sender", BODIES)
def test_a_form_reaches_all_three(make_receiver, mail_server, service, tmp_path, sender):
    shared = {"sender": sender, "path": "/forms", "input": "form"}
    receiver = make_receiver({
        "mail": shared | {"hook": HOOKS / "forms-to-email", "env": "MAIL_TO=office@acme.example",
                          "env_file": mail_server.write_env_file(tmp_path / "smtp.env")},
        "chat": shared | {"hook": HOOKS / "forms-to-chat", "env": f"CHAT_URL={service.origin}/hooks/token"},
        "csv": shared | {"hook": HOOKS / "forms-to-csv"},
    }).start()
    assert receiver.deliver("other", type="page.published").status == 200
    assert receiver.deliver(body=json.dumps(BODIES[sender]).encode()).outcome == (200, "accepted")
    receiver.wait_for_log("hook.done", count=3)

    [mail] = mail_server.mails
    assert (mail.message["Subject"], mail.message["Reply-To"]) == ("New submission: Quote", "zoe@example.org")
    assert mail.text.startswith(LISTING + "\n\n---\n")
    [(_, _, body)] = service.requests
    assert json.loads(body) == {"text": f"```\nNew submission: Quote\n\n{LISTING}\n```"}
    [row] = rows_of(receiver.folder / "forms.csv")
    assert list(row.items())[2:6] == [("webhook_form", "Quote"), *(FIELDS | {"rooms": "[1,2]"}).items()]
    assert row["webhook_id"] == "one" and ADDED[sender] in row.items()
    assert not receiver.log_lines("hook.retry")


def test_csv_takes_the_forms_that_send_sends(make_receiver):
    receiver = make_receiver({name: {"sender": name, "input": "form", "hook": HOOKS / "forms-to-csv"}
                              for name in BODIES}).start()
    for name in BODIES:
        receiver.run("send", name)
    receiver.wait_for_log("hook.done", count=3)
    assert ["@" in row["email"] for row in rows_of(receiver.folder / "forms.csv")] == [True] * 3


def test_csv_loses_nothing_while_its_endpoint_lacks_the_input_setting(make_receiver):
    settings = {"hook": HOOKS / "forms-to-csv", "retry": "200ms*1000"}
    receiver = make_receiver(**settings).start()
    (receiver.folder / "forms.csv").write_text(  # as release 0.1.0 wrote it
        '\ufeff"webhook_id","webhook_received_at","webhook_form","webhook_consent","email"\r\n'
        '"old","2027-01-01T10:00:00.000Z","Quote","{""news"": false}","old@example.org"\r\n')
    assert receiver.deliver(body=json.dumps(BODIES["linkharbor"]).encode()).status == 200
    assert receiver.deliver("page", type="page.published").status == 200
    receiver.wait_for_log("hook.output", "input = form", count=2)

    receiver.configure(**settings, input="form").run("reload")
    wait_for_states(receiver, one="done", page="dead")
    assert [(row["webhook_id"], row["webhook_consent"], row["email"])
            for row in rows_of(receiver.folder / "forms.csv")] == [
        ("old", '{"news": false}', "old@example.org"), ("one", '{"news":true}', "zoe@example.org")]
