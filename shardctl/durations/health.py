"""How well a durations file fits the tests that are collected."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from shardctl.durations.file import with_plain_ids
from shardctl.results.possible_times import only_possible
from shardctl.suite.ids import path_of, without_group

#: The parts of an id that are likely to differ in the next collection.
_UNSTABLE = (
    r"0x[0-9a-fA-F]{8,}"  # an object's address
    r"|[0-9a-f]{8}-(?:[0-9a-f]{4}-){3}[0-9a-f]{12}"  # a UUID
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d{3}"  # the current time
    r"|/tmp/(?:tmp\w{6}|pytest-of-)"  # a temporary path
)


class Health(NamedTuple):
    """The fields are keys in the JSON of `durations check`."""

    tests: int
    #: How many of the tests have a duration.
    matched: int
    #: The keys that match no test.
    dead: list[str]
    #: What `likely_prefix` says.
    prefix: str | None
    #: The tests without a duration whose ids look as if they change from run to run.
    unstable: list[str]
    #: The keys whose time no test can have taken.
    impossible: list[str]

    @property
    def share(self) -> float:
        return self.matched / self.tests


def _extra_folders(ids: Iterable[str], others: Container[str]) -> Iterator[str]:
    """Each leading path, such as `app/`, without which one of the ids is among the others."""
    for test in ids:
        prefix = ""
        for folder in path_of(test).split("/")[:-1]:
            prefix += f"{folder}/"
            if test.removeprefix(prefix) in others:
                yield prefix


def likely_prefix(tests: Collection[str], durations: Mapping[str, float]) -> str | None:
    """If half of the tests lack a duration: in words, the folder to add to the keys or to remove, if any."""
    missing = [test for test in tests if test not in durations]
    if len(missing) * 2 < len(tests):
        return None
    votes: Counter[str] = Counter()
    for prefix in _extra_folders(missing, durations):
        votes[f"its keys lack the prefix {prefix}"] += 1
    for prefix in _extra_folders(durations, set(missing)):
        votes[f"its keys have the extra prefix {prefix}"] += 1
    return max(votes, key=votes.__getitem__, default=None)


def check_health(
    tests: Collection[str], durations: Mapping[str, float], is_mapped: Callable[[str], bool]
) -> Health:
    """A key that `is_mapped` is an entry as lists spell it. No collection shows it, yet it is not dead."""
    collected = set(tests)
    unmatched_keys = {key for key in durations.keys() - collected if without_group(key) not in collected}
    timed = with_plain_ids(durations)
    missing = [test for test in tests if test not in timed]
    unstable = re.compile(_UNSTABLE)
    return Health(
        tests=len(tests),
        matched=len(tests) - len(missing),
        dead=sorted(key for key in unmatched_keys if not is_mapped(key)),
        prefix=likely_prefix(tests, timed),
        # An id that matches its key came out the same twice, whatever it looks like.
        unstable=[test for test in missing if unstable.search(test)],
        impossible=sorted(durations.keys() - only_possible(durations).keys()),
    )
