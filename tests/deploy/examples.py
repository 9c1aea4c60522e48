"""The examples of docs/example-hooks.md, as printed, with servers for them to reach."""
import json

from harness import SECRET, event_body, wait_until, write_script
from harness.mail import MailServer
from harness.shipped import examples_in, rows_of
from harness.web import WebService
from traffic import PATH, Sender, wait_for_events

CHAT_PATH = "/services/T01/B01/token"


class Examples:
    """Writes a configuration into a folder that the receiver will see as /etc/webhook-receiver."""

    def __init__(self, enter, folder, web_root, prefix="/usr/local"):
        self.web_root = web_root
        self.mail, self.service = enter(MailServer(folder)), enter(WebService())
        self.mail.env["SSL_CERT_FILE"] = "/etc/webhook-receiver/mail.pem"
        self.mail.write_env_file(folder / "secrets/smtp.env")
        (folder / "secrets/chat.env").write_text(f"CHAT_URL={self.service.origin}{CHAT_PATH}\n")
        (folder / "secrets/crm.env").write_text("FORWARD_TOKEN=token\n")
        write_script(folder / "build.sh", 'echo built >"$OUTPUT_DIR/index.html"')
        text = "[server]\nlisten = 127.0.0.1:8080\nstate_dir = /var/lib/webhook-receiver/state\n"
        for number, example in enumerate(examples_in("docs/example-hooks.md", "ini")):
            text += f"[endpoint example-{number}]\npath = {PATH}\nsender = linkharbor\nsecret = {SECRET}\n"
            text += example.replace("/usr/local", prefix).replace("https://crm.example.com", self.service.origin)
        (folder / "receiver.conf").write_text(text)

    def check(self, data_folder):
        form = {"form_name": "Quote", "values": {"name": "Zoë", "email": "zoe@example.org"}}
        assert Sender().deliver(body=event_body("linkharbor", "form", data=form)).word == "accepted"
        assert Sender().deliver(body=event_body("linkharbor", "page", "page.published")).word == "accepted"

        [mail] = self.mail.wait_for_mails()
        assert mail.recipients == ["office@acme.example"] and "name: Zoë" in mail.text
        wait_until(lambda: len(self.service.requests) == 3, "a chat message and two forwarded events")
        [chat] = [json.loads(body) for path, _, body in self.service.requests if path == CHAT_PATH]
        assert "name: Zoë" in chat["blocks"][0]["text"]["text"]
        wait_until((data_folder / "forms.csv").exists, "the CSV file")
        assert [row["name"] for row in rows_of(data_folder / "forms.csv")] == ["Zoë"]
        for name in ("events.jsonl", "worker.jsonl"):
            wait_for_events(["form", "page"], data_folder / name)
        wait_until((self.web_root / "site/index.html").exists, "the site")
