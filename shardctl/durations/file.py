"""pytest-split's durations file."""

import json
from collections.abc import Mapping
from pathlib import Path

from shardctl.errors import ShardctlError
from shardctl.files import parse_json, read_text, shown

DEFAULT_DURATIONS = ".test_durations"
MAX_SECONDS = 1e12


def setups_path(durations: Path) -> Path:
    """The file beside the durations that holds what pytest-split has no place for."""
    return durations.with_name(durations.name.removesuffix(".json") + ".setups.json")


def load_durations(path: Path) -> dict[str, float]:
    data = parse_json(read_text(path), shown(path))
    if isinstance(data, list):
        for number, pair in enumerate(data, 1):
            if not (isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str)):
                raise ShardctlError(f"{shown(path)}: item {number} is not [id, seconds]: {pair!r:.200}")
        data = dict(data)
    if not isinstance(data, dict):
        raise ShardctlError(f"{shown(path)}: expected an object of id to seconds, or a list of pairs.")
    for test, seconds in data.items():
        if type(seconds) not in (float, int) or not 0 <= seconds < MAX_SECONDS:
            raise ShardctlError(
                f"{shown(path)}: the duration of {test} is {json.dumps(seconds):.80}. "
                "It must be a finite number of seconds, zero or more."
            )
    return data


def dump_durations(durations: Mapping[str, float]) -> str:
    """The layout that `--store-durations` writes. `indent=4` would take json's slow path."""
    body = json.dumps(durations, sort_keys=True, separators=(",\n    ", ": "))[1:-1]
    return f"{{\n    {body}\n}}\n" if body else "{}\n"
