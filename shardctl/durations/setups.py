"""The file beside the durations: what shared set-ups cost, and which tests need them."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from shardctl.durations.file import MAX_SECONDS, setups_path
from shardctl.errors import ShardctlError
from shardctl.files import read_own, shown
from shardctl.suite.setups import Setup

#: A cheaper shared fixture counts as part of the test that sets it up.
MIN_SETUP_SECONDS = 0.01


class Learned(NamedTuple):
    seconds: float
    tests: Sequence[str]


class SetupsFile(NamedTuple):
    setups: dict[Setup, Learned]
    #: Lone measurements far from a test's duration, which wait for a second one.
    held: dict[str, float]
    #: The times that files of --store-durations replaced, and that other shards' files still repeat.
    replaced: dict[str, float]


def load_setups(durations: Path) -> SetupsFile:
    path = setups_path(durations)
    if not path.exists():
        return SetupsFile({}, {}, {})
    data = read_own(path, "shardctl_setups")
    try:
        setups = {
            Setup(str(row["fixture"]), str(row["node"]), str(row["params"])): Learned(
                row["seconds"], row["tests"]
            )
            for row in data["setups"]
        }
        times = [*(learned.seconds for learned in setups.values()), *data["held"].values()]
        if all(0 <= time < MAX_SECONDS for time in times) and all("".join(s.tests) for s in setups.values()):
            return SetupsFile(setups, data["held"], dict(data["replaced"]))
    except (KeyError, TypeError, AttributeError):
        pass
    raise ShardctlError(
        f"{shown(path)} is damaged. Delete it, and `shardctl durations update` learns it again."
    )


def dump_setups(file: SetupsFile) -> str:
    rows = [
        {**asdict(setup), "seconds": learned.seconds, "tests": sorted(learned.tests)}
        for setup, learned in sorted(file.setups.items())
    ]
    data = {"shardctl_setups": 1, "held": file.held, "replaced": file.replaced, "setups": rows}
    return json.dumps(data, indent=1, sort_keys=True) + "\n"


def predicted_seconds(
    durations: Mapping[str, float], setups: Collection[Learned], tests: Collection[str]
) -> float | None:
    """For a shard that no plan estimates. None if none of its tests is known."""
    known, held = [durations[test] for test in tests if test in durations], set(tests)
    shared = sum(setup.seconds for setup in setups if not held.isdisjoint(setup.tests))
    return sum(known) / len(known) * len(tests) + shared if known else None
