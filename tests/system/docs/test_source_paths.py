"""The files and folders of the project that the manual names exist."""
import re

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/**/*.md")]
FOLDERS = ["server", "handlers", "tests", "deploy", "scripts", "mk", "docs", ".ci"]
# A path from the root, and a source file that is named without its folder.
PATH = re.compile(rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, FOLDERS))})/[\w./-]*")
BARE_NAME = re.compile(r"`(\w+\.(?:c|h|lua)|test_\w+\.py)\b")


def missing(text):
    names = {path.name for folder in FOLDERS for path in (ROOT / folder).rglob("*")}
    absent = [path for path in PATH.findall(text) if not (ROOT / path.rstrip(".")).exists()]
    absent += [name for name in BARE_NAME.findall(text) if name not in names]
    return [name for name in absent if "NAME" not in name]


def test_a_wrong_path_is_noticed():
    text = "See `server/cli/main.c`, `server/main.c`, `main.c`, `gone.lua` and tests/gone/."
    assert missing(text) == ["server/main.c", "tests/gone/.", "gone.lua"]


def test_every_path_in_the_manual_exists():
    assert [f"{page.relative_to(ROOT)}: {name}"
            for page in PAGES for name in missing(page.read_text())] == []


def test_comments_point_at_pages_that_exist():
    sources = [path for folder in ("server", "handlers", "mk") for path in (ROOT / folder).rglob("*.*")]
    named = {page for source in sources for page in re.findall(rb"docs/[\w/-]+\.md", source.read_bytes())}
    assert named
    assert [page for page in named if not (ROOT / page.decode()).exists()] == []
