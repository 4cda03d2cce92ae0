"""Text as people type it, and as terminals, CI logs and Markdown show it. Users' own text stays text."""

import re
from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """The lines of a table whose columns stand two spaces apart."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def printable(text: str) -> str:
    """Without colour codes and control characters."""
    return re.sub(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f]", "", text)


def code(text: str, block: bool = False) -> str:
    """Markdown that shows `text` as it is: no links, mentions or markup."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    if block:
        fence = "`" * max(3, longest_run + 1)
        return f"{fence}text\n{printable(text)}\n{fence}"
    fence = "`" * (longest_run + 1)
    line = " ".join(printable(text).splitlines())
    if longest_run:  # a backtick at either end would join the fence
        line = f" {line} "
    return f"{fence}{line}{fence}"


def comma_separated(*values: str) -> list[str]:
    """The names in lists that people have typed, parted by commas or spaces."""
    return [name for value in values for name in value.replace(",", " ").split()]
