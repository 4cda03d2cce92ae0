"""shardctl bot"""

import click

from shardctl.cli import options, output
from shardctl.cli.places import _table
from shardctl.files import read_text
from shardctl.stages import bot as bots
from shardctl.stages.comment import parse_comment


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

    parsed = parse_comment(read_text("-", 2**20) if comment == "-" else comment)
    table = _table(assume_functions, waives_file)
    answer = bots.answer(table, parsed)
    if style == "json":
        output.print_json(answer)
    elif style == "markdown":
        output.print_lines([bots.reply(answer)])
    else:
        output.print_json(bots.matrix(table, answer, record), indent=None)  # one line, for $GITHUB_OUTPUT
        partial = ["this run is partial."] if answer.partial and answer.stages else []
        output.note(*dict.fromkeys(answer.notes), *partial)
