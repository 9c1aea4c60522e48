"""kill -9 leaves the page cache alone, so it cannot show that a 200 waits for the disk. A trace of
the system calls of the receiver and its Redis can."""
import os
import re
import shutil
import subprocess
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until

WRITES = ("write", "writev", "pwritev", "pwrite64", "sendto", "sendmsg")
SYNCS = ("fsync", "fdatasync")
TRACED = ",".join([*WRITES, *SYNCS, "recvfrom", "openat", "?mkdir", "mkdirat"])
SLOW_SYNCS = "fsync,fdatasync:delay_enter=20ms"  # so that a reply that does not wait comes first
MARK = re.compile(r"mark-\d+-")
DELIVERIES = 24

# began and ended are line numbers in the trace.
Call = namedtuple("Call", "name file text began ended")


@pytest.fixture(autouse=True)
def can_trace():
    if not shutil.which("strace") or subprocess.run(["strace", "-o", os.devnull, "true"]).returncode:
        pytest.skip("strace is missing, or may not trace here")


def start_traced(receiver, injection):
    receiver.env["ASAN_OPTIONS"] = "detect_leaks=0"  # that check uses ptrace itself
    receiver.trace = receiver.folder / "trace"
    return receiver.start("--role", "intake", prefix=[
        "strace", "-D", "-f", "-y", "-s", "100000", "-o", receiver.trace, "-e", f"trace={TRACED}",
        "-e", f"inject={injection}"])


def calls_in(trace):
    unfinished = {}
    for number, line in enumerate(trace.splitlines()):
        thread, text = line.split(maxsplit=1)
        began = number
        if text.endswith("<unfinished ...>"):
            unfinished[thread] = number, text
            continue
        if text.startswith("<..."):
            began, start = unfinished.pop(thread)
            text = start + text
        if call := re.match(r"(\w+)\((?:\d+<(.*?)>)?", text):
            yield Call(call[1], call[2] or "", text, began, number)


def deliver_and_trace(receiver):
    """Each event is sent twice, since `duplicate` is an acknowledgement too."""
    with ThreadPoolExecutor(6) as senders:
        replies = senders.map(lambda n: receiver.deliver(f"id{n // 2}", data={"m": f"mark-{n}-"}),
                              range(DELIVERIES))
        assert {reply.status for reply in replies} == {200}
    receiver.stop()
    wait_until(lambda: re.search(rf"^{receiver.pid} +\+\+\+", receiver.trace.read_text(), re.M))
    return list(calls_in(receiver.trace.read_text().rpartition("\n")[0]))


def acknowledgements(calls):
    """Each 200, with the mark of the request that it answers."""
    marks, found = {}, []
    for call in calls:
        if call.name == "recvfrom" and (mark := MARK.search(call.text)):
            marks[call.file] = mark[0]
        elif call.name in WRITES and '"HTTP/1.1 200' in call.text:
            found.append((marks.pop(call.file), call))
    assert len(found) == DELIVERIES
    return found


def is_synced(calls, file, change, reply):
    return any(call.name in SYNCS and call.file == file and re.search(r"\) += 0", call.text)
               and change.ended < call.began and call.ended < reply.began for call in calls)


def is_name_synced(calls, path, reply):
    [creation] = [call for call in calls if f'"{path}"' in call.text and "= -1" not in call.text
                  and (call.name.startswith("mkdir") or "O_CREAT" in call.text)]
    return is_synced(calls, os.path.dirname(path), creation, reply)


def files_synced_before(calls, mark, reply):
    return {call.file for call in calls if call.name in WRITES and mark in call.text
            and is_synced(calls, call.file, call, reply)}


def test_no_200_leaves_before_redis_has_synced_the_event(receiver):
    calls = deliver_and_trace(start_traced(receiver, SLOW_SYNCS))
    files = [files_synced_before(calls, *each) for each in acknowledgements(calls)]
    assert all(files) and any(file.endswith(".aof") for file in set.union(*files))


def test_the_trace_gives_away_a_redis_that_does_not_sync(receiver):
    start_traced(receiver, SLOW_SYNCS).redis("CONFIG", "SET", "appendfsync", "no")
    calls = deliver_and_trace(receiver)
    assert not all(files_synced_before(calls, *each) for each in acknowledgements(calls))


def test_no_200_leaves_before_the_spool_and_its_folder_are_synced(make_receiver, redis):
    receiver = start_traced(make_receiver(server={"redis": redis.url}), SLOW_SYNCS)
    redis.kill()
    calls = deliver_and_trace(receiver)
    for mark, reply in acknowledgements(calls):
        [file] = files_synced_before(calls, mark, reply)
        for path in (file, receiver.state_dir / "spool", receiver.state_dir):
            assert is_name_synced(calls, str(path), reply), path


def test_a_failed_fsync_in_the_spool_gives_503(make_receiver, redis):
    receiver = start_traced(make_receiver(server={"redis": redis.url}), "fdatasync:error=EIO")
    redis.kill()
    assert receiver.deliver().outcome == (503, "unavailable")
    assert receiver.request("GET", "/healthz").status == 503
    assert not list(receiver.state_dir.glob("spool/*.seg"))
