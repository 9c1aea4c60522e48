"""Compares what was acknowledged with what ran. All times are in seconds since 1970."""
from bisect import bisect_right
from collections import Counter, namedtuple

# An event is known by its endpoint and its body's digest, and a life is one process of one receiver.
Run = namedtuple("Run", "life endpoint digest start end")
# No copy of a delivery left before `sent`. It has no `acknowledged` if it never got a 200.
Sent = namedtuple("Sent", "sent acknowledged key")
# A fault of one endpoint names it. One that fills a receiver's disk gives the receiver's port, and
# the time at which the disk had room again.
Fault = namedtuple("Fault", "name start end endpoint full_port freed", defaults=(None, None, None))
Refusal = namedtuple("Refusal", "port sent answered")

FAILURES = ("lost", "forged accepted", "forged run", "altered", "unexplained reruns",
            "out of order", "overlaps", "late", "refused", "damage notes")


def read_runs(lines):
    """A line that a kill has cut short is no run: its hook never got to report success."""
    whole = (fields for fields in map(str.split, lines) if len(fields) == 5 and len(fields[4]) == 32)
    return sorted((Run(life, endpoint, digest, float(start), float(end))
                   for life, endpoint, start, end, digest in whole), key=lambda run: run.start)


def check_runs(events, forged, runs, killed_lives, concurrency):
    """A kill explains one more run of what that life had in progress, which is at most the
    endpoint's concurrency. Nothing else does: not a stop, a full disk or a crash of Redis."""
    last_life, hidden = {}, Counter()
    for run in runs:
        event = run.endpoint, run.digest
        if event in forged:
            yield "forged run", run
        elif event not in events:
            yield "altered", run
        elif event in last_life:
            life = last_life[event]
            hidden[life, run.endpoint] += 1
            explained = (life in killed_lives and life != run.life
                         and hidden[life, run.endpoint] <= concurrency[run.endpoint])
            yield "reruns after a kill" if explained else "unexplained reruns", run
        last_life[event] = run.life
    for event, sent in events.items():
        if sent.acknowledged and event not in last_life:
            yield "lost", (event, sent)


def check_keys(events, runs):
    """An event that had its 200 before another with its key was sent never runs after that one."""
    latest_sent, busy_until = Counter(), Counter()
    for run in runs:
        sent = events.get((run.endpoint, run.digest))
        if not sent or sent.key is None:
            continue
        if sent.acknowledged and sent.acknowledged < latest_sent[sent.key]:
            yield "out of order", (run, sent)
        if run.start < busy_until[sent.key]:
            yield "overlaps", (run, sent)
        latest_sent[sent.key] = max(latest_sent[sent.key], sent.sent)
        busy_until[sent.key] = max(busy_until[sent.key], run.end)


def waits(events, runs, faults, healthy):
    """Yields how long each healthy event waited for its first run, from its 200 or from the end of
    the last fault that could hold it up, whichever came later. Faults come one at a time."""
    for endpoint in healthy:
        own = [fault for fault in faults if fault.endpoint in (None, endpoint)]
        starts, seen = [fault.start for fault in own], set()
        for run in runs:
            sent = run.endpoint == endpoint and events.get((endpoint, run.digest))
            if sent and sent.acknowledged and run.digest not in seen:
                seen.add(run.digest)
                before = bisect_right(starts, run.start)
                fault = own[before - 1] if before else None
                yield run.start - max(sent.acknowledged, fault.end if fault else 0), run, fault


def check_refusals(refusals, faults):
    """Only a disk that was full while the request was under way excuses a healthy endpoint's 503."""
    full = [fault for fault in faults if fault.full_port]
    for refusal in refusals:
        excused = any(fault.full_port == refusal.port and fault.start <= refusal.answered
                      and refusal.sent <= fault.freed for fault in full)
        yield "refused on a full disk" if excused else "refused", refusal


def check(*, events, forged, runs, faults, refusals, damage_notes, killed_lives, concurrency, healthy,
          patience):
    """Returns the cases of each kind that it found, and the longest wait."""
    found, longest = {}, 0
    for kind, case in (*check_runs(events, forged, runs, killed_lives, concurrency),
                       *check_keys(events, runs), *check_refusals(refusals, faults),
                       *(("damage notes", note) for note in damage_notes)):
        found.setdefault(kind, []).append(case)
    for wait in waits(events, runs, faults, healthy):
        longest = max(longest, wait[0])
        if wait[0] > patience:
            found.setdefault("late", []).append(wait)
    return found, longest
