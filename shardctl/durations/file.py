"""pytest-split's durations file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shardctl.config.settings import SETUPS_SUFFIX
from shardctl.errors import ShardctlError
from shardctl.files import parse_json, read_text, shown
from shardctl.suite.ids import without_group

#: A time of this or more is taken for damage.
MAX_SECONDS = 1e12
#: So is a moment this many seconds after 1970, or later.
MAX_TIMESTAMP = 1e12


def setups_path(durations: Path) -> Path:
    """The file beside the durations that holds what pytest-split has no place for."""
    return durations.with_name(durations.name.removesuffix(".json") + SETUPS_SUFFIX)


def load_durations(path: Path) -> dict[str, float]:
    durations = read_numbers(path)
    for test, seconds in durations.items():
        if not 0 <= seconds < MAX_SECONDS:
            raise _not_a_duration(path, test, seconds)
    return durations


def read_numbers(path: Path) -> dict[str, float]:
    """The file's content, even if a number is negative or not finite."""
    durations = parse_json(read_text(path), shown(path))
    if isinstance(durations, list):  # the format of early versions of pytest-split
        durations = _from_pairs(durations, path)
    if not isinstance(durations, dict):
        raise ShardctlError(f"{shown(path)}: expected an object of id to seconds, or a list of pairs.")
    for test, seconds in durations.items():
        if type(seconds) not in (float, int):  # not isinstance, by which true and false are integers
            raise _not_a_duration(path, test, seconds)
    return durations


def _not_a_duration(path: Path, test: str, value: object) -> ShardctlError:
    return ShardctlError(
        f"{shown(path)}: the duration of {test} is {json.dumps(value):.80}. "
        "It must be a finite number of seconds, zero or more."
    )


def load_durations_if_any(path: Path) -> dict[str, float]:
    if not path.exists():
        return {}
    return load_durations(path)


def with_plain_ids(durations: Mapping[str, float]) -> dict[str, float]:
    """For looking up collected tests: one whose only key ends in xdist's `@group` has that key's time."""
    grouped = {without_group(key): seconds for key, seconds in durations.items() if "@" in key}
    return grouped | dict(durations)


def _from_pairs(pairs: list[Any], path: Path) -> dict[str, Any]:
    for number, pair in enumerate(pairs, 1):
        if not (isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str)):
            raise ShardctlError(f"{shown(path)}: item {number} is not [id, seconds]: {pair!r:.200}")
    return dict(pairs)
