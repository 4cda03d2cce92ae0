"""Which shard runs which test. `select`, `command`, `plan`, `which` and `run` all read one of these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from shardctl.config.shards import Algorithm
from shardctl.digests import Expectation, digest, split_digest
from shardctl.sharding.options import Options
from shardctl.suite.grammar import Entry
from shardctl.suite.tests import Suite, Test

if TYPE_CHECKING:
    from shardctl.sharding.setup_aware.terms import Payments


def running_order(tests: Sequence[Test], members: Sequence[int]) -> list[int]:
    """A shard's tests as hooks leave them after the split."""
    kept = [index for index in members if not tests[index].dropped]
    return sorted(kept, key=lambda index: tests[index].rank)


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """A test is known by its index in `suite.tests`, and a shard by its group, which counts from 1."""

    options: Options
    suite: Suite
    algorithm: Algorithm
    #: The tests that the algorithm gave to each shard, and how many seconds each shard should take.
    members: Sequence[Sequence[int]]
    estimates: Sequence[float]
    #: Each test's seconds, and the tests for which those are a guess.
    seconds: Sequence[float]
    guessed: frozenset[int]
    notes: Sequence[str] = ()
    #: If it was read from a plan: the id of the source that the plan was made from.
    source: str = ""
    #: Under setup_aware, for each shard: which of its members share which set-ups.
    payments: Sequence["Payments"] = ()

    @property
    def group(self) -> int | None:
        """The one shard that was asked for. None if all were."""
        return self.options.split_options.group

    @property
    def splits(self) -> int:
        return len(self.members)

    @property
    def group_numbers(self) -> range:
        return range(1, self.splits + 1)

    @property
    def is_timed(self) -> bool:
        """Without any known duration, an estimate is only a count of tests."""
        return len(self.guessed) < len(self.suite.tests) or not self.suite.tests

    @property
    def launcher(self) -> list[str]:
        """The words before `pytest` in a shard's command."""
        words = list(self.options.pytest.launcher)
        if self.suite.as_module:
            words += ["python", "-m"]
        return words

    def assigned(self, group: int) -> list[Test]:
        """The tests that the algorithm gave to a shard, before any hook has acted on them."""
        return [self.suite.tests[index] for index in self.members[group - 1]]

    def entry(self, index: int) -> Entry | None:
        """The line of the test list that asked for a test. A collected list gives its own only on demand."""
        entry, test_list = self.suite.tests[index].entry, self.options.test_list
        if entry is None and test_list and test_list.collected:
            return test_list.entries[index]
        return entry

    def running(self, group: int) -> list[int]:
        """The tests that a shard runs, in its order."""
        return running_order(self.suite.tests, self.members[group - 1])

    @cached_property
    def ids(self) -> list[list[str]]:
        """For each shard, the ids that results must come back for."""
        tests = self.suite.tests
        return [[tests[index].id for index in self.running(group)] for group in self.group_numbers]

    @cached_property
    def digest(self) -> str:
        return split_digest(self.ids)

    @cached_property
    def suite_digest(self) -> str:
        return digest(test.id for test in self.suite.tests)

    def expectation(self, group: int) -> Expectation:
        return Expectation(self.digest, self.suite_digest, digest(test.id for test in self.assigned(group)))
