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
#: Pieces that are shorter than this occur by chance in ids, and in shardctl's own words.
_SHORTEST_IN_IDS = 4
_SHORTEST_IN_OUTPUT = 8
#: How much of each end pytest keeps when it shortens a value to `abc...xyz`.
_KEPT_ENDS = range(120, 3, -1)
_MATCHES_NOTHING = "(?!)"


def _fields(data: object) -> Iterator[str]:
    """The values inside a secret that is JSON, such as a service account's key."""
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _fields(item)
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
    yield text
    yield from escaped
    yield from (once.replace("\\", "\\\\") for once in escaped)  # escaped twice
    yield from (quote(data), quote(data, safe=""), quote_plus(data))
    if len(text) >= _SHORTEST_IN_OUTPUT:
        yield base64.b64encode(data).decode()


def _pieces(secret: str) -> Iterator[str]:
    """Every text that would give this value, or a part of it, away."""
    for part in _parts(secret):
        if part.strip():
            yield from _spellings(part)


def _head_length(text: str, heads: set[str]) -> int:
    """The length of the longest of these beginnings that `text` ends with."""
    return next((size for size in _KEPT_ENDS if text[-size:] in heads), 0)


def _tail_length(text: str, tails: set[str]) -> int:
    """The length of the longest of these endings that `text` starts with."""
    return next((size for size in _KEPT_ENDS if text[:size] in tails), 0)


class Secrets:
    """Finds each value in all its spellings, and also its two ends where pytest has shortened it."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        """`names` are environment variables. Each has a mask of its own, so that ids stay distinct."""
        self.names = list(names)
        #: The mask for each piece.
        self._masks: dict[str, str] = {}
        #: What may be left of a piece before and after a `...`.
        self._heads: set[str] = set()
        self._tails: set[str] = set()
        #: What finds the pieces, by their least length.
        self._patterns: dict[int, re.Pattern[str]] = {}
        for number, name in enumerate(names, 1):
            mask = MASK if number == 1 else f"{MASK}{number}"
            for piece in _pieces(os.environ.get(name, "")):
                self._add(piece, mask)

    def _add(self, piece: str, mask: str) -> None:
        self._masks.setdefault(piece, mask)
        for size in _KEPT_ENDS:
            if size < len(piece):
                self._heads.add(piece[:size])
                self._tails.add(piece[-size:])

    def _replace(self, text: str, shortest: int) -> str:
        if not self._masks:
            return text
        if shortest not in self._patterns:
            pieces = sorted((piece for piece in self._masks if len(piece) >= shortest), key=len, reverse=True)
            self._patterns[shortest] = re.compile("|".join(map(re.escape, pieces)) or _MATCHES_NOTHING)
        return self._patterns[shortest].sub(lambda found: self._masks[found[0]], text)

    def _without_ends(self, text: str) -> str:
        """Hides what is left of a value on either side of each `...`."""
        sides = text.split("...")
        for at in range(len(sides) - 1):
            before, after = sides[at], sides[at + 1]
            if head := _head_length(before, self._heads):
                sides[at] = before[:-head] + MASK
            if tail := _tail_length(after, self._tails):
                sides[at + 1] = MASK + after[tail:]
            elif len(after) >= _SHORTEST_IN_IDS and any(after in piece for piece in self._masks):
                sides[at + 1] = MASK  # shortened twice
        return "...".join(sides)

    def hide(self, text: str) -> str:
        """For text that tests made, such as a message or a log."""
        if not self._masks:
            return text
        return self._without_ends(self._replace(text, 1))

    def hide_in_id(self, test: str) -> str:
        """shardctl knows a test by this form of its id. Paths are left alone, since files must be found."""
        if not self._masks:
            return test
        path, separator, name = test.partition("::")
        return path + separator + self.hide_in_name(name)

    def hide_in_name(self, name: str) -> str:
        """For the part of an id after its path."""
        function, bracket, parameters = name.partition("[")
        return self.hide_in_output(function) + bracket + self._replace(parameters, _SHORTEST_IN_IDS)

    def hide_in_output(self, text: str) -> str:
        """For text that is mostly shardctl's own."""
        return self._replace(text, _SHORTEST_IN_OUTPUT)

    def hide_in_values(self, data: Any) -> Any:
        """For data that is about to become JSON."""
        if not self._masks:
            return data
        if isinstance(data, str):
            return self.hide_in_output(data)
        if isinstance(data, dict):
            return {self.hide_in_values(key): self.hide_in_values(value) for key, value in data.items()}
        if isinstance(data, (list, tuple)):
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
