"""status, backup and restore when one endpoint has filled Redis and its share of the spool."""
import itertools
import os
import pwd
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PROGRAM, wait_until
from harness.admin import Admin
from harness.operating import accept, fill_redis

ENDPOINTS = {"full": {"hook": "echo $WEBHOOK_EVENT_ID >> ran", "order": "strict"}, "small": {}}
SERVER = {"memory": "32M", "spool_size": "8M"}


def send_until_refused(receiver, first, size=500_000):
    return list(itertools.takewhile(lambda id: receiver.deliver(id, data="x" * size).status == 200,
                                    map(str, range(first, 1000))))


def held_events(receiver):
    return [row["pending"] + row["running"] + row["spooled"] for row in receiver.json("status")]


def fill(receiver, size=500_000):
    receiver.run("pause", "--all")
    accept(receiver, "small", endpoint="small")
    return send_until_refused(receiver, 0, size)


def test_status_shows_who_holds_what(receiver):
    admin = Admin(receiver, ENDPOINTS, SERVER)
    acknowledged = fill(receiver)

    def read_at_rest():  # When Redis's buffers shrink, one more event may leave the spool.
        before = admin.metrics()
        views = receiver.json("status"), admin.get("status")["endpoints"], admin.metrics(), receiver.run("status")
        acknowledged.extend(more := send_until_refused(receiver, len(acknowledged)))
        after = admin.metrics()
        return not more and all(before[name] == after[name] for name in before if "held_bytes" in name) and views

    (full, small), from_the_api, metrics, table = wait_until(read_at_rest, "the store to rest")
    assert full["pending"] + full["spooled"] == len(acknowledged) and not full["spooled_is_estimate"]
    assert full["redis_bytes"] == pytest.approx(full["pending"] * 500_000, rel=0.02)
    assert full["spool_bytes"] == pytest.approx(full["spooled"] * 500_000, rel=0.02)
    assert 0 < small["redis_bytes"] < 5000 and small["spool_bytes"] == 0
    for row, from_api in zip((full, small), from_the_api):
        for place in "redis", "spool":
            labels = f'{{endpoint="{row["endpoint"]}",place="{place}"}}'
            assert row[f"{place}_bytes"] == from_api[f"{place}_bytes"] == metrics["held_bytes" + labels]
            assert row[f"past_{place}_share"] == metrics["past_share" + labels] == (row is full)
    assert table.stdout.count("(full)") == 2
    assert "full is past its share of Redis" in table.stderr and "senders get 503" in table.stderr


def test_a_glance_at_a_long_spool_estimates_its_events(receiver):
    admin = Admin(receiver)
    fill_redis(receiver.redis)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda id: accept(receiver, str(id)), range(1000, 2100)))
    [glance], [counted] = admin.get("status")["endpoints"], receiver.json("status")
    assert (counted["spooled"] + counted["pending"], counted["spooled_is_estimate"]) == (1100, False)
    assert glance["spooled_is_estimate"] and glance["spooled"] == pytest.approx(counted["spooled"], rel=0.02)
    assert glance["spool_bytes"] == counted["spool_bytes"]


@pytest.mark.parametrize("running, size", [(True, 500_000), (False, 500_000), (False, 6_000_000)])
def test_a_full_store_with_a_spool_is_restored_under_the_same_settings(make_receiver, running, size):
    old, new = make_receiver(ENDPOINTS, SERVER).start(), make_receiver(ENDPOINTS, SERVER)
    acknowledged = fill(old, size)

    def back_up_at_rest():
        """An event that drains during a backup is in it twice, and merges only when it drains again."""
        (old.folder / "copy").unlink(missing_ok=True)
        before = old.json("status")[0]["pending"]
        old.run("backup", "copy")
        return old.json("status")[0]["pending"] == before and held_events(old)[0] == len(acknowledged)

    wait_until(back_up_at_rest)
    if running:
        new.start()
    assert "went back to the spool" in new.run("restore", old.folder / "copy").stdout
    wait_until(lambda: held_events(new) == [len(acknowledged), 1], "every event to be counted once")

    new.run("restore", "--merge", old.folder / "copy")
    (new if running else new.start()).run("resume", "--all")
    wait_until(lambda: held_events(new) == [0, 0], "the backlog")
    assert (new.folder / "ran").read_text().split() == acknowledged


def test_a_store_that_was_full_to_the_brim_fits_again(make_receiver):
    old = make_receiver(ENDPOINTS, SERVER | {"memory": "48M"}).start()
    acknowledged = fill(old)
    old.stop()
    old.run("backup", "copy")
    [used] = re.findall(r"private, using (\d+)M", old.run("status").stdout)
    new = make_receiver(ENDPOINTS, SERVER | {"memory": f"{int(used) - 1}M"})
    new.run("restore", old.folder / "copy")
    assert held_events(new) == [len(acknowledged), 1]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act for another user")
@pytest.mark.parametrize("owned", ["the folder above", "the configuration"])
def test_after_a_restore_by_root_the_services_user_can_start(make_receiver, owned):
    old, new = make_receiver().start(), make_receiver(server={"state_dir": "var/lib/state"}, hook="true")
    old.run("pause", "main")
    accept(old, "waiting")
    old.run("backup", "copy")
    user = pwd.getpwnam("nobody")
    new.folder.chmod(0o755)
    new.program = shutil.copy(PROGRAM, new.folder)
    os.chown(new.folder if owned == "the folder above" else new.config, user.pw_uid, user.pw_gid)

    new.run("restore", old.folder / "copy")
    assert {path.lstat().st_uid for path in (new.folder / "var").rglob("*")} == {user.pw_uid}
    new.start(user=user.pw_uid, group=user.pw_gid, extra_groups=[]).run("resume", "--all")
    wait_until(lambda: new.events("--state", "done"), "the restored event")
