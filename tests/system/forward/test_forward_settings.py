"""The settings of `forward` and `pass`, as `check` and [defaults] treat them."""
import pytest

from harness import SECRET
from harness.outcomes import deliver_all, wait_for_states

TOKEN = "T0KEN"
HEAD = f"[endpoint main]\nsender = linkharbor\nsecret = {SECRET}\n"
FORWARD, HOOK = "forward = https://crm.example/leads\n", "hook = cat\n"


@pytest.mark.parametrize("lines, fault", [
    (f"forward = ftp://crm.example/{TOKEN}", "must start with https:// or http://"),
    (f"forward = crm.example/{TOKEN}", "must start with https:// or http://"),
    (f"forward = https:///{TOKEN}", "and a host"),
    (f"forward = https://crm.example:99999/{TOKEN}", "is not an address"),
    (f"forward = https://crm.example/a {TOKEN}", "with no space"),
    ("forward = https://crm.example/${KEY}", "not expanded"),
    (f"forward_file = https://crm.example/{TOKEN}", "the name of a file"),
    (f"forward_env = https://crm.example/{TOKEN}", "the name of an environment variable"),
    ("forward_env = NOT_SET_HERE", "is not set"),
    (HOOK + FORWARD.strip(), "not both"),
    (FORWARD + "hook_mode = worker", "goes with hook"),
    (HOOK + "forward_header = A: b", "goes with forward"),
    (FORWARD + f"forward_secret = {TOKEN}abc", "must be whsec_ and then base64"),
    (FORWARD + f"forward_secret = whsec_{TOKEN}!", "must be whsec_ and then base64"),
    (FORWARD + f"forward_secret_file = whsec_{TOKEN}", "the name of a file"),
    (FORWARD + f"forward_header = Bearer {TOKEN}", "expected Name: value"),
    (FORWARD + "forward_header = Webhook-Id: 1", "decides Webhook-Id itself"),
    (FORWARD + "forward_header = content-length: 1", "decides content-length itself"),
    (FORWARD + "forward_header_file = bad-headers", "bad-headers:2: expected Name: value"),
    (FORWARD + "forward_ca_file = absent.pem", "cannot read"),
    (FORWARD + "forward_ca_file = bad-headers", "holds no certificate"),
    (HOOK + "pass = NAME", "expected a source"),
    (HOOK + "pass = json:a", "expected a name"),
    (HOOK + "pass = A-B json:a", "write _ for -"),
    (HOOK + "pass = A jsn:a", "pass: "),
    (HOOK + "pass = A json:a\npass = A json:b", "passed twice"),
    (HOOK + "env = TO=me\npass = TO json:a", "set by env too"),
    (HOOK + "pass = WEBHOOK_EVENT_ID json:a", "the receiver's own"),
    *((HOOK + f"pass = {name} json:a", "steers programs")
      for name in ("PATH", "LD_PRELOAD", "BASH_ENV", "PYTHONPATH", "NODE_OPTIONS", "https_proxy")),
    *((HOOK + f"pass = A {source}", "never stored") for source in (
        "header:Authorization", "json:a header:X-Api-Key", "header:X-LinkHarbor-Signature", "query:token")),
    (FORWARD + "pass = Host json:a", "steers programs"),
    (FORWARD + "pass = Idempotency-Key json:a", "the receiver's own"),
    (FORWARD + "forward_header = X-A: b\npass = x-a json:a", "set by forward_header too"),
])
def test_check_names_the_mistake_and_its_line(receiver, lines, fault):
    (receiver.folder / "bad-headers").write_text(f"A: b\n{TOKEN}\n")
    receiver.config.write_text(HEAD + lines + "\n")
    [report] = receiver.run("check", status=2).stderr.splitlines()
    assert f"receiver.conf:{len((HEAD + lines).splitlines())}: " in report
    assert fault in report and TOKEN not in report


def test_what_an_endpoint_sets_itself_wins_over_defaults(make_receiver, app):
    receiver = make_receiver(
        {"main": {"hook": None}, "hooked": {},
         "own": {"hook": None, "forward_env": "TARGET", "forward_header": "X-Own: 1", "pass": "X-Id json:id"}},
        env={"TARGET": app.origin + "/own"},
        extra="[defaults]\nforward_file = target\nforward_header_file = headers\npass = KIND json:event\n")
    (receiver.folder / "target").write_bytes(f"\ufeff{app.origin}/usual \r\n".encode())
    (receiver.folder / "headers").write_bytes(b"# for the CRM\r\n\r\nX-Key : a#b \r\ncontent-type: text/x\r\n")
    receiver.start()
    for name in receiver.endpoints:
        deliver_all(receiver, name, endpoint=name)
    wait_for_states(receiver, main="done", hooked="done", own="done")
    names = ["X-Key", "X-Own", "KIND", "X-Id", "Content-Type"]
    assert {request.path: [request.headers.get_all(name) for name in names] for request in app.requests} == {
        "/usual": [["a#b"], None, ["form.submitted"], None, ["text/x"]],
        "/own": [None, ["1"], None, ["own"], ["application/json"]]}
    assert receiver.hook.ids() == ["hooked"]


def test_a_forward_wins_over_a_worker_in_defaults(forwarder, app):
    deliver_all(forwarder(extra="[defaults]\nhook = ./absent\nhook_mode = worker\n"), "a")
    app.wait_for(1)


def test_what_only_a_forward_needs_is_no_concern_of_other_commands(make_receiver):
    receiver = make_receiver(hook=None, forward_env="NOT_SET_HERE", forward_secret_file="absent",
                             forward_header_file="absent", forward_ca_file="absent")
    deliver_all(receiver.start("--role", "intake"), "a")
    wait_for_states(receiver, a="pending")
    assert len(receiver.run("check", status=2).stderr.splitlines()) == 4
