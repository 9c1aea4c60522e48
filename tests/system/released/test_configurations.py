"""Every configuration that the released program shipped or documented still passes `check`."""
import re
from pathlib import Path

import pytest

from harness import SECRET, free_port, write_script
from harness.formats import SHOWN

FOLDER = Path(__file__).parent / "configurations"
ENDPOINT = "[endpoint example]\nsender = linkharbor\nsecret_file = secrets/example\n"


def completed(text):
    """Some examples in the manual show only the lines that they are about."""
    if not re.search(r"^\[", text, re.M):
        return ENDPOINT + text
    return text if "[endpoint " in text else f"{text}\n{ENDPOINT}hook = ./hook.sh\n"


def moved_to(folder, text):
    """The machine's own folders and ports give way to the test's."""
    text = re.sub(r"(?<=[ =])(/var/lib|/usr/local|/run|@DATADIR@)/", f"{folder}/", text)
    return re.sub(r"^(\w*listen *= *\S+:)\d+", lambda start: f"{start[1]}{free_port()}", text,
                  flags=re.M)


def provide_what_it_names(receiver, text):
    receiver.script("build.sh", "true")  # One hook takes this as its argument.
    for name, value in re.findall(r"^(\w+) *= *(\S+)", text, re.M):
        path = receiver.folder / value
        if name == "hook" or name.endswith("_file"):
            path.parent.mkdir(parents=True, exist_ok=True)
        if name == "hook":
            write_script(path, "cat")
        elif name == "env_file":
            path.write_text("FORWARD_TOKEN=token\n")
        elif name.endswith("_file"):
            path.write_text(SECRET if "linkharbor" in value else SHOWN)
        elif name == "redis_env":
            receiver.env[value] = f"redis://127.0.0.1:{free_port()}"
        elif name == "secret_env" or (name == "env" and "=" not in value):
            receiver.env[value] = SECRET if "LINKHARBOR" in value else SHOWN


@pytest.mark.parametrize("name", sorted(str(path.relative_to(FOLDER))
                                        for path in FOLDER.glob("*/*.conf")))
def test_it_passes_check(receiver, name):
    text = moved_to(receiver.folder, completed((FOLDER / name).read_text()))
    provide_what_it_names(receiver, text)
    receiver.config.write_text(text)
    receiver.run("check")
