"""backup and restore."""
import gzip
import itertools
import os
import random
import shutil
import threading

import pytest

from harness import wait_until
from harness.operating import accept, fill_redis, ids, on_terminal, states, wait_for_counts

SETTINGS = {"main": {"events": "form.*", "retry": "1h"}, "second": {}}


def everything(receiver):
    """All that is stored. Why an event waits is not, and changes with the pause of a restore."""
    return [receiver.json("events", "show", event["endpoint"], event["id"])[0] | {"waiting": None}
            for event in receiver.events()]


@pytest.fixture
def saved(receiver):
    """A backup of the pending events one and two."""
    receiver.start().run("pause", "main")
    accept(receiver, "one", "two")
    receiver.run("backup", "saved")
    return receiver.folder / "saved"


@pytest.mark.parametrize("shared", [False, True], ids=["private", "shared"])
def test_a_restore_brings_everything_back_paused(make_receiver, make_redis, shared):
    old = make_receiver(SETTINGS)
    old.hook.then("echo tried; case $WEBHOOK_EVENT_ID in dead) exit 65;; retrying) exit 1;; "
                  "running) exec sleep 600;; esac")
    old.start().run("pause", "second")
    accept(old, "done", "deleted", "dead", "retrying", "running")
    accept(old, "elsewhere", endpoint="second")
    accept(old, "large", data="x" * 1_500_000)
    accept(old, "last")
    old.deliver("ignored", type="page.published")
    old.deliver("refused", secret="f" * 32)
    wait_for_counts(old, done=2, dead=1, retrying=1, running=1, pending=2, ignored=1)
    wait_until(lambda: old.json("rejected", "list"), "the refusal")
    old.run("events", "delete", "main", "deleted")
    path = old.folder / "saved"
    assert "8 events" in old.run("backup", path).stdout
    assert path.stat().st_mode & 0o777 == 0o600

    server = {"redis": make_redis().url, "redis_prefix": "moved"} if shared else {}
    new = make_receiver(SETTINGS, server)
    assert "second was already paused" in new.run("restore", path).stderr
    new.start()
    assert [status["paused"] for status in new.json("status")] == [True, True]
    assert everything(new) == [event | {"state": "pending"} if event["id"] == "running" else event
                               for event in everything(old)]
    assert ([refusal["id"] for refusal in new.json("rejected", "list")]
            == [refusal["id"] for refusal in old.json("rejected", "list")])
    assert {new.deliver(name).word for name in ("done", "deleted", "last")} == {"duplicate"}
    accept(new, "newer")
    assert new.hook.runs() == []
    new.run("resume", "main")
    assert [run.id for run in new.hook.wait_for(4)] == ["running", "large", "last", "newer"]
    old.kill()


def test_ids_keep_their_expiry_and_history_its_age(make_receiver):
    old, new = make_receiver().start(), make_receiver().start()
    accept(old, "one")
    wait_for_counts(old, done=1)
    old.run("backup", "saved")
    new.run("restore", old.folder / "saved")
    key, = old.redis("KEYS", "*:id:*")
    assert abs(new.redis("PTTL", key) - old.redis("PTTL", key)) < 20_000
    for query in (["ZRANGE", "webhook-receiver:{main}:history", 0, -1, "WITHSCORES"],
                  ["HMGET", "webhook-receiver:accounts", "main history", "main events", "main ids"]):
        assert new.redis(*query) == old.redis(*query)


def test_each_id_comes_back_whether_or_not_its_event_vouches_for_it(make_receiver):
    endpoints = {"main": {"dedup_ttl": "1h"}, "other": {"dedup_ttl": "1h"}}
    receiver = make_receiver(endpoints).start()
    receiver.run("pause", "--all")
    for endpoint in endpoints:
        assert receiver.deliver("same", endpoint=endpoint).status == 200
    receiver.run("events", "delete", "other", "same")
    [longer] = receiver.redis("KEYS", "*{main}:id:*")
    receiver.redis("EXPIRE", longer, 7200)  # as for an event that had waited in the spool
    receiver.run("backup", "copy")

    restored = make_receiver(endpoints).start()
    restored.run("restore", receiver.folder / "copy")
    assert restored.redis("TTL", longer) > 7000
    assert restored.deliver("same", endpoint="other").outcome == (200, "duplicate")


def test_a_backup_under_traffic_has_no_id_without_its_event(make_receiver):
    old = make_receiver(SETTINGS).start()
    old.run("pause", "--all")
    acknowledged, enough = [], threading.Event()

    def send():
        for n in itertools.takewhile(lambda _: not enough.is_set(), itertools.count()):
            accept(old, f"e{n}", endpoint="second" if n % 3 else "main")
            acknowledged.append(f"e{n}")

    sender = threading.Thread(target=send)
    sender.start()
    try:
        wait_until(lambda: len(acknowledged) > 700, "traffic", 120)
        before = list(acknowledged)
        old.run("backup", "saved")
    finally:
        enough.set()
        sender.join()

    new = make_receiver(SETTINGS).start()
    new.run("restore", old.folder / "saved")
    restored = ids(new)[::-1]
    assert restored[:len(before)] == before
    assert len(new.redis("KEYS", "*:id:*")) == len(restored) == len(set(restored))


def test_the_spool_is_in_the_backup(make_receiver, make_redis):
    redis = make_redis()
    old = make_receiver(server={"redis": redis.url, "redis_prefix": "a:id:b"}).start()
    old.run("pause", "main")
    accept(old, "stored", "deleted")
    old.run("events", "delete", "main", "deleted")
    fill_redis(redis)
    accept(old, "spooled", "stored", "erased", "last")
    old.run("erase", "--search", "erased", "--yes")
    old.run("backup", "saved")

    new = make_receiver()
    assert "restored 3 events" in new.run("restore", old.folder / "saved").stdout
    assert ids(new) == ["last", "spooled", "stored"]
    assert {new.start().deliver("erased").word, new.deliver("deleted").word} == {"duplicate"}


def test_existing_state_is_merged_or_replaced_only_when_asked(make_receiver, saved):
    other = make_receiver().start()
    accept(other, "two", "own")
    wait_for_counts(other, done=2)
    assert "--merge" in other.run("restore", saved, status=1).stderr
    assert other.json("status")[0]["paused"] is False

    assert "restored 1 event," in other.run("restore", saved, "--merge").stdout
    assert "restored 0 events" in other.run("restore", saved, "--merge").stdout
    assert states(other) == {"one": "pending", "two": "done", "own": "done"}
    assert other.redis("HLEN", "webhook-receiver:{main}:events") == 3

    other.run("restore", saved, "--force")
    assert states(other) == {"one": "pending", "two": "pending"}
    accept(other, "own")


def test_a_damaged_file_is_refused_whole(make_receiver, saved):
    whole, chance = saved.read_bytes(), random.Random(3)
    flipped = [whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1:]
               for at in chance.sample(range(len(whole)), 12)]
    cut = [whole[:at] for at in (10, 26, len(whole) // 2, len(whole) - 21, len(whole) - 1)]
    new = make_receiver()
    for content, cause in [(b"", "empty"), (b"[server]\n" * 9, "not a webhook-receiver backup"),
                           (gzip.compress(whole), "gzip -d"), (whole + b"\n", "follows its end"),
                           (whole.replace(b"\n", b"\r\n"), "line ends"),
                           (whole.replace(b"backup 2", b"backup 3"), "this version"),
                           *((content, "nothing was restored") for content in flipped + cut)]:
        saved.write_bytes(content)
        assert cause in new.run("restore", saved, status=1).stderr
    assert "No such file" in new.run("restore", "missing", status=1).stderr
    assert not new.state_dir.exists()


def test_a_backup_goes_through_pipes_but_not_to_a_terminal(receiver, make_receiver, saved):
    new = make_receiver()
    new.run("restore", "-", input=receiver.run("backup", "-", text=False).stdout, text=False)
    assert ids(new) == ["two", "one"]
    assert b"is a terminal" in on_terminal(receiver, "backup", "-")


def test_a_failed_backup_leaves_the_last_one_alone(make_receiver, saved):
    whole = saved.read_bytes()
    assert "nothing to back up" in make_receiver().run("backup", saved, status=1).stderr
    assert saved.read_bytes() == whole and list(saved.parent.glob("saved*")) == [saved]


def test_a_backup_that_cannot_be_written_fails(receiver, saved):
    assert "No space left" in receiver.run("backup", "/dev/full", status=1).stderr
    assert "No such file" in receiver.run("backup", "missing/saved", status=1).stderr
    assert "directory" in receiver.run("backup", ".", status=1).stderr


def test_a_restore_that_runs_out_of_memory_can_be_finished(make_receiver, redis, saved):
    new = make_receiver(server={"redis": redis.url})
    fill_redis(redis)
    assert "--merge" in new.run("restore", saved, status=1).stderr
    assert redis("KEYS", "*:events") == []
    redis("CONFIG", "SET", "maxmemory", 0)
    new.run("restore", saved, "--merge")
    assert ids(new) == ["two", "one"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_keeps_its_own_files_and_leaves_state_dir_to_its_owner(make_receiver, saved):
    new = make_receiver()
    new.folder.chmod(0o755)
    new.state_dir.mkdir()
    shutil.chown(new.state_dir, "nobody")
    new.env["ASAN_OPTIONS"] = "detect_leaks=0"  # the leak check cannot inspect a changed user
    new.run("restore", saved)
    assert "2 events" in new.run("backup", saved.parent / "again").stdout
    assert (saved.parent / "again").owner() == "root"
    assert {path.owner() for path in new.state_dir.rglob("*")} == {"nobody"}
