"""Today's program takes over from the released one, with the Redis that is installed here."""
from harness.operating import accept
from harness.released import released_program


def test_waiting_events_run_after_an_upgrade(receiver):
    today, receiver.program = receiver.program, released_program()
    receiver.start().run("pause", "main")
    accept(receiver, "first", "second")
    receiver.stop()

    receiver.program = today
    receiver.start().run("resume", "main")
    assert receiver.deliver("first").word == "duplicate"
    accept(receiver, "third")
    assert [run.id for run in receiver.hook.wait_for(3)] == ["first", "second", "third"]
