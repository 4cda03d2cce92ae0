"""One invocation of pytest, and what its results belong to: a source, an environment and a machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shardctl.checkout.source import Source
from shardctl.config.shards import shard_name
from shardctl.results.fields import Finite, Stored
from shardctl.results.result import FAILURES, Cost, Outcome, Result
from shardctl.suite.ids import rebase

ALL_BUGS = "*"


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

    def facts(self) -> list[str]:
        """In words, for telling two environments of one stage apart."""
        facts = [tag for tag in self.tags if tag != self.stage]
        if self.python:
            facts += [f"Python {self.python}", self.system, f"rootdir {self.rootdir}"]
        return facts + [f"waivers of {bug} lifted" for bug in self.lifted_bugs]


class Machine(Stored, frozen=True):
    """It may differ between the shards of one run."""

    host: str = ""
    architecture: str = ""
    #: The platform tags that only the machine supplied. None if they are unknown.
    tags: tuple[str, ...] | None = None

    def is_like(self, other: "Machine") -> bool:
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


class Found(str, Enum):
    """The state in which a session, when it started, found another's record."""

    ENDED = "ended"
    RUNNING = "running"
    #: It had no last line and no lock: it was killed, or the file system has no locks.
    SILENT = "silent"


class Roster(Stored, frozen=True):
    """The stages whose commands were emitted together. Each command names only the next few."""

    digest: str
    total: int
    #: Each stage's number of shards.
    stages: Mapping[str, int]


class Header(Stored, frozen=True):
    """What a session knows before it imports any of the project's code."""

    session: str
    started: Finite
    source: Source = Source()
    environment: Environment = Environment()
    machine: Machine = Machine()
    launch: Launch = Launch()
    found: Mapping[str, Found] = {}
    group: int = 1
    splits: int = 1
    roster: Roster | None = None
    #: pytest's command line.
    arguments: tuple[str, ...] = ()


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
    errors: tuple[str, ...] = ()


class Exit(Stored, frozen=True):
    status: int
    #: The session's wall time.
    seconds: Finite


class Origin(Enum):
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


@dataclass(eq=False)
class Session:
    """One invocation of pytest, with its xdist workers."""

    file: str
    origin: Origin
    header: Header
    #: The folder that its ids count from, named from the one that waivers count from.
    rootdir: str = "."
    #: None if it ended before it had collected its tests.
    selection: Selection | None = None
    #: The results of each of its processes.
    lanes: list[list[Result]] = field(default_factory=list)
    costs: list[Cost] = field(default_factory=list)
    #: None if it was killed, is still running, or has an origin that does not say.
    exit: Exit | None = None
    unmatched: list[Unmatched] = field(default_factory=list)
    #: JUnit XML that was only found in a folder of records.
    beside_records: bool = False

    @property
    def is_junit(self) -> bool:
        return self.origin in (Origin.STAMPED_JUNIT, Origin.PLAIN_JUNIT)

    @property
    def tells_its_exit(self) -> bool:
        return self.origin in (Origin.RECORD, Origin.STAMPED_JUNIT)

    @property
    def shard(self) -> tuple[int, int]:
        return self.header.group, self.header.splits

    @property
    def shard_name(self) -> str:
        return shard_name(self.header.environment.stage, self.header.group)

    def name_of(self, test: str, base: Path) -> str:
        """One of its ids, as waivers name it from the folder `base`."""
        return test if self.rootdir == "." else rebase(test, base / self.rootdir, base)

    @cached_property
    def results(self) -> list[Result]:
        """A test whose worker died, and that a plugin gave to another worker, has one result of two tries."""
        results = [result.as_it_counts() for lane in self.lanes for result in lane]
        died = {result.id: result for result in results if result.outcome is Outcome.DIED}
        if not died:
            return results
        finished = [result for result in results if result.outcome is not Outcome.DIED]
        retried = [result.after(died.pop(result.id)) if result.id in died else result for result in finished]
        return [*retried, *died.values()]

    @cached_property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.outcome in FAILURES]

    @cached_property
    def ended(self) -> float:
        """As far as is known."""
        ends = [lane[-1].start + lane[-1].seconds for lane in self.lanes if lane]
        return self.header.started + (self.exit.seconds if self.exit else max(ends, default=0.0))

    @cached_property
    def tags(self) -> frozenset[str]:
        """All that waivers were matched against."""
        environment = self.header.environment
        own_name = [self.shard_name] if environment.stage else []
        return frozenset([*environment.tags, *own_name, *(self.header.machine.tags or ())])


def shard_of_record(name: str) -> str:
    """A session is named after its shard, and its record after the session."""
    return name.rpartition("-")[0]
