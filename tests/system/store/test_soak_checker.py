"""The soak test's checker finds each kind of failure."""
import runpy
from types import SimpleNamespace

import pytest

from harness import ROOT

checker = SimpleNamespace(**runpy.run_path(ROOT / "tests/soak/checker.py"))
Fault, Refusal, Sent = checker.Fault, checker.Refusal, checker.Sent


def check(events, runs, **others):
    """Bodies are letters, and a run is a life, a body, a start and an end. Life 1 was killed."""
    lines = [line for life, body, start, end in runs
             for line in (f"{life} main {start} {end} {body * 32}", "1 main 0 0 cut")]
    usual = {"forged": {("main", "f" * 32)}, "faults": [], "refusals": [], "damage_notes": [],
             "killed_lives": {"1"}, "concurrency": {"main": 1}, "healthy": ["main"], "patience": 1}
    found, _ = checker.check(events={("main", body * 32): sent for body, sent in events.items()},
                             runs=checker.read_runs(lines), **usual | others)
    assert set(found) <= {*checker.FAILURES, "reruns after a kill", "refused on a full disk"}
    return {kind: len(cases) for kind, cases in found.items()}


@pytest.mark.parametrize("runs, found", [
    ("1a 1b", {}),
    ("1a 1b 1u", {}),
    ("1a", {"lost": 1}),
    ("1a 1b 1f", {"forged run": 1}),
    ("1a 1x", {"altered": 1, "lost": 1}),
    ("1a 1b 2b", {"reruns after a kill": 1}),
    ("1a 1b 1b", {"unexplained reruns": 1}),
    ("1a 1b 1u 1u", {"unexplained reruns": 1}),
    ("1a 2b 3b", {"unexplained reruns": 1}),
    ("1a 1b 2a 2b", {"reruns after a kill": 1, "unexplained reruns": 1}),
])
def test_what_ran(runs, found):
    """a and b were acknowledged, u got no answer, and f was forged."""
    events = {"a": Sent(1, 2, None), "b": Sent(1, 2, None), "u": Sent(1, None, None)}
    assert check(events, [(life, body, 2, 2) for life, body in runs.split()]) == found


def test_an_event_of_the_failing_endpoint_may_be_late_but_not_lost():
    events = {"a": Sent(1, 2, None), "b": Sent(1, 2, None)}
    assert check(events, [(1, "a", 99, 99)], healthy=[]) == {"lost": 1}


@pytest.mark.parametrize("b, runs, found", [
    (Sent(3, 4, 0), [(1, "a", 5, 6), (1, "b", 6, 7)], {}),
    (Sent(3, 4, 0), [(1, "b", 5, 6), (1, "a", 6, 7)], {"out of order": 1}),
    (Sent(3, 4, 0), [(1, "a", 5, 6), (1, "b", 6, 7), (2, "a", 7, 8)],
     {"out of order": 1, "reruns after a kill": 1}),
    (Sent(1, 4, 0), [(1, "b", 5, 6), (1, "a", 6, 7)], {}),  # both were under way at once
    (Sent(3, 4, 0), [(1, "a", 5, 7), (1, "b", 6, 7)], {"overlaps": 1}),
    (Sent(3, 4, 0), [(1, "a", 5, 6), (1, "b", 5, 7)], {"overlaps": 1}),
    (Sent(3, 4, 1), [(1, "b", 5, 7), (1, "a", 6, 7)], {}),
])
def test_keys(b, runs, found):
    assert check({"a": Sent(1, 2, 0), "b": b}, runs, patience=9) == found


@pytest.mark.parametrize("start, fault, is_late", [
    (10.9, None, False),
    (11.1, None, True),
    (15.9, Fault("kill", 10.5, 15), False),
    (16.1, Fault("kill", 10.5, 15), True),
    (11.1, Fault("kill", 1, 9), True),
    (11.1, Fault("kill", 12, 15), True),
    (15.9, Fault("pause", 9, 15, endpoint="main"), False),
    (11.1, Fault("pause", 9, 15, endpoint="other"), True),
])
def test_waits(start, fault, is_late):
    found = check({"a": Sent(1, 10, None)}, [(1, "a", start, start)], faults=[fault] if fault else [])
    assert found == ({"late": 1} if is_late else {})


@pytest.mark.parametrize("refusal, kind", [
    (Refusal(80, 9, 11), "refused on a full disk"),
    (Refusal(80, 8, 9), "refused"),
    (Refusal(80, 12.1, 13), "refused"),
    (Refusal(81, 10, 11), "refused"),
    (Refusal(80, 20, 21), "refused"),
])
def test_only_its_own_full_disk_excuses_a_503(refusal, kind):
    faults = [Fault("fill_disk", 10, 13, full_port=80, freed=12), Fault("kill", 19, 22)]
    assert check({}, [], faults=faults, refusals=[refusal]) == {kind: 1}


def test_a_note_of_damage_is_a_failure():
    assert check({}, [], damage_notes=["Redis has lost writes."]) == {"damage notes": 1}
