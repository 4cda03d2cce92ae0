"""Answers a `/bot` comment."""

from typing import TYPE_CHECKING, NamedTuple

from shardctl.config.project import Project
from shardctl.stages.bot import Decision, decide
from shardctl.stages.comment import parse_comment
from shardctl.stages.table import StageTable

if TYPE_CHECKING:
    from shardctl.stages.matrix import Matrix


class BotAnswer(NamedTuple):
    decision: Decision
    #: Each shard's job, if those were asked for.
    matrix: "Matrix | None"


def answer_comment(
    text: str, project: Project, *, assume_functions: bool, with_matrix: bool, record: str | None
) -> BotAnswer:
    """`record` is the folder that the matrix's jobs record their results into."""
    comment = parse_comment(text)
    table = StageTable(project, assume_functions)
    decision = decide(table, comment)
    if not with_matrix:
        return BotAnswer(decision, matrix=None)
    from shardctl.stages.matrix import matrix_of  # all that builds commands

    return BotAnswer(decision, matrix_of(table, decision, record))
