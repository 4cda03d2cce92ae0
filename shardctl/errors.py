"""The one error that users see, and the phrases that messages share."""

import difflib
import heapq
import os
from collections.abc import Collection, Iterable


class ShardctlError(Exception):
    """Bad usage or input. The message names the cause and the way out."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence to append that suggests the closest choices; empty if none is close."""

    if unseen := [letter for letter in word if not letter.isprintable()]:
        return f" It holds the invisible character U+{ord(unseen[0]):04X}."
    by_lower = {choice.lower(): choice for choice in choices}
    word = word.lower()

    def shared_ends(choice: str) -> int:
        pairs = ([word, choice], [word[::-1], choice[::-1]])
        return sum(len(os.path.commonprefix(pair)) for pair in pairs)  # noqa: RUF071 (letters are meant)

    # difflib is too slow for a whole suite, or for very long ids.
    likely = [choice for choice in heapq.nlargest(50, by_lower, key=shared_ends) if len(choice) < 500]
    close = difflib.get_close_matches(word[:500], likely, n=3, cutoff=0.5)
    return f" Nearest: {', '.join(by_lower[choice] for choice in close)}" if close else ""


def some(names: Collection[str], limit: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(list(names)[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
