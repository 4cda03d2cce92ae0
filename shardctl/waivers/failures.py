"""What failed in some results, for a user who wants to waive it."""

import shlex
from collections.abc import Collection, Sequence

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, first_lines, some
from shardctl.results.load import ResultFiles, load
from shardctl.results.result import FAILURES
from shardctl.suite.ids import containers
from shardctl.waivers.collection_errors import CollectionError, collection_errors
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers

_MAX_ERRORS_SHOWN = 10


def failed_tests(
    project: Project, junit_files: Sequence[str], named: Collection[str], platform: str | None
) -> list[str]:
    """Their names in waives.txt. A failure whose test cannot be told is an error, not passed over.

    So is a file that failed to collect, unless it is skipped already, or the user has `named` it as well.
    """
    files = ResultFiles(junit_files, are_junit=True)
    ledger = load(project, files)
    for session in ledger.sessions:
        unmatched = [str(case) for case in session.unmatched if case.outcome in FAILURES]
        if unmatched:
            raise ShardctlError(
                f"{session.file}: no test file here fits {some(unmatched)}. Give their ids instead."
            )
    errors = collection_errors(project, [*files.junit, *files.beside_records])
    if unanswered := _unanswered(project, errors, named, platform):
        raise _not_collected(unanswered)
    tests = [session.name_of(result.id, project.base) for session, result in ledger.standing_failures]
    not_collected = {error.name for error in errors}  # a class among them looks like a test that failed
    return [test for test in tests if test not in not_collected]


def _unanswered(
    project: Project, errors: Sequence[CollectionError], named: Collection[str], platform: str | None
) -> list[CollectionError]:
    if not errors:
        return []
    waivers = Waivers(project, WaivesFile.of(project, must_exist=False).waivers)
    platforms = [platform] if platform else []

    def is_answered(test_file: str) -> bool:
        waiver = waivers.find(test_file, platforms)
        if waiver and waiver.skips:
            return True
        return any(name in named for name in containers(test_file))

    return [error for error in errors if not (error.test_file and is_answered(error.test_file))]


def _error_line(error: CollectionError) -> str:
    return f"{error.junit_file}: pytest could not collect {error.name}: {error.cause}"


def _not_collected(errors: Sequence[CollectionError]) -> ShardctlError:
    lines = first_lines(errors, _MAX_ERRORS_SHOWN, _error_line)
    test_files = dict.fromkeys(error.test_file for error in errors if error.test_file)
    if test_files:
        lines.append(
            "A SKIP waiver skips a file even if it cannot be imported. "
            f"To include such files, add them to this command: {shlex.join(test_files)}"
        )
    if not all(error.test_file for error in errors):
        lines.append("For what is not a test file of this checkout, mend the error, or give ids instead.")
    return ShardctlError("\n".join(lines))
