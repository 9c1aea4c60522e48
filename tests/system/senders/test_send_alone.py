"""`send` runs only the endpoint that it names, and nobody else can make or undo that choice."""
import re

from harness import SENDERS, event_body, sign
from harness.certificates import certificate
from harness.choosing import destination, held, takers
from harness.formats import FURTHER_SENDERS, SHOWN
from harness.web import WebService
from harness.wider_senders import Key

CLIENT = {
    "acme": {"hook": None},
    "mail": destination("acme"),
    "sql": destination("acme", input="form", when="form == Never"),
    "older": {"path": "/acme"},
}


def reached(receiver, *arguments, **options):
    found = re.search(r"^reached +(.*)", receiver.run("send", *arguments, **options).stdout, re.M)
    return found and found[1]


def test_one_endpoint_or_all(make_receiver):
    receiver = make_receiver(CLIENT).start()
    body = event_body("linkharbor", "same", data={"form_name": "Quote", "values": {}}).decode()
    assert reached(receiver, "sql", "--body", "-", input=body) == "sql"
    assert reached(receiver, "older", "--body", "-", input=body) == "older"
    assert takers(receiver) == {"same": {"sql", "older"}}
    assert reached(receiver, "sql", "--all", "--body", "-", input=body) == "mail"
    assert set(reached(receiver, "acme", "--all").split(", ")) == {"mail", "older"}
    assert reached(receiver, "sql") == "sql"
    assert reached(receiver, "sql", "--type", "page.published") is None
    assert "such as mail, or add --all" in receiver.run("send", "acme", status=2).stderr
    assert "Webhook-Reached" not in receiver.deliver().headers


def test_the_choice_can_be_neither_removed_nor_changed_nor_added(make_receiver):
    receiver = make_receiver(CLIENT).start()
    with WebService() as web:
        receiver.run("send", "sql", "--url", web.url)
    [(_, headers, body)] = web.requests
    others = {name: value for name, value in headers.items() if name != "Webhook-Test"}
    assert headers["Webhook-Test"] == "sql"
    for choice in [{}, *({"Webhook-Test": name} for name in ["mail", "acme", "older", "*", "none"])]:
        assert receiver.post("/acme", body, others | choice).status == 401
    receiver.run("rejected", "recover", status=None)
    assert held(receiver) == set()

    body = event_body("linkharbor", "real")
    assert receiver.post("/acme", body, sign("linkharbor", body) | {"Webhook-Test": "sql"}).status == 200
    assert takers(receiver) == {"real": {"mail", "older"}}


def test_every_kind_of_secret(make_receiver, tmp_path):
    sources = {name: {"sender": name, "secret": SHOWN} for name in [*SENDERS, *FURTHER_SENDERS, "token"]}
    sources |= {name: {"sender": name, "secret": None, "secret_file": Key(tmp_path, name).file}
                for name in ["discord", "sendgrid"]}
    receiver = make_receiver(sources | {f"{name}-copy": destination(name) for name in sources}).start()
    for name in sources:
        assert reached(receiver, f"{name}-copy") == f"{name}-copy"
    assert "needs --all" in receiver.run("send", "token-copy", "--print", status=2).stderr


def test_cacert(receiver):
    certificate(receiver.folder, "own", "IP:127.0.0.1")
    with WebService(receiver.folder / "own.pem") as web:
        assert "certificate" in receiver.run("send", "main", "--url", web.url, status=1).stderr
        receiver.run("send", "main", "--url", web.url, "--cacert", "own.pem")
    assert len(web.requests) == 1
