"""A change that names versions touches only the events that still have them."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.admin import Admin


@pytest.fixture
def admin(receiver):
    admin = Admin(receiver, hook="exit 65")
    receiver.deliver("lead")
    return admin


def naming(events):
    return {"tokens": [event["token"] for event in events], "versions": [event["version"] for event in events]}


def test_of_many_replays_of_one_version_one_happens(admin, receiver):
    seen = naming(admin.wait_for_events(1, state="dead"))
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: admin.post("endpoints/main/replay", **seen), range(8)))
    assert sorted((answer["changed"], answer["outdated"]) for answer in answers) == [(0, 1)] * 7 + [(1, 0)]

    again = naming(admin.wait_for_events(1, state="dead"))
    assert admin.post("endpoints/main/delete", **seen)["outdated"] == 1
    assert admin.post("endpoints/main/delete", **again)["changed"] == 1
    assert admin.post("endpoints/main/delete", **again)["missing"] == 1
    assert receiver.redis("KEYS", "*:replays") == []


@pytest.mark.parametrize("versions", [[], ["0"], ["5", "5"], ["new"]])
def test_versions_that_do_not_fit_the_tokens_change_nothing(admin, versions):
    tokens = naming(admin.wait_for_events(1, state="dead"))["tokens"]
    admin.post("endpoints/main/delete", status=400, tokens=tokens, versions=versions)
    admin.post("endpoints/main/delete", status=400, state="dead", versions=versions)
    assert len(admin.events()) == 1
