"""Hides the values of secrets. Everything that shardctl writes or prints is masked here.

A job's log passes through a copy of this file, on a node that may have no shardctl and an older Python.
So it imports only the standard library.
"""

from __future__ import annotations

import base64
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "***"
#: Shorter pieces occur by chance: in ids below the first length, in shardctl's own words below the second.
_SHORTEST_IN_IDS = 4
_SHORTEST_IN_OUTPUT = 8
#: How much of each end pytest keeps when it shortens a value to `abc...xyz`.
_KEPT_ENDS = range(120, 3, -1)


def _fields(data: object) -> Iterator[str]:
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        yield from (field for item in data for field in _fields(item))
    elif len(str(data)) >= _SHORTEST_IN_OUTPUT:
        yield str(data)


def _parts(secret: str) -> Iterator[str]:
    """The value, and those parts of it that could be printed alone. A line such as `{` tells nothing."""
    wholes = [secret, secret.strip()]
    with suppress(ValueError):
        wholes += _fields(json.loads(secret))
    for whole in wholes:
        yield whole
        for line in whole.splitlines():
            if sum(map(str.isalnum, line)) >= _SHORTEST_IN_IDS:
                yield line.strip()


def _spellings(text: str) -> Iterator[str]:
    """As it is, and as Python, JSON, pytest's ids, URLs and base64 write it."""
    data = text.encode(errors="surrogateescape")
    escaped = [
        repr(text)[1:-1],
        repr(data)[2:-1],
        json.dumps(text)[1:-1],
        text.encode("unicode_escape").decode(),
    ]
    yield from (text, *escaped, *(once.replace("\\", "\\\\") for once in escaped))
    yield from (quote(data), quote(data, safe=""), quote_plus(data))
    if len(text) >= _SHORTEST_IN_OUTPUT:
        yield base64.b64encode(data).decode()


class Secrets:
    def __init__(self, names: Sequence[str] = ()) -> None:
        """`names` are environment variables. Each has a mask of its own, so that ids stay distinct."""
        self.names = list(names)
        self._masks: dict[str, str] = {}
        for number, name in enumerate(names, 1):
            for part in filter(str.strip, _parts(os.environ.get(name, ""))):
                for piece in _spellings(part):
                    self._masks.setdefault(piece, MASK if number == 1 else f"{MASK}{number}")
        self._heads = {piece[:size] for piece in self._masks for size in _KEPT_ENDS if size < len(piece)}
        self._tails = {piece[-size:] for piece in self._masks for size in _KEPT_ENDS if size < len(piece)}
        self._patterns: dict[int, re.Pattern[str]] = {}

    def _replace(self, text: str, shortest: int) -> str:
        if not self._masks:
            return text
        if shortest not in self._patterns:
            pieces = sorted((piece for piece in self._masks if len(piece) >= shortest), key=len, reverse=True)
            self._patterns[shortest] = re.compile("|".join(map(re.escape, pieces)) or "(?!)")
        return self._patterns[shortest].sub(lambda found: self._masks[found[0]], text)

    def _without_ends(self, text: str) -> str:
        sides = text.split("...")
        for at in range(len(sides) - 1):
            before, after = sides[at], sides[at + 1]
            if head := next((size for size in _KEPT_ENDS if before[-size:] in self._heads), 0):
                sides[at] = before[:-head] + MASK
            if tail := next((size for size in _KEPT_ENDS if after[:size] in self._tails), 0):
                sides[at + 1] = MASK + after[tail:]
            elif len(after) >= _SHORTEST_IN_IDS and any(after in piece for piece in self._masks):
                sides[at + 1] = MASK  # shortened twice
        return "...".join(sides)

    def hide(self, text: str) -> str:
        """For text that tests made, such as a message or a log."""
        return self._without_ends(self._replace(text, 1)) if self._masks else text

    def hide_in_id(self, test: str) -> str:
        """shardctl knows a test by this form of its id. Paths are left alone, since files must be found."""
        if not self._masks:
            return test
        path, separator, name = test.partition("::")
        return path + separator + self.hide_in_name(name)

    def hide_in_name(self, name: str) -> str:
        function, bracket, parameters = name.partition("[")
        return self.hide_in_output(function) + bracket + self._replace(parameters, _SHORTEST_IN_IDS)

    def hide_in_output(self, text: str) -> str:
        """For text that is mostly shardctl's own."""
        return self._replace(text, _SHORTEST_IN_OUTPUT)

    def hide_in_values(self, data: Any) -> Any:
        """For data that is about to become JSON."""
        if isinstance(data, str):
            return self.hide_in_output(data)
        if self._masks and isinstance(data, dict):
            return {self.hide_in_values(key): self.hide_in_values(value) for key, value in data.items()}
        if self._masks and isinstance(data, (list, tuple)):
            return [self.hide_in_values(value) for value in data]
        return data


#: Those of the project that was opened last, for output that is printed without a project at hand.
in_force = Secrets()


def _filter_log(secrets: Secrets) -> None:
    for line in sys.stdin.buffer:
        text = secrets.hide(line.decode(errors="surrogateescape"))
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _filter_log(Secrets(sys.argv[1:]))
