"""How well a durations file fits the tests that are collected."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from shardctl.suite.ids import path_of

_UNSTABLE = (
    r"0x[0-9a-fA-F]{8,}"  # an object's address
    r"|[0-9a-f]{8}-(?:[0-9a-f]{4}-){3}[0-9a-f]{12}"  # a UUID
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d{3}"  # the current time
    r"|/tmp/(?:tmp\w{6}|pytest-of-)"
)


class Health(NamedTuple):
    tests: int
    matched: int
    dead: list[str]
    prefix: str | None
    unstable: list[str]

    @property
    def share(self) -> float:
        return self.matched / self.tests


def likely_prefix(tests: Collection[str], durations: Mapping[str, float]) -> str | None:
    """Says so if many more tests would have a duration with a folder added to the keys, or removed."""
    missing = [test for test in tests if test not in durations]
    if len(missing) * 2 < len(tests):
        return None
    votes: Counter[str] = Counter()
    sides = ((missing, durations, "lack the prefix"), (durations, set(missing), "have the extra prefix"))
    for longer, shorter, verb in sides:
        for test in longer:
            for end, letter in enumerate(path_of(test), 1):
                if letter == "/" and test[end:] in shorter:
                    votes[f"its keys {verb} {test[:end]}"] += 1
    return votes.most_common(1)[0][0] if votes else None


def check_health(
    tests: Collection[str], durations: Mapping[str, float], is_mapped: Callable[[str], bool]
) -> Health:
    """A key that `is_mapped` is an entry as lists spell it, which no collection shows."""
    collected = set(tests)
    missing = [test for test in tests if test not in durations]
    return Health(
        tests=len(tests),
        matched=len(tests) - len(missing),
        dead=sorted(key for key in durations.keys() - collected if not is_mapped(key)),
        prefix=likely_prefix(tests, durations),
        # An id that matches its key came out the same twice, whatever it looks like.
        unstable=list(filter(re.compile(_UNSTABLE).search, missing)),
    )
