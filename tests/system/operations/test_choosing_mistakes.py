"""Commands stay short, and do not guess at what is easy to mean otherwise."""
import pytest


@pytest.mark.parametrize("number", ["20261201", "1796083200"])
def test_a_date_without_dashes_is_not_taken_for_seconds(receiver, number):
    assert "date such as 2026-11-30" in receiver.run("events", "export", "--until", number, status=2).stderr


@pytest.mark.parametrize("command", [["send", "ma*"], ["events", "run", "ma*", "id"]])
def test_a_command_for_one_endpoint_says_that_it_takes_no_pattern(receiver, command):
    assert "takes no pattern" in receiver.run(*command, status=2).stderr


def test_reload_counts_many_endpoints_but_names_each_that_is_off(receiver):
    many = {f"e{number}": {} for number in range(40)} | {"late": {"secret": None, "optional": "yes"}}
    added = receiver.start().configure(many).run("reload").stdout.splitlines()
    assert len(added) == 16 and "and 28 more added" in added and "endpoint late was added, but is off" in added[13]
    removed = receiver.configure().run("reload").stdout.splitlines()
    assert len(removed) == 15 and removed[-1] == "and 29 more removed"


@pytest.mark.parametrize("setting", [{"when": "form == Quote"}, {"pass": "EMAIL field:email"}, {"key": "field:email"}])
def test_send_makes_up_a_form_for_an_endpoint_that_reads_one(make_receiver, setting):
    receiver = make_receiver(**setting).start()
    receiver.run("send", "main")
    assert receiver.hook.wait_for()[0].type == "form.submitted"
