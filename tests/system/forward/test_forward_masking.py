"""A reply is kept without the tokens that it repeats."""
from harness.operating import accept
from harness.outcomes import wait_for_states


def test_the_token_of_a_header_is_masked(forwarder, app):
    app.replies.append((401, {}, b"no such key: t0ken-12345, k3y-67890"))
    receiver = forwarder(forward_header=["Authorization: Bearer t0ken-12345", "X-Key:k3y-67890"], retry="none")
    accept(receiver, "lead")
    wait_for_states(receiver, lead="dead")
    assert receiver.events()[0]["last_error"] == "401 from 127.0.0.1: no such key: ***********, *********"
