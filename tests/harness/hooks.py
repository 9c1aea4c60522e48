"""Real hooks for tests."""
import textwrap
from collections import namedtuple

from .processes import PATIENCE, wait_until

Run = namedtuple("Run", "id type attempt endpoint body env")


def write_script(path, text, interpreter="/bin/sh"):
    path.write_text(f"#!{interpreter}\n{textwrap.dedent(text).lstrip()}\n")
    path.chmod(0o755)
    return path


class Recorder:
    """An exec hook that keeps its input and environment, then runs the shell text `then`."""

    def __init__(self, folder, name="record", then=""):
        self.folder = folder / f"{name}.runs"
        self.folder.mkdir()
        self.index = self.folder / "index"
        self.index.touch()
        self.path = folder / name
        self.then(then)

    def then(self, text):
        """Changes what later runs do after they have recorded."""
        write_script(self.path.with_suffix(".new"), f"""
            run=$(mktemp '{self.folder}/XXXXXXXX')
            cat /proc/$$/environ > "$run.env"
            cat > "$run"
            echo "$run" >> '{self.index}'
            """ + text).rename(self.path)

    def __str__(self):
        return str(self.path)

    def runs(self):
        return [self._read(run) for run in self.index.read_text().split("\n")[:-1]]

    def ids(self):
        return [run.id for run in self.runs()]

    def wait_for(self, count=1, timeout=PATIENCE):
        wait_until(lambda: self.index.read_text().count("\n") >= count,
                   f"{count} runs of the hook", timeout)
        return self.runs()

    @staticmethod
    def _read(run):
        with open(run, "rb") as body, open(run + ".env", "rb") as environment:
            entries = environment.read().decode(errors="surrogateescape").split("\0")[:-1]
            env = dict(entry.split("=", 1) for entry in entries)
            return Run(env["WEBHOOK_EVENT_ID"], env["WEBHOOK_EVENT_TYPE"],
                       int(env["WEBHOOK_ATTEMPT"]), env["WEBHOOK_ENDPOINT"], body.read(), env)
