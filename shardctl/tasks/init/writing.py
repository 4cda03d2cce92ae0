"""Reads and writes the files that `init` looks after, which may not exist yet."""

from collections.abc import Iterator
from pathlib import Path

from shardctl.files import read_exact, shown, write_atomic


def text_or_empty(path: Path) -> str:
    if not path.exists():
        return ""
    return read_exact(path)


def line_end_of(text: str) -> str:
    """How a line that is added to this text should end."""
    if "\r\n" in text:
        return "\r\n"
    return "\n"


def write_if_changed(path: Path, text: str) -> Iterator[str]:
    """Yields what it did, if anything."""
    if not path.exists():
        write_atomic(path, text)
        yield f"created {shown(path)}"
    elif read_exact(path) != text:
        write_atomic(path, text)
        yield f"updated {shown(path)}"
