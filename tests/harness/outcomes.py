"""Holding hooks back, and seeing what became of their events."""
from .processes import wait_until

# Shell text that waits until the test calls release() for its event.
HOLD = 'until [ -e "release.$WEBHOOK_EVENT_ID" ] || [ -e release.all ]; do sleep 0.02; done\n'


def release(receiver, id="all"):
    (receiver.folder / f"release.{id}").touch()


def deliver_all(receiver, *ids, **options):
    for id in ids:
        assert receiver.deliver(id, **options).outcome == (200, "accepted")


def wait_for_states(receiver, **states):
    """Waits until each event named has that state. Returns their listings, by id."""
    def reached():
        events = {event["id"]: event for event in receiver.events("--limit", "1000")}
        return all(events.get(id, {}).get("state") == states[id] for id in states) and events
    return wait_until(reached, f"the states {states}")


def lines_in(receiver, name, count=1):
    """Waits until a hook has written count lines to that file, and returns all there are."""
    def enough():
        path = receiver.folder / name
        written = path.read_bytes() if path.exists() else b""
        lines = [line.decode() for line in written.split(b"\n")[:-1]]
        return len(lines) >= count and lines
    return wait_until(enough, f"{count} lines in {name}")
