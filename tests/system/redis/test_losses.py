"""A Redis that comes back with less than was acknowledged, and a state_dir that goes or doubles."""
import shutil
import signal
import subprocess

import pytest

from harness import is_alive, wait_until
from harness.aof import command, damage_notes, only_file


def assert_loss_is_reported(receiver, text):
    receiver.wait_for_log("error", "redis.lost", text)
    wait_until(lambda: any(text in note for note in damage_notes(receiver)))


def assert_no_loss_is_reported(receiver):
    assert receiver.deliver().word == "accepted"
    assert not receiver.log_lines("redis.lost") and not damage_notes(receiver)


def test_an_empty_private_redis_is_a_loss_that_is_told_once_and_remembered(receiver):
    receiver.start().deliver("a")
    receiver.stop()
    shutil.rmtree(receiver.state_dir / "redis")
    assert_loss_is_reported(receiver.start(), "without our data")
    receiver.restart().deliver("b")
    assert len(receiver.log_lines("redis.lost")) == len(damage_notes(receiver)) == 1


def test_an_older_redis_is_noticed_though_another_receiver_has_written_since(make_receiver, redis):
    ours, other = (make_receiver(server={"redis": redis.url}) for _ in range(2))
    ours.start().deliver("a")
    shutil.copytree(redis.folder / "appendonlydir", redis.folder / "older")
    ours.deliver("b")
    ours.kill()
    redis.stop()
    shutil.rmtree(redis.folder / "appendonlydir")
    (redis.folder / "older").rename(redis.folder / "appendonlydir")
    redis.start()
    assert_no_loss_is_reported(other.start())
    assert_loss_is_reported(ours.start(), "lacks 1 of the writes")


@pytest.mark.parametrize("is_busy", [False, True])
def test_a_flush_under_a_running_receiver_is_a_loss(make_receiver, redis, is_busy):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.deliver("a")
    redis("FLUSHALL")
    if is_busy:
        assert receiver.deliver("b").status == 200
    assert_loss_is_reported(receiver, "without our data")


def test_another_redis_in_the_setting_is_a_warning_and_no_loss(make_receiver, redis):
    receiver = make_receiver().start()
    receiver.deliver("a")
    receiver.stop()
    assert_no_loss_is_reported(receiver.configure(server={"redis": redis.url}).start())
    receiver.wait_for_log("warn", "redis.changed")
    assert not receiver.log_lines("redis.lost")


@pytest.mark.parametrize("backup_has_all", [False, True])
def test_a_restore_is_a_loss_only_if_the_backup_is_older(receiver, backup_has_all):
    receiver.start().deliver("a")
    receiver.run("backup", "copy")
    if not backup_has_all:
        receiver.deliver("b")
    receiver.stop()
    shutil.rmtree(receiver.state_dir / "redis")
    receiver.run("restore", "copy")
    if backup_has_all:
        assert_no_loss_is_reported(receiver.start())
    else:
        assert_loss_is_reported(receiver.start(), "without our data")


def test_a_forced_restore_is_no_loss(receiver):
    receiver.start().run("backup", "copy")
    receiver.deliver("a")
    receiver.run("restore", "--force", "copy")
    assert_no_loss_is_reported(receiver.restart())


def test_something_else_under_the_receipt_s_key_is_removed(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.deliver("a")
    [key] = redis("KEYS", "*:receipt:*")
    redis("SET", key, "text")
    assert receiver.deliver("b").status == 200
    wait_until(lambda: "b" in receiver.hook.ids())


def remove(path):
    """The receiver may be making files there meanwhile."""
    doomed = path.rename(path.with_name("doomed"))
    wait_until(lambda: subprocess.run(["rm", "-rf", doomed]).returncode == 0)


def replace_by_copy(path):
    subprocess.run(["cp", "-a", path, path.with_name("copy")], check=True)
    path.rename(path.with_name("aside"))
    path.with_name("copy").rename(path)


def stored_ids(receiver):
    receiver.start("--role", "intake").deliver("last")
    wait_until(lambda: "last" in [event["id"] for event in receiver.events()])
    return {event["id"] for event in receiver.events()} - {"last"}


@pytest.mark.parametrize("harm, what, survivors", [
    (remove, "", set()), (remove, "redis", set()), (replace_by_copy, "", {"before"})])
def test_what_gets_200_after_state_dir_has_gone_is_found_by_a_restart(receiver, harm, what, survivors):
    receiver.start("--role", "intake").deliver("before")
    old_redis = receiver.redis_pid
    harm(receiver.state_dir / what)
    assert [receiver.deliver(id).status for id in "abc"] == [200] * 3
    wait_until(lambda: not is_alive(old_redis))
    if not survivors:
        assert_loss_is_reported(receiver, "without our data")
    receiver.kill()
    assert stored_ids(receiver) == survivors | set("abc")


@pytest.mark.parametrize("harm", [
    lambda receiver: only_file(receiver, "*.incr.aof").unlink(),
    lambda receiver: only_file(receiver, "*.incr.aof").write_bytes(b""),
    lambda receiver: only_file(receiver, "*.manifest").unlink(),
    lambda receiver: remove(receiver.state_dir / "redis/appendonlydir")])
def test_deleted_files_of_a_running_redis_are_written_again(receiver, harm):
    receiver.start("--role", "intake").deliver("before", data={"text": "x" * 10000})
    harm(receiver)
    assert receiver.deliver("after").status == 200
    receiver.wait_for_log("error", "redis.files_gone")
    wait_until(lambda: list(receiver.state_dir.glob("redis/appendonlydir/*.[2-9].base.aof")))
    receiver.stop()
    assert stored_ids(receiver) == {"before", "after"}


@pytest.mark.parametrize("harm", [remove, replace_by_copy])
def test_the_spool_follows_state_dir_too(make_receiver, redis, harm):
    receiver = make_receiver(server={"redis": redis.url}).start("--role", "intake")
    redis.kill()
    receiver.deliver("before")
    harm(receiver.state_dir)
    assert receiver.deliver("after").status == 200
    receiver.kill()
    redis.start()
    assert "after" in stored_ids(receiver)


def test_a_deleted_spool_is_a_loss_and_holds_nothing_up(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    redis.kill()
    receiver.deliver("before")
    remove(receiver.state_dir / "spool")
    receiver.deliver("after")
    redis.start()
    assert receiver.hook.wait_for()[0].id == "after"
    wait_until(lambda: any("spool" in note for note in damage_notes(receiver)), "the note")


def test_a_state_dir_that_was_made_anew_is_locked_and_marked(make_receiver):
    receiver = make_receiver().start()
    remove(receiver.state_dir)
    receiver.wait_for_log("error", "state_dir.gone")
    wait_until(lambda: damage_notes(receiver))
    receiver.run("reload")
    second = make_receiver(server={"state_dir": receiver.state_dir})
    assert "already running" in second.run("serve", status=1).stderr


WAITING_HOOK = """
    [ "$WEBHOOK_ENDPOINT" = main ] || exit 0
    echo $$ > '{0}/pid.new'; mv '{0}/pid.new' '{0}/pid'
    while [ ! -e '{0}/released' ]; do sleep 0.02; done"""


def copy_state_dir(original, copy):
    """As a snapshot would: a write between two of the files would make the copy a damaged one."""
    original.signal(signal.SIGSTOP)
    subprocess.run(["cp", "-a", original.state_dir, copy.state_dir], check=True)
    original.signal(signal.SIGCONT)


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_copy_of_state_dir_leaves_the_original_s_hook_alone(make_receiver, make_redis, is_shared):
    server = {"redis": make_redis().url} if is_shared else {}
    original, copy = (make_receiver({"main": {"order": "strict"}, "other": {}}, server)
                      for _ in range(2))
    original.hook.then(WAITING_HOOK.format(original.folder))
    original.start().deliver("a")
    wait_until((original.folder / "pid").exists)
    copy_state_dir(original, copy)

    copy.start().deliver("b", endpoint="other")
    wait_until(lambda: "b" in original.hook.ids() + copy.hook.ids())
    assert is_alive(int((original.folder / "pid").read_text()))
    (original.folder / "released").touch()
    original.wait_for_log("hook.done", "id=a")
    assert (original.hook.ids() + copy.hook.ids()).count("a") == 1
    assert not copy.log_lines("hook.leftovers") and not copy.log_lines("redis.lost")


def test_a_copy_does_not_run_an_event_while_the_original_does(make_receiver):
    original, copy = (make_receiver({"main": {"order": "strict"}, "other": {}}) for _ in range(2))
    original.hook.then(WAITING_HOOK.format(original.folder))
    original.start().deliver("a")
    wait_until((original.folder / "pid").exists)
    copy_state_dir(original, copy)
    [claims] = original.redis("KEYS", "*:claims")
    token, claim = original.redis("HGETALL", claims)
    with open(only_file(copy, "*incr.aof"), "ab") as file:  # The copy's lease has ended.
        file.write(command("HSET", claims, token, b"1 " + claim.partition(b" ")[2]))

    copy.start().deliver("b", endpoint="other")
    copy.wait_for_log("hook.done", "id=b")
    assert [(event["state"], event["attempts"]) for event in copy.events("-e", "main")] == [("running", 0)]
    assert copy.hook.ids() == ["b"] and copy.log_lines("state_dir.copied")
    (original.folder / "released").touch()
    copy.wait_for_log("hook.done", "id=a")


def test_a_state_dir_restored_elsewhere_loses_nothing(make_receiver):
    first, second = make_receiver(), make_receiver()
    first.hook.then(WAITING_HOOK.format(first.folder))
    first.start()
    for id in "ab":
        first.deliver(id)
    first.hook.wait_for()
    first.kill()
    [claims] = first.redis("KEYS", "*:claims")
    token, claim = first.redis("HGETALL", claims)
    first.redis("HSET", claims, token, b"1 " + claim.partition(b" ")[2])  # its lease has ended
    subprocess.run(["cp", "-a", first.state_dir, second.state_dir], check=True)
    assert [run.id for run in second.start().hook.wait_for(2)] == ["a", "b"]
    assert_no_loss_is_reported(second)
