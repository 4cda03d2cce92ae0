"""The file beside the durations: what shared set-ups cost, and which tests need them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.durations.file import MAX_SECONDS, setups_path
from shardctl.errors import ShardctlError
from shardctl.files import read_own, shown

POOL = "pool"
#: A cheaper shared fixture counts as part of the test that sets it up.
MIN_SETUP_SECONDS = 0.01


class Setup(NamedTuple):
    """One instance of a shared fixture."""

    #: The fixture. pytest keeps one instance of it alive at a time.
    fixture: str
    #: It lives until the run leaves this class, file or package. Empty for the whole session.
    node: str
    #: Its parameter, and those of the fixtures that it uses.
    params: str

    @property
    def slot(self) -> tuple[str, str]:
        """Instances of one slot end each other."""
        return self.fixture, self.node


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
        {**setup._asdict(), "seconds": learned.seconds, "tests": sorted(learned.tests)}
        for setup, learned in sorted(file.setups.items())
    ]
    data = {"shardctl_setups": 1, "held": file.held, "replaced": file.replaced, "setups": rows}
    return json.dumps(data, indent=1, sort_keys=True) + "\n"
