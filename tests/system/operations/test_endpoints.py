"""Commands on several endpoints: patterns, short output, copies, erasing, purging and trimming."""
import subprocess

import pytest

from harness import PROGRAM, ROOT, event_body, sign, wait_until
from harness.admin import Admin
from harness.choosing import destination, held
from harness.files import files_in
from harness.operating import accept

ANN = "ann@example.org"


def column(rows, name="endpoint"):
    return sorted(row[name] for row in rows)


def test_patterns_and_a_repeated_option_choose_endpoints(receiver):
    admin = Admin(receiver, {"a-1": {}, "a-2": {}, "b": {}, "c": {}})
    assert receiver.run("pause", "A-*", "b").stdout == "paused a-1\npaused a-2\npaused b\n"
    for name in receiver.endpoints:
        accept(receiver, "one", endpoint=name)
        receiver.deliver(endpoint=name, secret="f" * 32)
    chosen = ["a-1", "a-2", "b"]
    assert column(receiver.events("-e", "a-*", "-e", "b", "-e", "a-1")) == chosen
    assert column(admin.events(endpoint="a-?,b")) == column(receiver.json("status", "a-*,b")) == chosen
    wait_until(lambda: column(receiver.json("rejected", "list", "a-*", "-e", "b")) == chosen, "the rejections")
    assert column(admin.get("refusals", endpoint="a-*")["refusals"]) == chosen[:2]

    for mistake in "x*", "":
        assert "has no endpoint" in receiver.run("resume", "b", mistake, status=2).stderr
        receiver.run("erase", "--search", "one", "--yes", "-e", mistake, status=2)
    admin.post("endpoints/a-*/pause", status=404)
    assert "matches a-1, a-2" in receiver.run("events", "show", "a-*", "one", status=2).stderr
    assert '"two"' in receiver.run("events", "delete", "a-*", "one", "two", status=1).stderr
    assert column(receiver.events()) == ["b", "c"] and receiver.json("status", "b")[0]["paused"]


def test_output_stays_short_with_150_endpoints(make_receiver):
    receiver = make_receiver({f"client{n}": {} for n in range(150)}).start()
    assert receiver.run("pause", "--all").stdout == "paused 150 endpoints\n"
    assert receiver.run("events", "replay", "--all", "-s", "dead").stdout.count("\n") == 1
    for n in range(130, 150):
        accept(receiver, "one", endpoint=f"client{n}")
    replay = receiver.run("events", "replay", "--all", "-s", "pending")
    assert "replayed 20 events in all" in replay.stdout and (replay.stdout + replay.stderr).count("\n") < 15
    mistyped = receiver.run("pause", "clinet77", status=2).stderr
    assert "did you mean client77?" in mistyped and len(mistyped) < 250
    table = receiver.run("status").stdout
    assert "client130 " in table and "(135 others)" in table and table.count("\n") < 25
    assert receiver.run("status", "--all").stdout.count("client") == len(receiver.json("status")) == 150


def test_follow_with_a_limit_of_0_prints_only_what_is_new(receiver, tmp_path):
    accept(receiver.start(), "old")
    output = tmp_path / "output"
    with output.open("w") as file, subprocess.Popen(
            [PROGRAM, "-c", receiver.config, "events", "list", "--follow", "-n", "0"], stdout=file) as follower:
        try:
            wait_until(lambda: receiver.deliver().status == 200 and output.read_text(), "a new event")
        finally:
            follower.terminate()
    assert " old " not in output.read_text()


def test_replay_to_queues_what_the_other_takes_and_has_not_had(make_receiver):
    receiver = make_receiver({"main": {"hook": "true"}, "source": {"hook": None}, "taker": destination("source"),
                              "other": {"events": "form.*", "when": "json:data.n > 1", "order": "strict"}}).start()
    for n in range(1, 6):
        accept(receiver, str(n), data={"n": n, "text": "x" * 30_000 * n})
    accept(receiver, "page", type="page.published", data={"n": 9})
    accept(receiver, "4", endpoint="other", data={"n": 4})
    wait_until(lambda: len(receiver.events("-s", "done")) == 7, "the first runs")
    before = receiver.events("-e", "main")

    assert "no event" in receiver.run("events", "replay", "main", "3", "2", "3", "none", "--to", "other", status=1).stderr
    assert receiver.run("events", "replay", "main", "-s", "done", "--to", "OTHER").stdout.splitlines() == [
        "queued 1 event at other", "skipped 3 that it has had",
        "skipped 2 that its `events`, `when` or `input` do not take"]
    runs = receiver.hook.wait_for(4)
    assert [(run.endpoint, run.id) for run in runs] == [("other", id) for id in "4235"]
    assert runs[3].body == receiver.run("events", "show", "main", "5", "--body", text=False).stdout
    assert receiver.events("-e", "main") == before
    for to, words in ("source", "has no hook"), ("main", "same endpoint"), ("nobody", "has no endpoint"):
        assert words in receiver.run("events", "replay", "main", "1", "--to", to, status=2).stderr


def test_erase_keeps_to_the_chosen_endpoints_and_names_the_copies_that_stay(make_receiver):
    receiver = make_receiver({"acme": {}, "acme-crm": destination("acme"), "bolt": {}}).start()
    for name in "acme", "bolt":
        body = event_body("linkharbor", "in-query")
        assert receiver.post(f"/{name}?from=ann%40example.org", body, sign("linkharbor", body)).status == 200
        receiver.deliver(endpoint=name, data=ANN, secret="f" * 32)
    wait_until(lambda: len(receiver.json("rejected", "list")) == 2, "the rejections")
    assert len(receiver.events("--search", ANN)) == 3

    assert "also go to acme-crm," in receiver.run("erase", "--search", ANN, "-e", "acme", "--yes").stderr
    assert column(receiver.events()) == ["acme-crm", "bolt"]
    assert receiver.run("erase", "--search", ANN, "-e", "acme*", "--yes").stderr == ""
    assert column(receiver.events()) == column(receiver.json("rejected", "list")) == ["bolt"]


@pytest.mark.parametrize("running", [True, False])
def test_purge_leaves_nothing_of_a_removed_endpoint(make_receiver, running):
    server = {"memory": "32M"}
    receiver = make_receiver({"goner": {}, "stays": {}}, server).start()
    accept(receiver, "done", data=ANN)
    receiver.hook.wait_for()
    receiver.run("pause", "--all")
    accept(receiver, "kept", endpoint="stays")
    accept(receiver, *map(str, range(17)), data=ANN + "x" * 2_000_000)
    receiver.deliver(data=ANN, secret="f" * 32)
    wait_until(lambda: receiver.json("rejected", "list"), "the rejection")
    assert receiver.json("status")[0]["spooled"]

    assert "still configured" in receiver.run("purge", "goner", "--yes", status=2).stderr
    receiver.configure({"stays": {}}, server)
    if running:
        assert "reload it first" in receiver.run("purge", "goner", "--yes", status=1).stderr
    receiver.run("reload")
    if not running:
        receiver.stop()
    assert "add --yes" in receiver.run("purge", "goner").stdout and receiver.events("-e", "goner")
    receiver.run("purge", "*", "--yes")

    assert held(receiver) == {("stays", "kept", "pending")}
    assert list(receiver.state_dir.rglob("*goner*")) == []
    assert [path for path, content in files_in(receiver.state_dir).items()
            if b"goner" in content or ANN.encode() in content] == []
    assert "has no endpoint" in receiver.run("purge", "goner", status=2).stderr
    assert not receiver.log_lines("spool.damaged")


def test_ids_trim_applies_a_shorter_dedup_ttl(make_receiver):
    receiver = make_receiver(sender="legalstack-legacy").start()
    accept(receiver, "once")
    assert "No id is remembered for longer" in receiver.run("ids", "trim", "main").stdout
    receiver.configure(sender="legalstack-legacy", dedup_ttl="1h")
    assert "ids trim main --yes" in receiver.run("reload").stdout
    [key] = receiver.redis("KEYS", "*:id:*")
    assert "would make 1 of" in receiver.run("ids", "trim", "main").stdout and receiver.redis("TTL", key) > 3600
    assert "made 1 of" in receiver.run("ids", "trim", "*", "--yes").stdout and 0 < receiver.redis("TTL", key) <= 3600
    assert receiver.deliver("once").word == "duplicate"


@pytest.mark.parametrize("line, expected", [
    ("events export -e ", "acme main"), ("events export --format ", "csv jsonl"), ("ids ", "trim"),
    ("events replay main --to a", "acme"), ("events list --un", "--until"), ("ids trim m", "main"), ("purge ", "")])
def test_completion_knows_the_commands_and_included_endpoints(make_receiver, line, expected):
    receiver = make_receiver(server={"include": "clients/*/receiver.conf  # one each"})
    (receiver.folder / "clients/a b").mkdir(parents=True)
    (receiver.folder / "clients/a b/receiver.conf").write_text("[endpoint acme]\r\n")
    script = """. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _webhook_receiver "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    offered = subprocess.check_output(["bash", "-c", script, "bash", ROOT / "deploy/completion/webhook-receiver.bash",
                                       PROGRAM, "-c", receiver.config, *line.split(" ")], text=True)
    assert sorted(offered.split()) == expected.split()
