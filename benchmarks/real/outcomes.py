"""Each test's outcome in a set of shards, against that in an unsharded run."""

import json
from collections import defaultdict

EXAMPLES = 3


def logged_to(log):
    """pytest's options that write such a log."""
    return ["-p", "outcome_log", f"--outcome-log={log}"]


def read_outcomes(logs):
    """A list for each test, so that one that ran twice shows."""
    outcomes = defaultdict(list)
    for log in logs:
        for test, outcome in json.loads(log.read_text(encoding="utf-8")):
            outcomes[test].append(outcome)
    return {test: sorted(own) for test, own in outcomes.items()}


def comparison(expected, found):
    """In words, with examples on further lines."""
    differing = sorted(test for test in expected | found if expected.get(test) != found.get(test))
    if not differing:
        return "same outcomes"
    lines = [f"{len(differing):,} outcomes DIFFER"]
    for test in differing[:EXAMPLES]:
        lines.append(f"      {test}: {found.get(test, 'not run')}, for {expected.get(test, 'no such test')}")
    return "\n".join(lines)
