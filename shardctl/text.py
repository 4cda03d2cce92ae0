"""Text as people type it, and as terminals, CI logs and Markdown show it. Users' own text stays text."""

import re
from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """The lines of a table whose columns stand two spaces apart."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def printable(text: str) -> str:
    """Without colour codes, control characters, and the lone surrogates that UTF-8 cannot hold."""
    return re.sub(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "", text)


def clipped(text: str, length: int) -> str:
    """At most this many characters, with dots for what is left out."""
    if len(text) <= length:
        return text
    return text[: max(0, length - len("..."))] + "..."[:length]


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
