"""The tests that failed in some results, for a user who wants to waive them."""

from collections.abc import Sequence

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, some
from shardctl.results.load import ResultFiles, load
from shardctl.results.result import FAILURES


def failed_tests(project: Project, junit_files: Sequence[str]) -> list[str]:
    """Their names in waives.txt. A failure whose test cannot be told is an error, not passed over."""
    ledger = load(project, ResultFiles(junit_files, are_junit=True))
    for session in ledger.sessions:
        unmatched = [str(case) for case in session.unmatched if case.outcome in FAILURES]
        if unmatched:
            raise ShardctlError(
                f"{session.file}: no test file here fits {some(unmatched)}. Give their ids instead."
            )
    return [session.name_of(result.id, project.base) for session, result in ledger.standing_failures]
