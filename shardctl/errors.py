"""The one error that users see, and the phrases that messages share."""

import heapq
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

#: difflib is too slow for a whole suite, or for very long ids.
_MAX_COMPARED = 50
_MAX_COMPARED_LENGTH = 500

_Item = TypeVar("_Item")


class ShardctlError(Exception):
    """Bad usage or input. The message names the cause and the way out."""


def _shared_ends(one: str, other: str) -> int:
    """How many letters two texts share at their starts and at their ends: a quick measure of likeness."""
    start = os.path.commonprefix([one, other])  # noqa: RUF071 (letters are meant)
    end = os.path.commonprefix([one[::-1], other[::-1]])  # noqa: RUF071
    return len(start) + len(end)


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence to append that suggests the closest choices; empty if none is close."""
    import difflib

    for letter in word:
        if not letter.isprintable():
            return f" It holds the invisible character U+{ord(letter):04X}."
    by_lower = {choice.lower(): choice for choice in choices}
    word = word.lower()
    likely = heapq.nlargest(_MAX_COMPARED, by_lower, key=lambda choice: _shared_ends(word, choice))
    likely = [choice for choice in likely if len(choice) < _MAX_COMPARED_LENGTH]
    close = difflib.get_close_matches(word[:_MAX_COMPARED_LENGTH], likely, n=3, cutoff=0.5)
    if not close:
        return ""
    return f" Nearest: {', '.join(by_lower[choice] for choice in close)}"


def some(names: Collection[str], limit: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(list(names)[:limit])
    if len(names) <= limit:
        return shown
    return f"{shown} and {len(names) - limit} more"


def first_lines(
    items: Sequence[_Item], limit: int, line_of: Callable[[_Item], str] = str, what: str = ""
) -> list[str]:
    """A line for each of the first few items, and one that says how many more of `what` there are."""
    lines = [line_of(item) for item in items[:limit]]
    if len(items) > limit:
        lines.append(f"... and {len(items) - limit} more {what}".rstrip())
    return lines


def count(number: int, noun: str) -> str:
    """Such as "1 test" or "2,000 tests"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"
