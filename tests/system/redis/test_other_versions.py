"""The private Redis's files under other versions and under Valkey. `make test-others` installs them
in the folder that $OTHER_SERVERS names."""
import os
from pathlib import Path

import pytest

from harness.aof import damage_notes, length_before, rewrite

LARGE = {"text": "x" * 200_000}


@pytest.fixture
def use():
    """Makes the receiver's next start use that server."""
    if "OTHER_SERVERS" not in os.environ:
        pytest.skip("only make test-others has other versions of Redis")

    def choose(receiver, name):
        folder = Path(os.environ["OTHER_SERVERS"], name, "bin")
        assert (folder / "redis-server").exists()
        receiver.env["PATH"] = f"{folder}:{os.defpath}"
        return receiver
    return choose


@pytest.mark.parametrize("servers", [("redis-7", "redis-8", "redis-7"),
                                     ("redis-8", "valkey", "redis-8"),
                                     ("valkey", "redis-7", "valkey"),
                                     ("redis-6", "redis-7", "redis-8")], ids=" to ".join)
def test_each_server_starts_on_what_the_other_wrote_and_rewrote(receiver, use, servers):
    ids = []
    for turn, server in enumerate(servers):
        use(receiver, server).start()
        receiver.run("resume", "main")
        for id in (f"rewritten-{turn}", f"appended-{turn}"):
            assert receiver.deliver(id, data=LARGE).word == "accepted"
            ids.append(id)
            if id.startswith("rewritten"):
                receiver.wait_for_log("hook.done", f"id={id}")
                receiver.run("pause", "main")
                rewrite(receiver)
        assert [receiver.deliver(id).word for id in ids] == ["duplicate"] * len(ids)
        receiver.stop()
    receiver.start().run("resume", "main")
    assert [run.id for run in receiver.hook.wait_for(len(ids))] == ids
    assert not damage_notes(receiver)


def test_redis_6_is_refused_on_the_files_of_7(receiver, use):
    use(receiver, "redis-7").start("--role", "intake").deliver("a")
    receiver.stop()
    assert "Redis 6, which cannot read" in use(receiver, "redis-6").run("serve", status=2).stderr
    assert "Redis 6, which cannot read" in receiver.run("events", "list", status=1).stderr
    assert use(receiver, "redis-7").start().hook.wait_for()[0].id == "a"


def test_the_one_file_of_redis_6_is_repaired_after_a_rewrite(receiver, use):
    use(receiver, "redis-6").start("--role", "intake").deliver("a")
    rewrite(receiver)
    for id in "bc":
        receiver.deliver(id, data={"text": f"{id}-text" + "x" * 1000})
    receiver.stop()
    path = receiver.state_dir / "redis/appendonly.aof"
    content = bytearray(path.read_bytes())
    content[length_before(content, b"b-text")[0]] = ord("9")
    path.write_bytes(content)
    assert "skipped 1 transaction" in receiver.run("repair").stdout
    assert [run.id for run in receiver.start().hook.wait_for(2)] == ["a", "c"]
