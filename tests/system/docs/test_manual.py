"""The manual's links lead somewhere, and its signing examples work as printed."""
import re
import subprocess

import pytest

from harness import ROOT, wait_until

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TRIAL_URL = "http://127.0.0.1:8080"


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            yield page, link, (page.parent / path).resolve() if path else page, anchor


def test_every_link_and_anchor_resolves():
    broken = [f"{page.relative_to(ROOT)}: {link}" for page, link, target, anchor in links()
              if not target.exists() or (anchor and anchor not in anchors(target))]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {target for page, _, target, _ in links() if page == ROOT / "README.md"}
    assert set(PAGES) - listed == {ROOT / "README.md"}


@pytest.mark.parametrize("page, endpoint", [
    ("README.md", "linkharbor"),
    ("docs/senders/lobsite.md", "lobsite"),
    ("docs/senders/legalstack.md", "legalstack"),
    ("docs/senders/legalstack.md", "legalstack-legacy"),
])
def test_the_openssl_example_runs_once_on_the_shipped_configuration(receiver, page, endpoint):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.S)
    [example] = [block for block in blocks if f"(cat secrets/{endpoint})" in block]
    assert re.findall(r"https?://[^/]+", example) == [TRIAL_URL]

    shipped = (ROOT / "receiver.conf").read_text()
    receiver.config.write_text(shipped.replace("127.0.0.1:8080", f"127.0.0.1:{receiver.port}"))
    (receiver.folder / "deploy").symlink_to(ROOT / "deploy")
    (receiver.folder / "secrets").mkdir()
    (receiver.folder / "secrets" / endpoint).write_text("whsec_" + "5e" * 32 + "\n")
    receiver.start()

    def send():
        return subprocess.run(["sh", "-ec", example.replace(TRIAL_URL, receiver.url)], text=True,
                              cwd=receiver.folder, env=receiver.env | {"no_proxy": "*"},
                              stdout=subprocess.PIPE, check=True).stdout

    assert [send(), send()] == ["accepted\n", "duplicate\n"]
    wait_until(lambda: receiver.events("--state", "done"), "the hook")
    [line] = (receiver.folder / "events.jsonl").read_text().splitlines()
    assert re.search("body='(.*)'", example)[1] in line
