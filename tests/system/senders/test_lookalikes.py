"""Real events that look like copies, and senders' own tests that look like forgeries."""
import json
import time

import pytest

from harness import wait_until
from harness.alerts import problems
from harness.wider_senders import TOKEN, headers_for, mac, make, secret_of, settings


def test_a_calcom_template_runs_each_time_unless_it_is_dated(make_receiver):
    receiver = make_receiver(sender="calcom", secret=TOKEN).start()
    for body, second in [(b'{"text":"New booking"}', "accepted"), (b"text=New+booking", "accepted"),
                         (b'{"createdAt":"2025-07-12T08:00:00Z"}', "duplicate"),
                         (b"createdAt=2025-07-12", "duplicate")]:
        headers = {"X-Cal-Signature-256": mac(TOKEN, body)}
        assert [receiver.post("/main", body, headers).word for _ in range(2)] == ["accepted", second]
    assert len({run.id for run in receiver.hook.wait_for(6)}) == 6


def test_a_hubspot_workflow_may_send_one_body_twice_but_no_replay_runs(receiver):
    receiver.configure({"hubspot": settings("hubspot", TOKEN)}).start()
    now = time.time()
    for body, later in [(b'{"email":"ada@example.com"}', "accepted"), (b'[{"eventId":1}]', "duplicate")]:
        first, second = (headers_for("hubspot", TOKEN, body, now=at) for at in (now - 60, now))
        assert [receiver.post("/hubspot", body, headers).word for headers in (first, first, second, second)
                ] == ["accepted", "duplicate", later, "duplicate"]
    assert len(receiver.hook.wait_for(3)) == 3


def test_id_needs_keeps_the_guard_of_a_sender_that_signs_a_time(make_receiver):
    receiver = make_receiver(sender="mine", secret=TOKEN, extra="""[sender mine]
signature_header = S
message = {timestamp}.{body}
timestamp = header:T
id_needs = json:at
""").start()
    now = int(time.time())
    assert [receiver.post("/main", b"{}", {"T": str(at), "S": mac(TOKEN, b"%d.{}" % at)}).word
            for at in (now, now, now - 1)] == ["accepted", "duplicate", "accepted"]


@pytest.mark.parametrize("sender, probe, status", [
    ("discord", {"type": 0}, 204), ("discord", {"type": 1}, 200),
    ("xero", {"events": [], "firstEventSequence": 0, "lastEventSequence": 0}, 200)])
def test_a_probe_with_a_wrong_signature_is_refused_and_is_no_problem(receiver, sender, probe, status):
    right, wrong = secret_of(receiver.folder, sender), secret_of(receiver.folder, sender, "other")
    receiver.configure({sender: settings(sender, right)}).start()
    body = json.dumps(probe).encode()
    assert [receiver.post(f"/{sender}", body, headers_for(sender, secret, body)).status
            for secret in (right, wrong)] == [status, 401]
    assert problems(receiver) == {} and receiver.events() == []
    event = make(sender, wrong)
    assert receiver.post(f"/{sender}", event.body, event.headers).status == 401
    assert list(wait_until(lambda: problems(receiver), "the problem")) == [("refused", sender)]
