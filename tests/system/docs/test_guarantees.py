"""The table of faults names only tests that exist."""
import re

from harness import ROOT

PAGE = (ROOT / "docs/internals/testing.md").read_text()


def test_each_fault_names_a_test_that_exists():
    table = PAGE.partition("## Fault by fault")[2].partition("\n## ")[0]
    rows = [line for line in table.splitlines() if line.startswith("| ")][1:]
    assert rows
    for row in rows:
        named = re.findall(r"`(\w+\.(py|c))::(\w+)`", row)
        assert named, row
        for file, language, test in named:
            folder, form = ("system", "def {}(") if language == "py" else ("unit", "TEST({})")
            [path] = (ROOT / "tests" / folder).rglob(file)
            assert form.format(test) in path.read_text(), test
