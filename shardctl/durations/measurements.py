"""Gathers what `durations update` was given: results, and the shards' files of --store-durations."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.durations.file import load_durations_if_any, read_numbers
from shardctl.errors import ShardctlError, some
from shardctl.results.ledger import Ledger
from shardctl.results.load import ResultFiles, load
from shardctl.results.possible_times import is_possible, only_possible
from shardctl.results.record import RECORD_SUFFIX
from shardctl.results.session import Session

_RESULT_SUFFIXES = (".xml", RECORD_SUFFIX)


class Measurements(NamedTuple):
    ledger: Ledger
    #: The content of each file of --store-durations, less its impossible times.
    stored: list[dict[str, float]]
    #: The tests for which some file gives an impossible time.
    untimed: Collection[str] = ()

    @property
    def timed_sessions(self) -> list[Session]:
        """The ledger's sessions, less their impossible times."""
        sessions = []
        for session in self.ledger.sessions:
            untimed = _untimed_tests(session)
            lanes = [[result for result in lane if result.id not in untimed] for lane in session.lanes]
            costs = [cost for cost in session.costs if is_possible(cost.seconds)]
            sessions.append(replace(session, lanes=lanes, costs=costs))
        return sessions


def _untimed_tests(session: Session) -> set[str]:
    untimed = set(session.untimed)
    for result in session.results:
        if not (is_possible(result.seconds) and is_possible(result.shared)):
            untimed.add(result.id)
    return untimed


def without_secrets(project: Project, durations: Mapping[str, float]) -> dict[str, float]:
    return {project.secrets.hide_in_id(test): seconds for test, seconds in durations.items()}


def read_measurements(
    project: Project, given: Sequence[str], durations_file: Path, stage: str | None
) -> Measurements:
    """With a `stage`, other stages' results are left out."""
    result_files, stored_files = _find_files(given)
    known_ids = {}
    if result_files.junit:  # the keys help to recover the ids of its test cases
        known_ids = {test: test for test in load_durations_if_any(durations_file)}
    ledger = load(project, result_files, known_ids).where(lambda session: not session.was_only_found)
    if stage:
        ledger = ledger.where(lambda session: session.header.environment.stage in (None, stage))
    if not stored_files and not any(session.results for session in ledger.sessions):
        raise ShardctlError(f"found no test result in {some(given)}.")
    untimed = set[str]().union(*map(_untimed_tests, ledger.sessions))
    stored = []
    for file in stored_files:
        times = without_secrets(project, read_numbers(file))
        stored.append(only_possible(times))
        untimed |= times.keys() - stored[-1].keys()
    return Measurements(ledger, stored, untimed)


def _find_files(given: Sequence[str]) -> tuple[ResultFiles, list[Path]]:
    """The results, and the files of --store-durations. Those count only in a folder without results."""
    results = ResultFiles([])
    stored: list[Path] = []
    for path in map(Path, given):
        if path.is_file() and path.suffix.lower() not in _RESULT_SUFFIXES:
            stored.append(path)
        elif found := ResultFiles([path]):
            # Not the JUnit XML beside records: a record tells more, and one run must not count twice.
            results.records.extend(found.records)
            results.junit.extend(found.junit)
        else:
            stored += _stored_files_in(path)
    return results, sorted({file.resolve() for file in stored})


def _stored_files_in(folder: Path) -> list[Path]:
    files = [path for path in folder.rglob("*") if path.is_file()]
    named_so = [file for file in files if "durations" in file.name]
    if named_so:
        return named_so
    return [file for file in files if file.suffix == ".json"]
