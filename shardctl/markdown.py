"""Keeps users' text as text in terminals, CI logs and Markdown."""

import re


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
