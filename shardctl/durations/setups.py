"""The file beside the durations: what shared set-ups cost, and which tests need them."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.durations.file import MAX_SECONDS, setups_path
from shardctl.errors import ShardctlError
from shardctl.files import read_own, shown
from shardctl.suite.setups import Setup

#: A cheaper shared fixture counts as part of the test that sets it up.
MIN_SETUP_SECONDS = 0.01

_FORMAT_KEY = "shardctl_setups"


class LearnedSetup(NamedTuple):
    """What is known of one set-up."""

    #: Its teardown included.
    seconds: float
    #: The ids of the tests that need it.
    tests: Sequence[str]


class SetupsFile(NamedTuple):
    """Besides the set-ups, it holds what one `durations update` must tell the next."""

    setups: dict[Setup, LearnedSetup]
    #: Lone measurements far from a test's duration, which wait for a second one.
    held: dict[str, float]
    #: The times that files of --store-durations replaced, and that other shards' files still repeat.
    replaced: dict[str, float]


def load_setups(durations: Path) -> SetupsFile:
    """Takes the path of the durations file."""
    path = setups_path(durations)
    if not path.exists():
        return SetupsFile(setups={}, held={}, replaced={})
    data = read_own(path, _FORMAT_KEY)
    with suppress(KeyError, TypeError, AttributeError):
        file = _parsed(data)
        if _is_sound(file):
            return file
    raise ShardctlError(
        f"{shown(path)} is damaged. Delete it, and `shardctl durations update` learns it again."
    )


def _parsed(data: Mapping[str, Any]) -> SetupsFile:
    setups = {}
    for row in data["setups"]:
        setup = Setup(str(row["fixture"]), str(row["node"]), str(row["params"]))
        setups[setup] = LearnedSetup(row["seconds"], row["tests"])
    return SetupsFile(setups, held=data["held"], replaced=data["replaced"])


def _is_sound(file: SetupsFile) -> bool:
    """A value of the wrong type raises an error instead."""
    times = [*file.held.values(), *file.replaced.values()]
    for learned in file.setups.values():
        if not learned.tests or not all(isinstance(test, str) for test in learned.tests):
            return False
        times.append(learned.seconds)
    return all(0 <= seconds < MAX_SECONDS for seconds in times)


def dump_setups(file: SetupsFile) -> str:
    rows = [
        {**asdict(setup), "seconds": learned.seconds, "tests": sorted(learned.tests)}
        for setup, learned in sorted(file.setups.items())
    ]
    data = {_FORMAT_KEY: 1, "held": file.held, "replaced": file.replaced, "setups": rows}
    return json.dumps(data, indent=1, sort_keys=True) + "\n"


def predicted_seconds(
    durations: Mapping[str, float], setups: Collection[LearnedSetup], tests: Collection[str]
) -> float | None:
    """How long a shard should take that no plan estimates. None if none of its tests is known."""
    known = [durations[test] for test in tests if test in durations]
    if not known:
        return None
    mean = sum(known) / len(known)
    in_shard = set(tests)
    shared = sum(setup.seconds for setup in setups if not in_shard.isdisjoint(setup.tests))
    return mean * len(tests) + shared
