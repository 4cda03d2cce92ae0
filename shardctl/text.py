"""Lays out text for terminals, CI logs and Markdown, so that users' own text stays text."""

import re
from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    # Importing a table library would add a tenth to the time of `which`.
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def printable(text: str) -> str:
    """Without colour codes and control characters."""
    return re.sub(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f]", "", text)


def code(text: str, block: bool = False) -> str:
    """Markdown that shows `text` as it is: no links, mentions or markup."""
    fence = "`" * max(3 if block else 1, 1 + max(map(len, re.findall("`+", text)), default=0))
    if block:
        return f"{fence}text\n{printable(text)}\n{fence}"
    pad = " " * ("`" in text)
    return f"{fence}{pad}{' '.join(printable(text).splitlines())}{pad}{fence}"
