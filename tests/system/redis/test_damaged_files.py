"""Damage in the private Redis's files: nothing is cut off unseen, and `repair` saves the rest."""
import random
import re
import shutil

import pytest

from harness import wait_until
from harness.aof import command, damage_notes, kill_redis, length_before, only_file, rewrite
from harness.released import released_program

# The end of a value and of its transaction, a whole transaction, and the start of another.
FORGED = (b"\r\n" + command("EXEC") + command("MULTI") + command("SET", "forged", "yes")
          + command("EXEC") + command("MULTI") + command("SET", "forged", "yes"))
IDS = [f"event-{n}" for n in range(8)]


def body_of(id):
    return b'{"id": "%b", "type": "t", "text": "%b-text %b"}' % (id.encode(), id.encode(), FORGED * 9)


def store_events(receiver, hostile=False):
    receiver.start("--role", "intake")
    for id in IDS:
        sent = {"body": body_of(id)} if hostile else {"data": {"text": f"{id}-text" + "x" * 1000}}
        assert receiver.deliver(id, **sent).word == "accepted"
    return receiver


def change_length(path, id, change):
    content = path.read_bytes()
    start, end = length_before(content, f"{id}-text".encode())
    path.write_bytes(content[:start] + change(content[start:end]) + content[end:])


def raise_first_digit(digits):
    return b"9" + digits[1:]


def files_of(receiver):
    return {path: path.read_bytes() for path in receiver.state_dir.glob("redis/appendonlydir/*")}


def assert_start_keeps_the_files(receiver):
    before = files_of(receiver)
    receiver.start()
    receiver.wait_for_log("error", "redis.damaged", "repair")
    assert receiver.deliver("meanwhile").outcome == (200, "accepted")
    assert "repair" in receiver.run("events", "list", status=1).stderr
    receiver.stop()
    assert len(receiver.log_lines("redis.damaged")) == 1
    assert files_of(receiver) == before and damage_notes(receiver)


def ids_that_run(receiver):
    """Those of IDS, by their bodies."""
    receiver.start().deliver("last")
    wait_until(lambda: "last" in receiver.hook.ids())
    assert receiver.redis("EXISTS", "forged") == 0
    found = [re.search(rb"(event-\d)-text", run.body) for run in receiver.hook.runs()]
    return [each[1].decode() for each in found if each]


def without(id):
    return [each for each in IDS if each != id]


@pytest.mark.parametrize("id", [IDS[2], IDS[-1]])
@pytest.mark.parametrize("change", [raise_first_digit, lambda digits: digits + b"000",
                                    lambda digits: digits[1:], lambda digits: b"x" + digits[1:]])
def test_a_damaged_length_costs_only_its_transaction(receiver, id, change):
    store_events(receiver).stop()
    damaged = only_file(receiver, "*.incr.aof")
    change_length(damaged, id, change)
    content = damaged.read_bytes()
    assert_start_keeps_the_files(receiver)

    told = receiver.run("repair").stdout
    assert "skipped 1 transaction" in told and re.findall(r"lost: main (\S+),", told) == [id]
    [copy] = receiver.state_dir.glob(f"redis/damaged-*/{damaged.name}")
    assert copy.read_bytes() == content and str(copy.parent) in told
    assert receiver.run("repair").stdout == "found no damage\n"

    assert ids_that_run(receiver) == without(id)
    assert "meanwhile" in receiver.hook.ids() and not receiver.log_lines("redis.lost")
    assert receiver.deliver(id).word == "accepted"


def test_a_length_that_lets_a_body_read_as_commands_applies_none_of_them(receiver):
    store_events(receiver, hostile=True).stop()
    damaged = only_file(receiver, "*.incr.aof")
    content = damaged.read_bytes()
    start, end = length_before(content, b"event-3-text")
    shorter = content.index(FORGED, end) - (end + 2)
    damaged.write_bytes(content[:start] + b"%d" % shorter + content[end:])
    assert_start_keeps_the_files(receiver)
    receiver.run("repair")
    assert ids_that_run(receiver) == without("event-3")


@pytest.mark.parametrize("old, new", [(b"}:pending", b"}:pendinf"), (b"ZADD", b"ZADE")])
def test_a_changed_key_or_command_is_found_though_the_file_reads_well(receiver, old, new):
    store_events(receiver).stop()
    damaged = only_file(receiver, "*.incr.aof")
    content = damaged.read_bytes()
    at = content.index(b"event-4-text")
    damaged.write_bytes(content[:at] + content[at:].replace(old, new, 1))
    assert_start_keeps_the_files(receiver)
    receiver.run("repair")
    assert ids_that_run(receiver) == without("event-4")


@pytest.mark.parametrize("seed", range(3))
def test_a_ruined_block_costs_only_the_transactions_that_it_touches(receiver, seed):
    store_events(receiver, hostile=True).stop()
    damaged, dice = only_file(receiver, "*.incr.aof"), random.Random(seed)
    content = bytearray(damaged.read_bytes())
    at = content.index(b"event-2-text") + dice.randrange(500)
    bytes_ = content.index(b"event-3-text") - at
    content[at:at + bytes_] = bytes(bytes_) if seed == 0 else dice.randbytes(bytes_)
    damaged.write_bytes(content)
    assert_start_keeps_the_files(receiver)
    assert "skipped 2 transactions" in receiver.run("repair").stdout
    assert ids_that_run(receiver) == IDS[:2] + IDS[4:]


def test_damage_in_a_rewritten_file_costs_only_its_command(receiver):
    store_events(receiver).redis("SET", "other", "other-text" * 100)
    rewrite(receiver)
    receiver.stop()
    change_length(only_file(receiver, "*.base.aof"), "other", raise_first_digit)
    assert_start_keeps_the_files(receiver)
    receiver.run("repair")
    assert ids_that_run(receiver) == IDS
    assert receiver.redis("EXISTS", "other") == 0


@pytest.mark.parametrize("change", [
    lambda text: None, lambda text: "", lambda text: text.splitlines(True)[0],
    lambda text: text.replace("type i", "type h"), lambda text: text.replace("1.incr", "3.incr")])
def test_a_damaged_manifest_is_written_anew_and_nothing_is_lost(receiver, change):
    store_events(receiver).stop()
    manifest = only_file(receiver, "*.manifest")
    text = change(manifest.read_text())
    manifest.unlink() if text is None else manifest.write_text(text)
    assert_start_keeps_the_files(receiver)
    assert "anew" in receiver.run("repair").stdout
    assert ids_that_run(receiver) == IDS


def test_damage_that_the_index_had_not_reached_is_not_taken_for_a_torn_write(receiver):
    store_events(receiver).stop()
    shutil.rmtree(receiver.state_dir / "redis/index")
    damaged = only_file(receiver, "*.incr.aof")
    change_length(damaged, IDS[-1], raise_first_digit)
    with open(damaged, "ab") as file:
        file.write(command("MULTI")[:5])
    assert_start_keeps_the_files(receiver)
    receiver.run("repair")
    assert ids_that_run(receiver) == IDS[:-1]


def test_damage_in_a_released_file_is_not_cut_off(receiver):
    program, receiver.program = receiver.program, released_program()
    store_events(receiver).stop()
    receiver.program = program
    change_length(only_file(receiver, "*.incr.aof"), IDS[-2], raise_first_digit)
    assert_start_keeps_the_files(receiver)


@pytest.mark.parametrize("zeros", [0, 5000])
def test_a_torn_write_whose_body_looks_like_commands_is_dropped(receiver, zeros):
    store_events(receiver).kill()
    kill_redis(receiver)
    (receiver.state_dir / "redis/redis.pid").unlink()
    torn = command("MULTI") + command("SET", "key", b"x" + FORGED * 20)
    with open(only_file(receiver, "*.incr.aof"), "ab") as file:
        file.write(torn[:torn.rindex(command("EXEC")) + len(command("EXEC"))] + bytes(zeros))
    assert ids_that_run(receiver) == IDS
    receiver.wait_for_log("redis.torn")
    assert not damage_notes(receiver)


def test_a_write_of_which_only_a_later_block_reached_the_disk_is_dropped(receiver):
    store_events(receiver).stop()
    with open(only_file(receiver, "*.incr.aof"), "ab") as file:
        file.write(bytes(4096) + FORGED)
    assert ids_that_run(receiver) == IDS
    assert not damage_notes(receiver)


def test_a_file_that_was_cut_starts_and_the_loss_is_reported(receiver):
    store_events(receiver).stop()
    cut = only_file(receiver, "*.incr.aof")
    content = cut.read_bytes()
    cut.write_bytes(content[:content.index(b"event-5-text")])
    assert ids_that_run(receiver) == IDS[:5]
    receiver.wait_for_log("error", "redis.damaged", "are gone")
    assert damage_notes(receiver)


def test_a_damaged_index_costs_nothing(receiver):
    store_events(receiver).stop()
    [index] = receiver.state_dir.glob("redis/index/*.incr.*")
    content = bytearray(index.read_bytes())
    content[len(content) // 2] ^= 1
    index.write_bytes(content)
    assert ids_that_run(receiver) == IDS
    assert not damage_notes(receiver)


def test_a_repair_that_was_killed_before_its_last_rename_is_completed(receiver):
    store_events(receiver).stop()
    damaged = only_file(receiver, "*.incr.aof")
    index = receiver.state_dir / f"redis/index/{damaged.name}.index"
    change_length(damaged, IDS[1], raise_first_digit)
    before = {path: path.read_bytes() for path in (damaged, index)}
    receiver.run("repair")
    damaged.rename(index.with_suffix(".repaired"))
    for path, content in before.items():
        path.write_bytes(content)
    assert ids_that_run(receiver) == without(IDS[1])


def test_repair_needs_a_stopped_receiver_and_a_private_redis(make_receiver):
    assert "stop it first" in make_receiver().start().run("repair", status=1).stderr
    shared = make_receiver(server={"redis": "unix:/nonexistent/redis.sock"})
    assert "private" in shared.run("repair", status=2).stderr


def test_a_redis_that_ends_as_it_starts_is_quoted(receiver):
    store_events(receiver).stop()
    with open(only_file(receiver, "*.incr.aof"), "ab") as file:
        file.write(command("NOSUCHCOMMAND"))
    assert "NOSUCHCOMMAND" in receiver.run("events", "list", status=1).stderr
