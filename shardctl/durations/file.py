"""pytest-split's durations file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shardctl.config.settings import SETUPS_SUFFIX
from shardctl.errors import ShardctlError
from shardctl.files import parse_json, read_text, shown

#: A time of this or more is taken for damage.
MAX_SECONDS = 1e12


def setups_path(durations: Path) -> Path:
    """The file beside the durations that holds what pytest-split has no place for."""
    return durations.with_name(durations.name.removesuffix(".json") + SETUPS_SUFFIX)


def load_durations(path: Path) -> dict[str, float]:
    durations = parse_json(read_text(path), shown(path))
    if isinstance(durations, list):  # the format of early versions of pytest-split
        durations = _from_pairs(durations, path)
    if not isinstance(durations, dict):
        raise ShardctlError(f"{shown(path)}: expected an object of id to seconds, or a list of pairs.")
    for test, seconds in durations.items():
        # Not isinstance, by which true and false are integers.
        if type(seconds) not in (float, int) or not 0 <= seconds < MAX_SECONDS:
            raise ShardctlError(
                f"{shown(path)}: the duration of {test} is {json.dumps(seconds):.80}. "
                "It must be a finite number of seconds, zero or more."
            )
    return durations


def load_durations_if_any(path: Path) -> dict[str, float]:
    if not path.exists():
        return {}
    return load_durations(path)


def _from_pairs(pairs: list[Any], path: Path) -> dict[str, Any]:
    for number, pair in enumerate(pairs, 1):
        if not (isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str)):
            raise ShardctlError(f"{shown(path)}: item {number} is not [id, seconds]: {pair!r:.200}")
    return dict(pairs)


def dump_durations(durations: Mapping[str, float]) -> str:
    """In the layout that `--store-durations` writes."""
    return json.dumps(durations, sort_keys=True, indent=4) + "\n"
