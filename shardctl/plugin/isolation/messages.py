"""What a parent and its child tell each other: an `Errand` in a file, and then `Event`s through a pipe."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.suite.grammar import Entry

ERRAND_OPTION = "--shardctl-errand"
#: The name that the child's plugin is registered under.
CHILD = "shardctl-child"


class Errand(NamedTuple):
    #: The test's id at the split, and its line of the list.
    test: str
    entry: Entry | None
    #: The test files to import, by name.
    files: Collection[str]
    #: The folder for the test's `tmp_path`.
    basetemp: Path
    #: Where to record the test. None if the parent keeps no record.
    record: Path | None
    #: What xdist gave the parent, if that is a worker.
    worker_input: dict[str, Any] | None


class TryBegan(NamedTuple):
    pass


class Logged(NamedTuple):
    #: As `pytest_report_to_serializable` gives it.
    report: dict[str, Any]


class Warned(NamedTuple):
    #: The module and the name of its class.
    module: str
    category: str
    message: str
    file: str
    line: int


class Broke(NamedTuple):
    """pytest failed to collect, or had an internal error."""

    error: str


class Finished(NamedTuple):
    """The test is over, with all of its tries and teardowns."""


Event = TryBegan | Logged | Warned | Broke | Finished
