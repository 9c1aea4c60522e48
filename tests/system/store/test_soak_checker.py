"""The soak test's checker finds each kind of failure."""
import runpy

import pytest

from harness import ROOT

checker = runpy.run_path(ROOT / "tests/soak/checker.py")


@pytest.mark.parametrize("runs, found", [
    ("1a 1b", {}),
    ("1a", {"lost": 1}),
    ("1a 1b 1f", {"forged run": 1}),
    ("1a 1x", {"altered": 1, "lost": 1}),
    ("1a 1b 2b", {"reruns after a kill": 1}),
    ("1a 1b 1b", {"unexplained reruns": 1}),
    ("1a 2b 3b", {"unexplained reruns": 1}),
    ("1a 1b 2a 2b", {"reruns after a kill": 1, "unexplained reruns": 1}),
])
def test_the_checker(runs, found):
    """A run is a life and a body. Life 1 was killed; a and b were acknowledged, and f forged."""
    def events(bodies):
        return {("main", body * 32) for body in bodies}

    text = "".join(f"{life} main {body * 32}\n1 main cut\n" for life, body in runs.split())
    counts = checker["check"](events("ab"), events("f"), checker["read_runs"](text), {"1"},
                              {"main": 1})
    assert +counts == found
