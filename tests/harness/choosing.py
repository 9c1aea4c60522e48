"""For tests in which one delivery reaches several endpoints."""


def destination(source, **settings):
    """The settings of an endpoint that takes from source."""
    return {"from": source, "sender": None, "secret": None} | settings


def held(receiver):
    return {(event["endpoint"], event["id"], event["state"]) for event in receiver.events("-n", "10000")}


def takers(receiver):
    """For each id, the endpoints that have queued it."""
    found = {}
    for endpoint, id, state in held(receiver):
        if state != "ignored":
            found.setdefault(id, set()).add(endpoint)
    return found
