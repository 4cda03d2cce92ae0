"""shardctl bot"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.files import read_text
from shardctl.stages.bot import Decision, decide
from shardctl.stages.comment import parse_comment
from shardctl.stages.reply import reply
from shardctl.stages.table import StageTable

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
    parsed = parse_comment(comment)
    table = StageTable(Project(waives_file=waives_file), assume_functions)
    decision = decide(table, parsed)
    if style == "json":
        _print_decision(decision)
    elif style == "markdown":
        output.print_lines([reply(decision)])
    else:
        _print_matrix(table, decision, record)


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


def _print_matrix(table: StageTable, decision: Decision, record: str | None) -> None:
    from shardctl.stages.matrix import matrix_of

    matrix = matrix_of(table, decision, record)
    output.print_json({"include": matrix.jobs}, indent=None)  # one line, for $GITHUB_OUTPUT
    output.note(*matrix.notes)
