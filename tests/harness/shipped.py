"""The shipped hooks, and what the receiver gives them."""
from .receiver import ROOT

HOOKS = ROOT / "deploy/hooks"


def submission(fields, form="Contact", meta=None, test=False):
    """What `input = form` hands over."""
    return {"form": form, "fields": fields, "meta": meta or {}, "test": test}
