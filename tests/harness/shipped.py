"""The shipped hooks, what the receiver gives them, and the manual's examples."""
import csv
import re

from .receiver import ROOT

HOOKS = ROOT / "deploy/hooks"


def submission(fields, form="Contact", meta=None, test=False):
    """What `input = form` hands over."""
    return {"form": form, "fields": fields, "meta": meta or {}, "test": test}


def rows_of(path):
    """What forms-to-csv wrote."""
    csv.field_size_limit(10**6)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def examples_in(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)
