"""shardctl command"""

from typing import Any

import click

from shardctl.cli import options, output
from shardctl.commands.command import Command
from shardctl.sharding.request import Request
from shardctl.tasks.command import Emitted, emit


@click.command()
@options.split_inputs
@options.shard_inputs
@click.option("--record", metavar="DIR", help="Have the shard record its results into this folder.")
@click.option(
    "--combine", is_flag=True, help="Leave --cov-report to `coverage`, and --cov-fail-under to `verify`."
)
@click.option("--output-dir", metavar="DIR", help="What {output_dir} in shardctl.yaml stands for.")
@click.option(
    "--no-guard", is_flag=True, help="Leave out shardctl's plugin, for images with only pytest-split."
)
@options.formats("export", "shell", "json", "matrix")
def command(
    record: str | None, combine: bool, output_dir: str | None, no_guard: bool, style: str, **inputs: Any
) -> None:
    """Print a shard's pytestCommand or, without --group, every shard's.

    \b
    Example:
      shardctl command --splits 4 --record results --format shell
    """
    emitted = emit(
        Request(**inputs), guard=not no_guard, record=record, output_dir=output_dir, combine=combine
    )
    commands = emitted.commands
    output.note(*dict.fromkeys(note for one in commands for note in one.notes))
    if style == "export":
        output.print_lines(one.export for one in commands)
    elif style == "shell":
        output.print_lines(one.shell for one in commands)
    elif style == "matrix":
        _print_matrix(emitted)
    elif emitted.is_one_shard:
        output.print_json(_described(commands[0]))
    else:
        output.print_json([_described(one) for one in commands])


def _print_matrix(emitted: Emitted) -> None:
    from shardctl.stages.matrix import job_of, refuse_too_many  # the stage table and the bot

    refuse_too_many(len(emitted.commands))
    jobs = [job_of(command, emitted.destination) for command in emitted.commands]
    output.print_matrix(jobs)


def _described(command: Command) -> dict[str, object]:
    return {
        "name": command.name,
        "group": command.group,
        "tests": command.tests,
        "env": command.env,
        "argv": command.argv,
        "shell": command.shell,
    }
