"""Gathers what `durations update` was given: results, and the shards' files of --store-durations."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.durations.file import load_durations
from shardctl.errors import ShardctlError, some
from shardctl.results.ledger import Ledger
from shardctl.results.load import ResultFiles, load


class Measurements(NamedTuple):
    ledger: Ledger
    stored: list[dict[str, float]]


def without_secrets(project: Project, durations: Mapping[str, float]) -> dict[str, float]:
    return {project.secrets.hide_in_id(test): seconds for test, seconds in durations.items()}


def _stored_files(path: Path) -> list[Path]:
    """A folder stands for its durations files only if it holds no results."""
    if path.is_file():
        return [] if path.suffix.lower() in (".xml", ".jsonl") else [path]
    if ResultFiles([path]):
        return []
    files = sorted(filter(Path.is_file, path.rglob("*")))
    if named_so := [file for file in files if "durations" in file.name]:
        return named_so
    return [file for file in files if file.suffix == ".json"]


def measurements(project: Project, given: Sequence[str], durations: Path, stage: str | None) -> Measurements:
    stored = {path: _stored_files(path) for path in map(Path, given)}
    files = ResultFiles(path for path, own in stored.items() if not own)
    files.beside_records.clear()  # a record tells more, and one run must not count twice
    known = load_durations(durations) if files.junit and durations.exists() else {}
    ledger = load(project, files, {test: test for test in known})
    if stage:
        ledger = ledger.where(lambda session: session.header.environment.stage in (None, stage))
    distinct = {file.resolve() for own in stored.values() for file in own}
    if not distinct and not any(session.results for session in ledger.sessions):
        raise ShardctlError(f"found no test result in {some(given)}.")
    return Measurements(ledger, [without_secrets(project, load_durations(file)) for file in sorted(distinct)])
