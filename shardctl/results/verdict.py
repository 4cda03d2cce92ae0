"""What a verdict consists of."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shardctl import masking
from shardctl.config.shards import shard_name
from shardctl.results.ledger import Posting
from shardctl.results.result import FAILURES, Outcome, Result
from shardctl.results.session import Session


def place_of(shard: str, machine_tags: Sequence[str]) -> str:
    """Such as `shard-3 on H100`."""
    if not machine_tags:
        return shard
    return f"{shard} on {', '.join(machine_tags)}"


class Failure(NamedTuple):
    """A failed try of a test. `verify` and `report` print these fields as JSON."""

    test: str
    shard: str
    outcome: Outcome
    #: The file and line that raised the error.
    where: str
    message: str
    #: The platform tags that only its machine supplied.
    machine: Sequence[str] = ()

    @classmethod
    def of(cls, posting: Posting, shard: str) -> "Failure":
        """Of a result that failed, or else of its first failed try."""
        result = posting.result
        failed = result.last_try if result.outcome in FAILURES else result.failed_tries[0]
        # Now, since an escaped or shortened message could no longer be masked when it is printed.
        message = masking.in_force.hide_in_output(failed.message)
        if failed.outcome is Outcome.DIED:
            message = "the shard ended while this test was running"
        return cls(result.id, shard, failed.outcome, failed.where, message, posting.session.machine_tags)

    @property
    def place(self) -> str:
        return place_of(self.shard, self.machine)


@dataclass
class ShardResults:
    """One shard, in one environment."""

    name: str
    stage: str | None = None
    #: None for a session that is of no shard that was expected.
    group: int | None = None
    expected: Collection[str] = ()
    #: Its seconds, by its plan.
    estimate: float | None = None
    sessions: list[Session] = field(default_factory=list)
    #: The results that stand.
    results: list[Result] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    #: It has a fault that only running all of it again can clear.
    must_repeat: bool = False

    @property
    def label(self) -> str | None:
        """What its name adds to tell its environment, such as ` [py310]`. None if it has a file's name."""
        if self.group is None:
            return None
        plain = shard_name(self.stage, self.group)
        if self.name == plain or self.name.startswith(f"{plain} ["):
            return self.name.removeprefix(plain)
        return None


@dataclass
class Verdict:
    """Each step of judging adds to one of these. It is green as long as none has found anything amiss."""

    shards: list[ShardResults] = field(default_factory=list)
    missing_shards: list[str] = field(default_factory=list)
    #: Each test with the shard that should have run it, or with those that did.
    missing: dict[str, str] = field(default_factory=dict)
    doubled: dict[str, list[str]] = field(default_factory=dict)
    unplanned: dict[str, str] = field(default_factory=dict)
    failed: list[Failure] = field(default_factory=list)
    #: All else that makes a run red, a line each.
    problems: list[str] = field(default_factory=list)
    #: Failures that a pass replaced, and what the results cannot prove. Neither makes a run red.
    flaky: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: How many tests ran more than once, in a rerun or as a plugin's retry.
    repeated: int = 0

    def by_shard(self) -> dict[str, list[ShardResults]]:
        """Each shard by its plain name, in all of its environments."""
        shards: dict[str, list[ShardResults]] = {}
        for shard in self.shards:
            if shard.group:
                shards.setdefault(shard_name(shard.stage, shard.group), []).append(shard)
        return shards

    @property
    def tests(self) -> int:
        """How many tests have a result. Each environment counts by itself."""
        return sum(len(shard.results) for shard in self.shards)

    @property
    def ok(self) -> bool:
        wrong_tests = self.missing or self.doubled or self.unplanned or self.failed
        return not (wrong_tests or self.missing_shards or self.problems)
