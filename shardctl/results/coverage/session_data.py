"""The coverage that a session leaves in a folder beside its record."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.files import read_own, write_atomic
from shardctl.results.stored import DAMAGE, Stored, from_data, to_data, to_json

_FORMAT_KEY = "shardctl_coverage"


class CoverageSettings(Stored, frozen=True):
    """What was measured, and how. Only data under the same settings makes a whole."""

    #: Where pytest ran, from the project's root. The other paths count from there.
    folder: str
    #: The values of --cov. None if coverage's configuration says what to measure.
    sources: tuple[str, ...] | None
    config_file: str
    precision: int | None
    has_branches: bool


class CoverageReport(Stored, frozen=True):
    """One --cov-report, such as `xml:out.xml` or `term:skip-covered`."""

    kind: str
    target: str | None


class Description(Stored, frozen=True):
    settings: CoverageSettings
    reports: Sequence[CoverageReport]
    #: The project's root on the session's machine.
    root: str
    #: The files in the data that were there when the session ended.
    files: Sequence[str]
    #: Of the data file, in bytes.
    size: int


class SessionCoverage(NamedTuple):
    folder: Path

    @classmethod
    def in_folder(cls, record_folder: Path, session: str) -> "SessionCoverage":
        return cls(record_folder / f"{session}.coverage")

    @property
    def data_file(self) -> Path:
        """In coverage.py's own format."""
        return self.folder / "data"

    @property
    def _description_file(self) -> Path:
        return self.folder / "measured.json"

    def describe(self, description: Description) -> None:
        """The last step, which shows that the data is complete."""
        write_atomic(self._description_file, to_json({_FORMAT_KEY: 1, **to_data(description)}))

    def description(self) -> Description | None:
        """None if the session measured nothing or was cut short, or if its files are damaged."""
        try:
            description = from_data(Description, read_own(self._description_file, _FORMAT_KEY))
            is_complete = self.data_file.stat().st_size == description.size
        except (ShardctlError, OSError, *DAMAGE):
            return None
        return description if is_complete else None


class Total(NamedTuple):
    percent: float
    #: As coverage.py rounds it, such as `99%` for 99.9.
    text: str
