"""Writes the durations file and the set-ups file, each in the layout that it has."""

import json
from collections.abc import Mapping
from pathlib import Path

from shardctl.durations.file import setups_path
from shardctl.durations.layout import rewritten
from shardctl.durations.setups import SetupsFile, setups_as_data
from shardctl.files import BOM, read_exact, write_atomic


def save_durations(path: Path, durations: Mapping[str, float]) -> None:
    """A new or empty file gets the layout that `--store-durations` writes."""
    text = _text_of(path)
    content = "".join(text.removeprefix(BOM).split())
    if content in ("", "{}", "[]"):
        text = json.dumps(durations, sort_keys=True, indent=4) + "\n"
    elif content.startswith("["):
        text = rewritten(text, [[test, seconds] for test, seconds in durations.items()])
    else:
        text = rewritten(text, dict(durations))
    write_atomic(path, text)


def save_setups(durations: Path, file: SetupsFile) -> None:
    """Takes the path of the durations file."""
    path = setups_path(durations)
    data = setups_as_data(file)
    if text := _text_of(path):
        write_atomic(path, rewritten(text, data))
    else:
        write_atomic(path, json.dumps(data, indent=1, sort_keys=True) + "\n")


def _text_of(path: Path) -> str:
    if not path.exists():
        return ""
    return read_exact(path)
