"""What `purge` and `erase` do on several machines, and beside damaged data."""
from harness import wait_until
from harness.choosing import destination
from harness.operating import accept, fill_redis

ANN = "ann@example.org"


def test_purge_on_a_shared_redis_waits_for_every_receiver_and_works_on_each(make_receiver, redis):
    server = {"redis": redis.url}
    client = {"acme": {"hook": None}, "acme-leads": destination("acme")}
    first, second = (make_receiver(client, server).start() for _ in range(2))
    first.run("pause", "acme-leads")
    accept(second, "lead")
    second.deliver(data=ANN, secret="f" * 32)
    wait_until(lambda: second.json("rejected", "list"), "the rejection")

    first.configure({"stays": {}}, server).run("reload")
    assert "still has acme-leads" in first.run("purge", "acme-*", "--yes", status=1).stderr
    assert [event["id"] for event in first.events()] == ["lead"]

    second.configure({"stays": {}}, server).run("reload")
    for receiver in first, second, second:
        remarks = receiver.run("purge", "acme,acme-*", "--yes").stderr
    assert 'Nothing of "acme-*" is in Redis or on this machine' in remarks
    assert redis("KEYS", "*acme*") == [] and not list(second.state_dir.rglob("*acme*"))
    assert "all that s* matches is still configured" in first.run("purge", "s*", status=2).stderr


def with_damaged_spools(receiver, *names):
    receiver.configure({name: {} for name in (*names, "sound")}).start().run("pause", "--all")
    fill_redis(receiver.redis)
    for name in names:
        accept(receiver, "hurt", "whole", endpoint=name, data=ANN)
    receiver.stop()
    files = [next((receiver.state_dir / "spool").glob(f"*.{name}.seg")) for name in names]
    for file in files:
        file.write_bytes(file.read_bytes().replace(b'"hurt"', b'"hurT"'))
    return files


def test_erase_names_a_damaged_event_in_the_spool(receiver):
    [file] = with_damaged_spools(receiver, "bad")
    listing = receiver.run("erase", "--search", ANN, status=1)
    assert file.name in listing.stderr and "incomplete" in listing.stderr and "whole" in listing.stdout
    assert file.name not in receiver.run("erase", "-e", "sound", "--search", ANN).stderr
    assert file.name in receiver.run("erase", "--search", ANN, "--yes").stderr
    assert ANN.encode() not in file.read_bytes()


def test_purge_forgets_the_damage_of_its_endpoint_alone(receiver):
    with_damaged_spools(receiver, "goner", "goner-2")
    receiver.start().redis("DEL", "ballast")
    damage = receiver.state_dir / "damage"
    wait_until(lambda: damage.exists() and damage.read_text().count("\tgoner") == 2, "the damage")
    receiver.configure({"goner-2": {}}).run("reload")
    receiver.run("purge", "goner", "--yes")
    assert [line.split("\t")[1] for line in damage.read_text().split("\n") if line] == ["goner-2"]


def test_a_meta_key_of_the_wrong_type_is_named_and_may_be_deleted(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.run("pause", "main")
    accept(receiver, "kept")
    receiver.stop()
    before = receiver.json("status")[0]["redis_bytes"]
    redis("SET", "webhook-receiver:meta", "x")
    assert "the key webhook-receiver:meta. Delete that key" in receiver.run("events", "list", status=1).stderr
    redis("DEL", "webhook-receiver:meta")
    assert receiver.json("status")[0]["redis_bytes"] == before
    receiver.start().run("resume", "main")
    assert receiver.hook.wait_for()[0].id == "kept"
