"""select, collect and command."""

from pathlib import Path
from typing import Any

import click

from shardctl import api
from shardctl.cli import common
from shardctl.errors import ShardctlError, count

shard_inputs = common.stacked(
    click.option("--group", type=int, metavar="G", help="The shard, from 1."),
    click.option(
        "--split-group", type=int, metavar="K", help="The launcher's group. It must equal the group."
    ),
    click.option("--stage", metavar="NAME-K", help="Take everything from this stage of shardctl.yaml."),
    common.plan_file,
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


@click.command()
@common.split_inputs
@shard_inputs
@click.option("--expect-one", is_flag=True, help="Fail unless the shard holds exactly one test.")
@common.formats("ids", "lines", "json")
def select(expect_one: bool, style: str, **inputs: Any) -> None:
    """Print the tests that pytest-split will run in one shard.

    \b
    Examples:
      shardctl select --splits 4 --group 2 -- tests/unit -m "not slow"
      shardctl select --script-prefix launch.sh --test-list l0.txt --split-group 2 --expect-one
    """
    shard = api.select(api.Request(**inputs), expect_one)
    common.note(*shard.notes)
    if style == "json":
        common.print_json(shard)
        return
    for test in shard.tests:
        if test.waiver:
            common.note(
                f"waived: {test.id} {test.waiver['marker']} ({test.waiver['bug'] or test.waiver['reason']})"
            )
    if style == "ids":
        common.print_lines(test.id for test in shard.tests)
    else:
        common.print_lines(dict.fromkeys(test.line or test.id for test in shard.tests))


@click.command()
@click.option("-o", "--output", metavar="FILE", help="Write the list here instead of to stdout.")
@common.pytest_args
def collect(output: str | None, pytest_args: tuple[str, ...]) -> None:
    """Write a test list that answers `select --test-list` without pytest.

    \b
    Example:
      shardctl collect -o tests.txt -- tests/unit
    """
    from shardctl.files import write_atomic
    from shardctl.sharding import collection
    from shardctl.sharding.testlist import dump_collected

    spec = api.to_spec(api.Request(pytest_args=pytest_args))
    spec.project.refuse_secrets("the list", pytest_args)
    suite = collection.collect(spec)
    if not suite.tests:
        raise ShardctlError("pytest collected no test at all. Check -k, -m and the paths.")
    text = dump_collected(suite, pytest_args)
    if output in (None, "-"):
        common.print_lines([text.removesuffix("\n")])
    else:
        write_atomic(Path(str(output)), text)
        common.note(f"wrote {count(len(suite.tests), 'test')} to {output}")


@click.command()
@common.split_inputs
@shard_inputs
@click.option("--record", metavar="DIR", help="Have the shard record its results into this folder.")
@click.option("--output-dir", metavar="DIR", help="What {output_dir} in shardctl.yaml stands for.")
@click.option(
    "--no-guard", is_flag=True, help="Leave out shardctl's plugin, for images with only pytest-split."
)
@common.formats("export", "shell", "json")
def command(record: str | None, output_dir: str | None, no_guard: bool, style: str, **inputs: Any) -> None:
    """Print a shard's pytestCommand or, without --group, every shard's.

    \b
    Example:
      shardctl command --splits 4 --record results --format shell
    """
    from shardctl.sharding.command import Commands

    split = api.to_split(api.to_spec(api.Request(**inputs)))
    commands = Commands(split, not no_guard, record).requested(output_dir)
    common.note(*dict.fromkeys(note for one in commands for note in one.notes))
    if style != "json":
        common.print_lines(getattr(one, style) for one in commands)
        return
    keys = ("name", "group", "tests", "env", "argv", "shell")
    described = [{key: getattr(one, key) for key in keys} for one in commands]
    common.print_json(described[0] if split.spec.group else described)
