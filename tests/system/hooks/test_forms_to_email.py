"""forms-to-email, against a real SMTP server."""
import random

import pytest

from harness.mail import PASSWORD, USER
from harness.shipped import submission

OFFICE = "office@acme.example"
HEADERS = {"Subject", "From", "To", "Date", "Message-ID", "Auto-Submitted", "MIME-Version", "Content-Type",
           "Content-Transfer-Encoding"}
LEAD = submission({"name": "Ada"})


@pytest.fixture
def mail(hook):
    def run(server, body=LEAD, status=0, **env):
        result = hook("forms-to-email", body, **{"MAIL_TO": OFFICE} | server.env | env)
        output = result.stdout.decode()
        assert result.returncode == status, output
        assert PASSWORD not in output and "Traceback" not in output
        return output
    return run


@pytest.mark.parametrize("options, logins", [
    ({"tls": "starttls"}, ["PLAIN"]),
    ({"tls": "implicit", "password": " pä$$ wörd\"'"}, ["PLAIN"]),
    ({"auth_exclude_mechanism": ["PLAIN"], "password": "пароль"}, ["LOGIN"]),
    ({"tls": "none"}, []),
])
def test_a_submission_arrives(mail, make_mail_server, options, logins):
    server = make_mail_server(**options)
    mail(server, submission({"名前": "Zoë 山田 🎉", "email": "zoe@example.org", "boxes": ["a", "b"], "n": 10**22,
                             "text": "مرحبا\r\nemail: x", "none": None}, "お問い合わせ", {"consent": {"news": True}}))
    [got] = server.mails
    assert (got.sender, got.recipients, server.logins) == (USER, [OFFICE], logins)
    assert got.raw.isascii()
    assert [got.message[name] for name in ("Subject", "From", "To", "Reply-To")] == [
        "New submission: お問い合わせ", USER, OFFICE, "zoe@example.org"]
    assert got.text.split("\n") == [
        "名前: Zoë 山田 🎉", "email: zoe@example.org", "boxes: a, b", f"n: {10**22}", "text: مرحبا", "    email: x",
        "none: ", "", "---", "Received: 2027-01-01T10:00:00.000Z", "Event: evt_1", 'consent: {"news":true}', ""]


def test_the_operator_chooses_the_names_and_the_subject(mail, mail_server):
    mail(mail_server, submission({"email": "a@example.org", "work": "b@example.org"}, test=True),
         MAIL_TO=f' "Müller, Jo" <{OFFICE}>; boss@straße.example, ', MAIL_FROM="Büro <web@acme.example>",
         MAIL_SUBJECT="[Acme] {title}", MAIL_REPLY_FIELD="work")
    [got] = mail_server.mails
    assert (got.sender, got.recipients) == ("web@acme.example", [OFFICE, "boss@xn--strae-oqa.example"])
    assert got.message["To"].addresses[0].display_name == "Müller, Jo"
    assert [got.message[name] for name in ("Subject", "From", "Reply-To")] == [
        "[Acme] Test submission: Contact", "Büro <web@acme.example>", "b@example.org"]


def test_the_login_is_the_sender_unless_one_is_named(mail, mail_server):
    mail(mail_server, MAIL_FROM=None)
    assert mail_server.mails[0].sender == USER


@pytest.mark.parametrize("fields, address", [
    ({"friend": "f@example.org", "E-Mail": " o'hara+x@Example.org "}, "o'hara+x@example.org"),
    ({"email": "none", "メール": "taro@例え.example"}, "taro@xn--r8jz45g.example"),
    ({"email": "zoë@example.org", "mail": ["a@example.org"], "m": "a@\ud83d.example"}, None),
])
def test_replies_go_to_the_visitor(mail, mail_server, fields, address):
    mail(mail_server, submission(fields))
    assert mail_server.mails[0].message["Reply-To"] == address


@pytest.mark.parametrize("text", [
    "a@example.org\r\nBcc: spy@example.org", "a@example.org\nBcc: spy@example.org\n\nbody",
    "a@example.org\u2028Bcc: spy@example.org\x85X: 1\rY: 2\0", "a@example.org, spy@example.org",
    "=?utf-8?q?a=0D=0ABcc:_spy?=@example.org", "x\r\n.\r\nMAIL FROM:<a@example.org>\r\nRCPT TO:<spy@example.org>",
])
def test_no_text_adds_a_header_or_a_recipient(mail, mail_server, text):
    mail(mail_server, submission({"email": text, text: text, "Bcc": "-"}, text, {text: text}), id=text.strip("\0"))
    [got] = mail_server.mails
    assert got.recipients == [OFFICE]
    assert sorted(got.message.keys()) == sorted(HEADERS)
    assert got.message["Subject"] == "New submission: " + " ".join(text.replace("\0", "\\x00").splitlines())


def test_long_lines_dots_and_odd_characters_arrive_whole(mail, mail_server):
    choose = random.Random(1).choices
    fields = {"." + str(n): "".join(choose(". =\té🎉x", k=n * 7)) for n in range(60)}
    fields |= {".": ".", "long": "." * 200_000}
    mail(mail_server, submission(fields | {"odd": "\0\x1b\ud83d\u202e"}, "长" * 5000))
    [got] = mail_server.mails
    assert max(map(len, got.raw.split(b"\r\n"))) <= 78
    assert got.text.split("\n")[:len(fields) + 1] == [
        *(f"{name}: {value}" for name, value in fields.items()), r"odd: \x00\x1b\ud83d\u202e"]


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_no_password_goes_to_a_server_with_the_wrong_certificate(mail, make_mail_server, tls):
    untrusted, misnamed = make_mail_server(tls=tls), make_mail_server(tls=tls, name="DNS:other.example")
    assert "certificate verify failed" in mail(untrusted, status=1, SSL_CERT_FILE=None)
    assert "mismatch" in mail(misnamed, status=1)
    assert untrusted.logins == misnamed.logins == []


def test_tls_is_never_given_up_silently(mail, make_mail_server):
    server = make_mail_server(tls="none")
    assert "STARTTLS" in mail(server, status=1, SMTP_TLS=None)
    assert "SMTP_TLS=none" in mail(server, status=1, SMTP_USER=USER, SMTP_PASSWORD=PASSWORD)
    assert not server.mails


def test_a_wrong_password_is_retried_and_not_shown(mail, make_mail_server):
    server = make_mail_server(password="another")
    assert "SMTP_PASSWORD: 535 5.7.8 wrong password [secret]" in mail(server, status=1, SMTP_PASSWORD=PASSWORD)


@pytest.mark.parametrize("refused, reply", [
    ("boss@acme.example", "450 greylisted"), ("boss@acme.example", "550 no such user"),
    ("DATA", "451 try later"), ("DATA", "552 too large"),
])
def test_a_refusal_is_retried_and_then_everyone_has_one_copy(mail, mail_server, refused, reply):
    mail_server.refusals[refused] = reply
    assert reply in mail(mail_server, status=1, MAIL_TO=f"{OFFICE}, boss@acme.example")
    mail_server.refusals = {"QUIT": "421 going down"}
    mail(mail_server, MAIL_TO=f"{OFFICE}, boss@acme.example")
    assert [got.recipients for got in mail_server.mails] == [[OFFICE, "boss@acme.example"]]


def test_a_server_that_is_down_is_retried(mail, mail_server):
    mail_server.close()
    assert "Connection refused" in mail(mail_server, status=1)


@pytest.mark.parametrize("name, value", [
    ("MAIL_TO", None), ("MAIL_TO", "office"), ("MAIL_FROM", "Acme"), ("SMTP_HOST", None), ("SMTP_PORT", "smtp"),
    ("SMTP_HOST", f"smtps://user:{PASSWORD}@127.0.0.1"), ("SMTP_TLS", "yes"), ("SMTP_PASSWORD", None),
])
def test_a_wrong_variable_is_named_and_retried(mail, mail_server, name, value):
    assert name in mail(mail_server, status=1, **{name: value})
    assert not mail_server.mails


def test_the_message_id_belongs_to_the_event(mail, mail_server):
    for env in [{}, {"WEBHOOK_ATTEMPT": "2"}, {"id": "evt_2"}, {"WEBHOOK_ENDPOINT": "other"}]:
        mail(mail_server, **env)
    first, retry, *others = (got.message["Message-ID"] for got in mail_server.mails)
    assert first == retry and len({first, *others}) == 3


def test_alerts_are_mailed_and_a_reminder_is_a_new_message(mail, mail_server):
    for state in ["open", "open", "cleared"]:
        mail(mail_server, {"problem": "dead", "endpoint": "acme-crm", "state": state, "text": "5 are dead."},
             WEBHOOK_ALERT="5 are dead.", id=None, WEBHOOK_ENDPOINT=None, WEBHOOK_RECEIVED_AT=None)
    assert [(got.message["Subject"], got.text) for got in mail_server.mails] == [
        (f"{word}: dead at acme-crm", "5 are dead.\n") for word in ["Alert", "Alert", "Cleared"]]
    assert len({got.message["Message-ID"] for got in mail_server.mails}) == 3
