"""Senders that show the secret itself. Their tokens must reach nothing that is kept or shown."""
import hashlib
import socket
from urllib.parse import quote

from harness import wait_until
from harness.files import files_in
from harness.formats import SHOWN
from harness.wider_senders import TOKEN, b64

ACCEPTED, DUPLICATE, REFUSED = (200, "accepted"), (200, "duplicate"), (401, "signature")
BASIC = b64(f"anyone:{TOKEN}".encode())
WAYS = [("", {"Authorization": f"Bearer {TOKEN}"}), ("", {"authorization": f"bearer  {TOKEN}"}),
        ("", {"Authorization": f"Basic {BASIC}"}),
        (f"?a=1&token={TOKEN}", {"X-Original-URI": f"/main?a=1&token={TOKEN}"}),
        (f"?%74oken={TOKEN}", {"Authorization": "Basic " + b64(b"proxy:password")})]


def assert_no_token(receiver, *outputs):
    files = [content for path, content in files_in(receiver.folder).items() if path != receiver.config]
    for text in [receiver.log.encode(), *files, *(output.encode() for output in outputs)]:
        assert TOKEN.encode() not in text and BASIC.encode() not in text


def test_each_way_to_show_a_token(make_receiver):
    receiver = make_receiver(sender="token", secret=[TOKEN, "with+plus/and=more+text"]).start()
    for query, headers in WAYS + [("?token=with+plus/and=more+text", {}),
                                  ("?token=" + quote("with+plus/and=more+text"), {})]:
        assert receiver.post("/main" + query, b"{}", headers).outcome == ACCEPTED, (query, headers)
    for query, headers in [("", {}), ("?token=", {}), (f"?token={TOKEN}x", {}), (f"?key={TOKEN}", {}),
                           (f"?token={TOKEN[:-1]}", {}), ("", {"X-Gitlab-Token": TOKEN}),
                           ("", {"Authorization": "Basic " + b64(f"{TOKEN}:".encode())})]:
        assert receiver.post("/main" + query, b"{}", headers).outcome == REFUSED, (query, headers)
    keyed = {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": "k1"}
    assert [receiver.post("/main", b"{}", keyed).outcome for _ in range(2)] == [ACCEPTED, DUPLICATE]
    runs = receiver.hook.wait_for(len(WAYS) + 3)
    assert len({run.id for run in runs}) == len(runs) and runs[-1].id == "k1"
    wait_until(lambda: len(receiver.json("rejected", "list")) == 7, "the rejections")
    assert_no_token(receiver, *(receiver.run("events", "show", "main", run.id, "--json").stdout
                                for run in runs))


def test_a_token_in_the_wrong_place_is_not_kept(make_receiver):
    receiver = make_receiver(sender="token", secret=TOKEN).start()
    escaped = "".join(f"%{byte:02x}" for byte in TOKEN.encode())
    query = f"?a=1&secret={TOKEN}&{TOKEN}&escaped={escaped}"
    headers = {"Token": TOKEN, "X-Auth": f"Bearer {TOKEN}", "X-Other": "kept"}
    assert receiver.post("/main" + query, b"{}", headers).outcome == REFUSED
    assert receiver.post(f"/main{query}&token={TOKEN}", b"{}", headers).outcome == ACCEPTED
    for mistyped in "&token=", "%3Ftoken=", "/":
        assert receiver.post(f"/main{mistyped}{TOKEN}", b"{}", {}).status == 404
    shown = receiver.run("events", "show", "main", receiver.hook.wait_for()[0].id, "--json").stdout
    assert "a=1" in shown and "kept" in shown and escaped not in shown
    wait_until(lambda: receiver.json("rejected", "list"), "the rejection")
    assert_no_token(receiver, shown)


def test_a_proxy_repeats_the_token_to_an_endpoint_with_the_wrong_sender(make_receiver):
    receiver = make_receiver(sender="github", secret="another-secret-altogether").start()
    address = f"/main?token={TOKEN}"
    assert receiver.post(address, b"{}", {"X-Original-URI": address}).outcome == REFUSED
    wait_until(lambda: receiver.json("rejected", "list"), "the rejection")
    assert_no_token(receiver)


def test_a_rejection_keeps_a_digest_that_only_recovery_takes(make_receiver):
    receiver = make_receiver(sender="token", secret="the-token-of-before").start()
    for query, headers in WAYS:
        assert receiver.post("/main" + query, b"{}", headers).outcome == REFUSED
    wait_until(lambda: len(receiver.json("rejected", "list")) == len(WAYS), "the rejections")
    shown = receiver.run("rejected", "show").stdout
    assert "token is not the endpoint's secret" in shown
    assert_no_token(receiver, shown)

    receiver.configure(sender="token", secret=TOKEN).run("reload")
    digest = hashlib.sha256(TOKEN.encode()).hexdigest()
    assert receiver.post("/main", b"forged", {"Authorization": f"Bearer {digest}"}).outcome == REFUSED
    wait_until(lambda: len(receiver.json("rejected", "list")) == len(WAYS) + 1, "the rejection")
    assert receiver.json("rejected", "recover")[0]["recovered"] == len(WAYS)
    assert receiver.json("rejected", "recover")[0]["duplicate"] == len(WAYS)
    assert {run.body for run in receiver.hook.wait_for(len(WAYS))} == {b"{}"}
    assert_no_token(receiver)


def test_a_header_cannot_pass_for_the_kept_digests(make_receiver):
    receiver = make_receiver(sender="token", secret=TOKEN).start()
    value = "Authorization:" + hashlib.sha256(TOKEN.encode()).hexdigest()
    # Some versions of the HTTP library add a folded line to the header's name.
    for lines in (f":token-digests: {value}", f": {value}\r\n :token-digests"):
        with socket.create_connection(("127.0.0.1", receiver.port)) as connection:
            connection.sendall(f"POST /main HTTP/1.1\r\nHost: a\r\n{lines}\r\n\r\n".encode())
            assert connection.recv(100).startswith(b"HTTP/1.1 40")
    receiver.post("/main", b"last", {})
    wait_until(lambda: 4 in [row["body_bytes"] for row in receiver.json("rejected", "list")])
    assert receiver.json("rejected", "recover")[0]["recovered"] == 0


def test_a_token_is_never_a_fallback(make_receiver):
    receiver = make_receiver({name: {"sender": name, "secret": SHOWN} for name in ("gitlab", "github")}
                             ).start()
    for name in ("gitlab", "github"):
        assert receiver.post(f"/{name}?token={quote(SHOWN)}", b"{}",
                             {"X-Gitlab-Token": SHOWN, "Authorization": f"Bearer {SHOWN}"}
                             ).status in (400, 401)
    assert receiver.events() == []


def test_gitlabs_older_token_is_explained_and_can_be_recovered(make_receiver):
    receiver = make_receiver(sender="gitlab", secret=SHOWN).start()
    for token in (TOKEN, "short"):
        assert "gitlab-token" in receiver.run("verify", "main", "-H", f"X-Gitlab-Token: {token}",
                                              "--body", "-", input="{}", status=1).stdout
    assert receiver.post("/main", b'{"object_kind": "push"}', {"X-Gitlab-Token": TOKEN}).status == 400
    wait_until(lambda: receiver.json("rejected", "list"), "the rejection")
    assert "gitlab-token" in receiver.run("rejected", "show").stdout
    receiver.configure(sender="gitlab-token", secret=TOKEN).run("reload")
    receiver.run("rejected", "recover")
    assert receiver.hook.wait_for(1)[0].type == "push"
    assert_no_token(receiver)


def test_a_token_in_a_header_of_your_own(make_receiver):
    receiver = make_receiver(sender="mine", secret=TOKEN, extra="""
        [sender mine]
        signature_header = X-Key
        algorithm = token
        prefix = "Key "
        """).start()
    assert receiver.post("/main", b"1", {"X-Key": TOKEN}).outcome == REFUSED
    assert receiver.post("/main", b"1", {"X-Key": f"Key {TOKEN}"}).outcome == ACCEPTED
    receiver.hook.wait_for(1)
    wait_until(lambda: receiver.json("rejected", "list"), "the rejection")
    assert_no_token(receiver)


def test_a_short_token_is_refused(make_receiver):
    errors = make_receiver(sender="token", secret="fifteen-letters").run("check", status=2).stderr
    assert "at least 16 characters" in errors and "fifteen" not in errors
