"""erase: afterwards nothing in state_dir holds the text, and nothing else is lost."""
import pytest

from harness import is_alive, wait_until
from harness.files import files_in
from harness.operating import accept, fill_redis, ids, states, wait_for_counts

ANN = "ann.lee@example.org"


def files_with(folder, text):
    return [path for path, content in files_in(folder).items() if text.encode() in content.lower()]


def found(receiver, *options):
    return sorted((match["where"], match["id"] if match["where"] != "refusal" else "")
                  for match in receiver.json("erase", "--search", ANN, *options))


def test_a_person_is_erased_from_every_place(make_receiver):
    receiver = make_receiver(events="form.*", retry="1h", concurrency=2)
    receiver.hook.then(f"""case $WEBHOOK_EVENT_ID in
        dead) cat "$run"; exit 65;; retrying) exit 1;; running) echo $$ > pid; exec sleep 600;;
        bystander) echo "next to {ANN}"; exit 65;; esac""")
    receiver.start()
    accept(receiver, "done", "dead", "retrying", "running", data={"email": ANN.upper()})
    accept(receiver, "large", data="x" * 300_000 + ANN)
    accept(receiver, "header", headers={"X-Visitor": ANN})
    accept(receiver, f"for-{ANN}", "bystander", "other", data="bob@example.org")
    receiver.deliver("ignored", type="page.published", data=ANN)
    assert receiver.deliver("forged", data=ANN, secret="f" * 32).status == 401
    assert receiver.deliver("forged", data="bob", secret="f" * 32).status == 401
    wait_for_counts(receiver, done=5, dead=2, retrying=1, running=1, ignored=1)
    receiver.run("pause", "main")
    accept(receiver, "pending", data=ANN)
    wait_until(lambda: len(receiver.json("rejected", "list")) == 2, "the refusals")

    hers = ["done", "dead", "retrying", "running", "large", "header", f"for-{ANN}", "ignored",
            "pending"]
    expected = sorted([("event", name) for name in hers] + [("output", "bystander"), ("refusal", "")])
    assert found(receiver) == expected
    assert "add --yes" in receiver.run("erase", "--search", ANN).stdout
    assert len(ids(receiver)) == 11 and files_with(receiver.state_dir, ANN)

    assert found(receiver, "--yes") == expected
    assert files_with(receiver.state_dir, ANN) == []
    assert states(receiver) == {"bystander": "dead", "other": "done"}
    wait_until(lambda: not is_alive(int((receiver.folder / "pid").read_text())), "the hook to stop")
    attempt, = receiver.json("events", "show", "main", "bystander")[0]["attempt_log"]
    assert (attempt["result"], attempt["detail"], attempt["output"]) == ("dead", "[erased]", "")
    assert len(receiver.json("rejected", "list")) == 1

    receiver.restart()
    assert found(receiver) == [] and files_with(receiver.state_dir, ANN) == []
    assert {receiver.deliver(name).word for name in hers} == {"duplicate"}


def test_the_listing_shows_whose_address_matched(receiver):
    accept(receiver.start(), "namesake", data={"email": "Jo" + ANN})
    assert receiver.json("erase", "--search", ANN)[0]["match"] == "jo" + ANN


def test_what_came_along_with_a_pasted_address_hides_nobody_silently(receiver):
    accept(receiver.start(), "hers", data={"email": ANN})
    assert "ends with a space" in receiver.run("erase", "--search", ANN + " ", "--yes").stdout
    assert "Erased 1 event" in receiver.run("erase", "--search", ANN + "\r", "--yes").stdout


def test_copies_of_events_that_are_gone_leave_the_disk_too(receiver):
    receiver.start().run("pause", "main")
    accept(receiver, "gone", data=ANN)
    receiver.run("events", "delete", "main", "gone")
    receiver.stop()
    (receiver.state_dir / "redis/temp-rewriteaof-1.aof").write_text(ANN)
    assert len(files_with(receiver.state_dir, ANN)) == 2
    said = receiver.run("erase", "--search", ANN, "--yes").stdout
    assert "Erased 0 events" in said and "logs" in said and "backups" in said
    assert files_with(receiver.state_dir, ANN) == []


def test_erasing_reaches_the_spool_and_works_on_a_full_redis(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    receiver.run("pause", "main")
    accept(receiver, "stored", data=ANN)
    fill_redis(redis)
    accept(receiver, "spooled", data=ANN)
    accept(receiver, "other")

    assert found(receiver, "--yes") == [("event", "stored"), ("spool", "spooled")]
    assert files_with(receiver.state_dir, ANN) == files_with(redis.folder, ANN) == []
    redis("CONFIG", "SET", "maxmemory", 0)
    wait_until(lambda: ids(receiver) == ["other"], "the spool to drain")
    wait_until(lambda: receiver.deliver("spooled").word == "duplicate", "a duplicate")
    assert ids(receiver) == ["other"]


def test_the_spool_is_erased_even_while_redis_is_away(make_receiver, redis):
    receiver = make_receiver(server={"redis": redis.url}).start()
    redis.kill()
    accept(receiver, "spooled", data=ANN)
    accept(receiver, "other")
    result = receiver.run("erase", "--search", ANN, "--yes", status=1)
    assert "spooled" in result.stdout and "again once Redis is back" in result.stderr
    assert files_with(receiver.state_dir, ANN) == []
    redis.start()
    assert [run.id for run in receiver.hook.wait_for(1)] == ["other"]


def test_a_redis_that_forbids_the_rewrite_is_reported(make_receiver, make_redis):
    redis = make_redis('rename-command BGREWRITEAOF ""')
    receiver = make_receiver(server={"redis": redis.url}).start()
    accept(receiver, "one", data=ANN)
    result = receiver.run("erase", "--search", ANN, "--yes", status=1)
    assert "copies stay" in result.stderr and "each receiver's machine" in result.stdout
    assert ids(receiver) == []


@pytest.mark.parametrize("options", [[], ["--search", ""], ["--search", " \t"],
                                     ["--search", "a", "--search", "b"]])
def test_erase_refuses_an_unclear_search(receiver, options):
    assert "--search" in receiver.run("erase", "--yes", *options, status=2).stderr
