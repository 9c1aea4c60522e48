"""What an operator sees and can do while a target's Retry-After holds."""
from harness import wait_until
from harness.operating import accept


def waiting(receiver, id):
    return receiver.json("events", "show", "main", id)[0]["waiting"]


def asked_to_wait(forwarder, app):
    app.replies.append((429, {"Retry-After": "3000"}, b"slow down"))
    receiver = forwarder()
    accept(receiver, "first")
    wait_until(lambda: receiver.events()[0].get("last_error"), "the reply")
    accept(receiver, "second")
    return receiver


def test_events_say_that_the_target_asked_for_a_wait_and_resume_ends_it(forwarder, app):
    receiver = asked_to_wait(forwarder, app)
    _, first = receiver.events()
    assert (first["state"], first["attempts"]) == ("pending", 0)
    assert first["last_error"] == "429 from 127.0.0.1: slow down"
    for id in "first", "second":
        why = waiting(receiver, id)
        assert why["reason"] == "retry_after" and why["until"] > first["received_at"]
    receiver.run("resume", "main")
    app.wait_for(3)
    assert app.ids() == ["first", "first", "second"]


def test_events_of_a_removed_endpoint_say_that_no_hook_is_configured(forwarder, app):
    receiver = asked_to_wait(forwarder, app)
    receiver.configure({"other": {}}).run("reload")
    assert waiting(receiver, "second") == {
        "reason": "unconfigured", "until": None, "text": "No hook is configured for its endpoint."}
