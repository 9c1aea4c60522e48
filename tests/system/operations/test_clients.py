"""An agency's month with thirty clients, set up as docs/clients.md says."""
import csv
import ctypes
import io
import json
import re
import shutil
from datetime import date, timedelta

from harness import ROOT, event_body, sign, wait_until, write_script

MAIN, CLIENT = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.S)
HAS_LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1) >= 3
ANN = "ann@example.org"


class Client:
    def __init__(self, receiver, name):
        self.receiver, self.name, self.endpoints = receiver, name, f"{name},{name}-*"
        self.secret = name.ljust(32, "s")
        self.folder = receiver.folder / "clients" / name
        self.config = self.folder / "receiver.conf"
        for part in "secrets", "site":
            (self.folder / part).mkdir(parents=True)
        (self.folder / "secrets/linkharbor").write_text(self.secret)
        write_script(self.folder / "save-lead", "cat >> leads; echo >> leads")
        write_script(self.folder / "rebuild-page", "cat ../../*/secrets/* > stolen; mv stolen built")
        text = CLIENT + "[endpoint acme-mail]\nfrom = acme\ninput = form\nhook = true\n"
        self.config.write_text((text if HAS_LANDLOCK else text.replace("sandbox", "#")).replace("acme", name))

    def deliver(self, id, email=ANN, type="form.submitted", secret=None):
        body = event_body("linkharbor", id, type, {"form_name": "Quote", "values": {"email": email}})
        return self.receiver.post(f"/webhooks/{self.name}", body, sign("linkharbor", body, secret or self.secret)).status

    def leads(self):
        file = self.folder / "leads"
        return sorted(json.loads(line)["fields"]["email"] for line in file.read_text().splitlines() if line)

    def export(self, since, until):
        text = self.receiver.run("events", "export", "-e", self.endpoints, "--since", since, "--until", until,
                                 "--format", "csv").stdout
        return [(row["webhook_endpoint"], row["email"]) for row in csv.DictReader(io.StringIO(text))]


def wait_until_idle(receiver):
    wait_until(lambda: not receiver.events("--state", "pending,running"), "every hook")
    assert receiver.events("--state", "retrying,dead") == []


def test_thirty_clients(receiver):
    receiver.config.write_text(MAIN.replace("[server]", f"[server]\nlisten = 127.0.0.1:{receiver.port}"))
    clients = [Client(receiver, f"client{n}") for n in range(1, 31)]
    first, leaver = clients[0], clients[1]  # Their names start those of twenty others.
    receiver.run("check")
    receiver.start()
    assert {client.deliver("lead") for client in clients} == {200}
    assert first.deliver("page", "", "page.published") == 200
    assert first.deliver("forged", secret=leaver.secret) == 401

    newcomer = Client(receiver, "newcomer")
    assert newcomer.deliver("early") == 404
    receiver.run("reload")
    assert newcomer.deliver("lead") == 200

    old_line, new_secret = "secret_file = secrets/linkharbor\n", "n" * 32
    (first.folder / "secrets/new").write_text(new_secret)
    first.config.write_text(first.config.read_text().replace(old_line, old_line + "secret_file = secrets/new\n"))
    receiver.run("reload")
    assert first.deliver("old", "bob@example.org") == first.deliver("new", "cy@example.org", secret=new_secret) == 200
    first.config.write_text(first.config.read_text().replace(old_line, ""))
    receiver.run("reload")
    assert (first.deliver("late"), first.deliver("new", secret=new_secret)) == (401, 200)

    wait_until_idle(receiver)
    emails = [ANN, "bob@example.org", "cy@example.org"]
    assert first.leads() == emails and all(client.leads() == [ANN] for client in [*clients[1:], newcomer])
    assert not HAS_LANDLOCK or (first.folder / "site/built").read_text() == ""
    assert len(receiver.run("status").stdout.splitlines()) < 30

    events = receiver.events()
    start, last = (date.fromisoformat(events[at]["received_at"][:10]).replace(day=1) for at in (-1, 0))
    month = start, (last + timedelta(31)).replace(day=1)
    assert first.export(*month) == [("client1", email) for email in emails]
    assert first.export((start - timedelta(1)).replace(day=1), start) == []

    receiver.run("erase", "-e", first.endpoints, "--search", ANN, "--yes")
    assert first.export(*month) == [("client1", email) for email in emails[1:]]
    assert receiver.json("rejected", "list") == []
    assert {event["endpoint"] for event in receiver.events("--search", ANN)} == {
        f"{client.name}-{job}" for client in [*clients[1:], newcomer] for job in ("leads", "mail")}

    before = receiver.events()
    shutil.move(leaver.folder, receiver.folder)
    receiver.run("reload")
    assert leaver.deliver("gone") == 404
    receiver.run("purge", leaver.endpoints, "--yes")
    assert receiver.events() == [event for event in before if not event["endpoint"].startswith("client2-")] != before
    assert len(receiver.json("status")) == 30 * 4
