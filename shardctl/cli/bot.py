"""shardctl bot"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.files import read_text
from shardctl.stages.bot import Decision
from shardctl.stages.reply import reply
from shardctl.tasks.bot import answer_comment

_MAX_STDIN_BYTES = 2**20


@click.command()
@click.argument("comment")
@click.option("--record", metavar="DIR", help="Have the matrix's commands record their results here.")
@options.table_inputs
@options.formats("json", "matrix", "markdown")
def bot(
    comment: str, record: str | None, assume_functions: bool, waives_file: str | None, style: str
) -> None:
    """Turn a /bot comment into stages. - reads it from stdin.

    \b
    Example:
      shardctl bot '/bot run --stage-list "H100-PyTorch-*"' --format matrix
    """
    if comment == "-":
        comment = read_text("-", _MAX_STDIN_BYTES)
    project = Project(waives_file=waives_file)
    answer = answer_comment(
        comment, project, assume_functions=assume_functions, with_matrix=style == "matrix", record=record
    )
    if answer.matrix:
        output.print_matrix(answer.matrix.jobs)
        output.note(*answer.matrix.notes)
    elif style == "markdown":
        output.print_lines([reply(answer.decision)])
    else:
        _print_decision(answer.decision)


def _print_decision(decision: Decision) -> None:
    output.print_json(
        {
            "command": decision.comment.command,
            "stages": decision.shards,
            "options": decision.comment.given_options,
            "partial": decision.partial,
            "notes": decision.notes,
        }
    )
