"""Options and output that commands share. Results go to stdout, everything else to stderr."""

import json
import os
import stat
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click

from shardctl import masking

Function = TypeVar("Function", bound=Callable[..., Any])


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def formats(*choices: str) -> Callable[[Function], Function]:
    """`--format`, whose first choice is the default."""
    return click.option(
        "--format", "style", type=click.Choice(choices), default=choices[0], show_default=True
    )


waives_file = click.option(
    "--waives-file", metavar="FILE", help="Default: waivers/waives.txt under the root."
)
dry_run = click.option("--dry-run", "-n", is_flag=True, help="Show what would happen, and change nothing.")
assume_functions = click.option(
    "--assume-functions", is_flag=True, help="Never ask pytest about a list: its entries are plain functions."
)
durations_path = click.option("--durations-path", metavar="FILE", help="Default: .test_durations.")
test_list = click.option("--test-list", metavar="FILE", help="Take the tests from this list (- for stdin).")
pytest_args = click.argument("pytest_args", nargs=-1, metavar="[-- PYTEST_ARGS]")
results = click.argument("results", nargs=-1, required=True, metavar="RESULTS...")
plan_file = click.option("--plan", metavar="FILE", help="A plan from `shardctl plan -o`.")

#: What decides a split. The names are the fields of `api.Request`.
split_inputs = stacked(
    click.option("--splits", type=int, metavar="N", help="The number of shards."),
    click.option(
        "--splitting-algorithm",
        metavar="NAME",
        help="least_duration (default), duration_based_chunks or setup_aware.",
    ),
    durations_path,
    test_list,
    assume_functions,
    click.option(
        "--platform", "platforms", metavar="TAG", multiple=True, help="A platform tag, for waivers."
    ),
    waives_file,
    pytest_args,
)


def note(*messages: str) -> None:
    for message in messages:
        click.echo(f"shardctl: {masking.in_force.hide_in_output(message)}", err=True)


def _print(text: str) -> None:
    # Not click.echo, which would strip what looks like a colour code from an id.
    sys.stdout.write(text)
    sys.stdout.flush()


def print_lines(lines: Iterable[str]) -> None:
    _print(masking.in_force.hide_in_output("".join(f"{line}\n" for line in lines)))


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def print_json(value: Any, indent: int | None = 2) -> None:
    _print(json.dumps(masking.in_force.hide_in_values(_plain(value)), indent=indent) + "\n")


def print_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from shardctl.text import aligned

    print_lines(aligned([headers, *rows]))


def stdin_is_piped() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def stdin_is_data() -> bool:
    """A pipe or a file, as against a terminal or /dev/null."""
    try:
        return sys.stdin is not None and not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, ValueError):  # closed, or a stream in memory
        return False


def annotate(level: str, message: str, file: str, line: int | None = None) -> None:
    """Under GitHub Actions, also show a finding on the pull request."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        path = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")
        texts = [
            text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A") for text in (path, message)
        ]
        place = texts[0].replace(":", "%3A").replace(",", "%2C") + (f",line={line}" if line else "")
        print_lines([f"::{level} file={place}::{texts[1]}"])


def finish(found_something: object) -> None:
    sys.exit(1 if found_something else 0)
