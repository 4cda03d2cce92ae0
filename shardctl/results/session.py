"""A session is one start of pytest. Its results belong to a source, an environment and a machine.

It learns about itself in three steps, and a record stores each as it comes: its `Header` when it starts,
its `Selection` when it has collected, and its `Exit` when it ends. A session that is killed lacks the rest.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shardctl.checkout.source import Source
from shardctl.config.file_names import unescaped
from shardctl.config.shards import shard_name
from shardctl.enums import StrEnum
from shardctl.results.result import FAILURES, Cost, Outcome, Result
from shardctl.results.roster import Roster
from shardctl.results.stored import Finite, Stored
from shardctl.suite.ids import rebase
from shardctl.suite.setups import IMPORT

#: In `Environment.lifted_bugs`: every waiver was lifted.
ALL_BUGS = "*"
#: As `Environment.python` names the one that is running.
THIS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


class Environment(Stored, frozen=True):
    """Each environment of a run must be complete by itself. What is unknown is empty."""

    stage: str | None = None
    #: pytest's rootdir, from the folder that waivers name tests from.
    rootdir: str = ""
    python: str = ""
    system: str = ""
    #: The platform tags that the command gave, less the shard's own name.
    tags: tuple[str, ...] = ()
    #: The bugs whose waivers were lifted, or `ALL_BUGS`.
    lifted_bugs: tuple[str, ...] = ()

    @property
    def run_name(self) -> str:
        """What a message calls all of its shards."""
        return self.stage or "the run"

    def facts(self) -> list[str]:
        """In words, for telling two environments of one stage apart."""
        facts = [tag for tag in self.tags if tag != self.stage]
        if self.python:
            facts += [f"Python {self.python}", self.system, f"rootdir {self.rootdir}"]
        return facts + [f"waivers of {bug} lifted" for bug in self.lifted_bugs]


class Machine(Stored, frozen=True):
    """Where a session ran. It may differ between the shards of one run."""

    host: str = ""
    architecture: str = ""
    #: The platform tags that only the machine supplied. None if they are unknown.
    tags: tuple[str, ...] | None = None

    def is_like(self, other: "Machine") -> bool:
        """Whether a pass on one says anything about a failure on the other."""
        same_tags = self.tags == other.tags or self.tags is None or other.tags is None
        return same_tags and self.architecture == other.architecture


class Launch(Stored, frozen=True):
    """What the CI system and the launcher said of this start."""

    #: The job whose attempts `number` counts. Empty outside of CI.
    job: str = ""
    number: int = 0
    #: Ranks that were started together share their `step`.
    step: str = ""
    rank: str = ""

    def is_same_job(self, other: "Launch") -> bool:
        return self.job != "" and self.job == other.job


class RecordState(StrEnum):
    """The state in which a session, when it started, found another's record."""

    ENDED = "ended"
    RUNNING = "running"
    #: It had no last line and no lock: it was killed, or the file system has no locks.
    SILENT = "silent"


class Header(Stored, frozen=True):
    """What a session knows before it imports any of the project's code."""

    #: Its name, which is its shard's name and a random suffix.
    session: str
    #: Seconds since 1970, by its machine's clock.
    started: Finite
    source: Source = Source()
    environment: Environment = Environment()
    machine: Machine = Machine()
    launch: Launch = Launch()
    #: The other sessions of its stage whose records were in its folder, by name.
    found: Mapping[str, RecordState] = {}
    group: int = 1
    splits: int = 1
    roster: Roster | None = None
    #: pytest's command line.
    arguments: tuple[str, ...] = ()
    #: The percent of --cov-fail-under, if the session leaves it to the verdict on all shards.
    minimum_coverage: Finite = 0.0
    #: The seconds before `started` in which Python, pytest and its plugins were loading.
    process_age: Finite = 0.0


class Selection(Stored, frozen=True):
    """What a session has collected, and is to run."""

    #: The digest of all tests before the split, and that of the split, if shardctl predicted it.
    suite: str = ""
    split: str | None = None
    #: The shard's tests, and those that hooks took from it after the split.
    tests: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    #: The tests that this session was to run, if they are fewer than the shard's.
    only: tuple[str, ...] | None = None
    #: The tests under a lifted waiver that it collected, whether or not it ran them.
    lifted_tests: tuple[str, ...] = ()
    #: The ids that pytest-split saw with xdist's `@group`, for those of `tests` that had one.
    grouped: tuple[str, ...] = ()
    #: Each file that could not be imported and was skipped, by name, with the waivers file that allowed it.
    waived_files: Mapping[str, str] = {}
    #: What failed to collect, and why the shard refused to start.
    errors: tuple[str, ...] = ()

    @property
    def to_run(self) -> tuple[str, ...]:
        if self.only is None:
            return self.tests
        return self.only


class Exit(Stored, frozen=True):
    status: int
    #: The session's wall time.
    seconds: Finite


class Origin(Enum):
    """The kind of file that a session was read from, which limits what it can prove."""

    RECORD = "a record"
    #: JUnit XML with a stamp of shardctl's plugin. It lists no tests but those that ran.
    STAMPED_JUNIT = "JUnit XML from a run with shardctl's options"
    # These two say nothing of their source, Python, system or exit status.
    FORMAT_1 = "a record of format 1"
    PLAIN_JUNIT = "plain JUnit XML"


class Unmatched(NamedTuple):
    """A JUnit test case whose id could not be recovered."""

    classname: str
    name: str
    outcome: Outcome

    def __str__(self) -> str:
        return f"{self.classname}.{self.name}"


class ShardNumber(NamedTuple):
    """Shard `group` of `splits`, counted from 1."""

    group: int
    splits: int


@dataclass(eq=False)
class Session:
    """One start of pytest, with its xdist workers."""

    #: The file that it was read from, as messages name it.
    file: str
    origin: Origin
    header: Header
    #: The folder that its ids count from, named from the one that waivers count from.
    rootdir: str = "."
    #: None if it ended before it had collected its tests.
    selection: Selection | None = None
    #: The results of each of its processes, in the order in which they ran.
    lanes: list[list[Result]] = field(default_factory=list)
    costs: list[Cost] = field(default_factory=list)
    #: None if it was killed, is still running, or has an origin that does not say.
    exit: Exit | None = None
    unmatched: list[Unmatched] = field(default_factory=list)
    #: The tests for which JUnit XML gives an impossible time. Their results have none.
    untimed: frozenset[str] = frozenset()
    #: The time that JUnit XML gives for its whole suite.
    stated_seconds: float | None = None
    #: JUnit XML that was only found in a folder of records.
    was_only_found: bool = False

    @property
    def is_junit(self) -> bool:
        return self.origin in (Origin.STAMPED_JUNIT, Origin.PLAIN_JUNIT)

    @property
    def tells_its_exit(self) -> bool:
        return self.origin in (Origin.RECORD, Origin.STAMPED_JUNIT)

    @property
    def seconds(self) -> float:
        """What its imports took, and then the tests of its slowest process."""
        imports = {cost.setup.imported: cost.seconds for cost in self.costs if cost.setup.fixture == IMPORT}
        lanes = [sum(result.seconds for result in lane) for lane in self.lanes]
        return sum(imports.values()) + max(lanes, default=0)

    @property
    def shard(self) -> ShardNumber:
        return ShardNumber(self.header.group, self.header.splits)

    @property
    def shard_name(self) -> str:
        return shard_name(self.header.environment.stage, self.header.group)

    @property
    def machine_tags(self) -> tuple[str, ...]:
        """Empty if they are unknown."""
        return self.header.machine.tags or ()

    @cached_property
    def collected(self) -> Selection:
        """Its `selection`, or an empty one if it never got so far."""
        return self.selection or Selection()

    def name_of(self, test: str, base: Path) -> str:
        """One of its ids, as waivers name it from the folder `base`."""
        if self.rootdir == ".":
            return test
        return rebase(test, base / self.rootdir, base)

    @cached_property
    def results(self) -> list[Result]:
        """The results of all lanes, each as it counts."""
        results = []
        for lane in self.lanes:
            results += [result.as_it_counts() for result in lane]
        return _with_deaths_as_tries(results)

    @cached_property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.outcome in FAILURES]

    @cached_property
    def ended(self) -> float:
        """When it exited, or else when the last test that it recorded ended."""
        if self.exit:
            return self.header.started + self.exit.seconds
        ends = [lane[-1].start + lane[-1].seconds for lane in self.lanes if lane]
        return self.header.started + max(ends, default=0.0)

    @cached_property
    def tags(self) -> frozenset[str]:
        """All the platform tags that waivers were matched against."""
        environment = self.header.environment
        tags = {*environment.tags, *self.machine_tags}
        if environment.stage:
            tags.add(self.shard_name)
        return frozenset(tags)


def _with_deaths_as_tries(results: list[Result]) -> list[Result]:
    """A test whose worker died, and that a plugin gave to another worker, has one result of two tries."""
    died = {result.id: result for result in results if result.ended_process}
    if not died:
        return results
    finished = []
    for result in results:
        if result.ended_process:
            continue
        if result.id in died:
            result = result.after(died.pop(result.id))
        finished.append(result)
    return [*finished, *died.values()]


def shard_of_record(name: str) -> str:
    """A session is named after its shard, and its record after the session."""
    shard, _, _ = name.rpartition("-")
    return unescaped(shard)
