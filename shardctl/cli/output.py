"""What commands print. Results go to stdout, everything else to stderr."""

import json
import os
import stat
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from shardctl import masking
from shardctl.text import aligned


def note(*messages: str) -> None:
    for message in messages:
        click.echo(f"shardctl: {masking.in_force.hide_in_output(message)}", err=True)


def all_clear(message: str, style: str) -> None:
    """For a check that has found nothing. A note, since scripts take any line on stdout for a finding."""
    if style == "text":
        note(message)


def _print(text: str) -> None:
    # Not click.echo, which would strip what looks like a colour code from an id.
    sys.stdout.write(text)
    sys.stdout.flush()


def print_lines(lines: Iterable[str]) -> None:
    _print(masking.in_force.hide_in_output("".join(f"{line}\n" for line in lines)))


def _plain(value: Any) -> Any:
    """json would write a named tuple as a list."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value


def print_json(value: Any, indent: int | None = 2) -> None:
    _print(json.dumps(masking.in_force.hide_in_values(_plain(value)), indent=indent) + "\n")


def print_matrix(jobs: Sequence[object]) -> None:
    print_json({"include": jobs}, indent=None)  # one line, for $GITHUB_OUTPUT


def print_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print_lines(aligned([headers, *rows]))


def stdin_is_not_a_terminal() -> bool:
    return not sys.stdin.isatty()


def stdin_is_data() -> bool:
    """A pipe or a file, as against a terminal or /dev/null."""
    try:
        return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, ValueError):  # a stream in memory
        return False


def _escaped(text: str) -> str:
    """For one of GitHub's workflow commands."""
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def annotate(level: str, message: str, file: str, line: int | None = None) -> None:
    """Under GitHub Actions, also show a finding on the pull request."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    path = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")
    place = "file=" + _escaped(path).replace(":", "%3A").replace(",", "%2C")
    if line:
        place += f",line={line}"
    print_lines([f"::{level} {place}::{_escaped(message)}"])


def finish(found_something: object) -> None:
    """Exit 1 if a check found something, and 0 if not."""
    sys.exit(int(bool(found_something)))
