"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """Several options as one decorator."""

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
splits = click.option("--splits", type=int, metavar="N", help="The number of shards.")
splitting_algorithm = click.option(
    "--splitting-algorithm",
    metavar="NAME",
    help="least_duration (default), duration_based_chunks or setup_aware.",
)
platforms = click.option(
    "--platform", "platforms", metavar="TAG", multiple=True, help="A platform tag, for waivers."
)
#: What decides a split. The names are the fields of `api.Request`.
split_inputs = stacked(
    splits,
    splitting_algorithm,
    durations_path,
    test_list,
    assume_functions,
    platforms,
    waives_file,
    pytest_args,
)
#: Those of them that a pipeline can take.
pipeline_inputs = stacked(splits, splitting_algorithm, durations_path, test_list, platforms, pytest_args)

collect = click.option("--collect", is_flag=True, help="Ask pytest which tests exist. This imports them.")
what_was_asked = stacked(
    results,
    click.option("--plan", "plans", metavar="FILE", multiple=True, help="The plan that the shards ran."),
    click.option("--stage-list", metavar="LIST", help="Just these stages and shards, named as for /bot run."),
)
run_name = click.option("--run", "name", metavar="RUN", help="A run's name or folder. Default: the latest.")
shard_inputs = stacked(
    click.option("--group", type=int, metavar="G", help="The shard, from 1."),
    click.option(
        "--split-group", type=int, metavar="K", help="The launcher's group. It must equal the group."
    ),
    click.option("--stage", metavar="NAME-K", help="Take everything from this stage of shardctl.yaml."),
    plan_file,
    click.option(
        "--pytest-command", metavar="CMD", help="Take the inputs from this command, without running it."
    ),
    click.option(
        "--script-prefix", metavar="FILE", help="The same, from a script that exports pytestCommand."
    ),
    click.option(
        "--durations-dir",
        metavar="DIR",
        help="Where to find a command's durations file that is not on this host. Default: durations/.",
    ),
)
table_inputs = stacked(assume_functions, waives_file)
edit_inputs = stacked(
    click.argument("bug"),
    click.argument("tests", nargs=-1, metavar="[TESTID]..."),
    click.option("--platform", metavar="TAG", help="Only on this platform."),
    click.option(
        "--junit", metavar="FILE", multiple=True, help="Also the tests that failed in this JUnit file."
    ),
    waives_file,
    dry_run,
    formats("text", "json"),
)
