"""A hook that collects alerts."""
import json

from .hooks import Recorder
from .processes import wait_until
from .receiver import section


class Inbox(Recorder):
    def __init__(self, folder):
        super().__init__(folder, "notify")

    def section(self, **settings):
        return section("alerts", {"hook": self} | settings)

    def alerts(self, **members):
        every = [json.loads(run.body) for run in self.runs()]
        return [alert for alert in every if members.items() <= alert.items()]

    def told(self):
        return [(alert["problem"], alert["endpoint"], alert["state"]) for alert in self.alerts()]

    def wait_until_told(self, problem, state, **members):
        return wait_until(lambda: self.alerts(problem=problem, state=state, **members),
                          f"the alert that {problem} is {state}")[0]


def problems(receiver):
    """The text of each open problem by its kind and endpoint, from a list that is made now."""
    result = receiver.run("status", "--check", "--json", status=None)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == (1 if found or result.stderr else 0), result.stderr
    return {(problem["problem"], problem["endpoint"]): problem["text"] for problem in found}
