"""What tests really cost: their own time, and the shared set-ups that they need.

Say that two tests of 1 s each need a model that takes 10 s to load. Each takes 11 s alone, and the two take
12 s together. So a shard's time is not a sum over its tests, and it depends on their order as well.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from shardctl.durations.setups import LearnedSetup
from shardctl.sharding.setup_aware.guesses import DEFAULT_SECONDS, Guesser
from shardctl.sharding.setup_aware.imports import Imports
from shardctl.sharding.setup_aware.payments import Rehearsal
from shardctl.sharding.setup_aware.terms import MICROSECONDS_PER_SECOND, Payments, SetupNumbers, microseconds
from shardctl.suite.ids import function_of
from shardctl.suite.setups import POOL, LearnedImport, Setup, Slot
from shardctl.suite.tests import Test


def _needs_by_id(setups: Sequence[Setup], learned: Mapping[Setup, LearnedSetup]) -> dict[str, SetupNumbers]:
    needs: dict[str, SetupNumbers] = {}
    for number, setup in enumerate(setups):
        this_setup = (number,)
        for test in learned[setup].tests:
            needs[test] = needs.get(test, ()) + this_setup
    return needs


class Costs:
    """A test is an index into `tests`, and a set-up is a number in `setups`."""

    def __init__(
        self,
        tests: Sequence[Test],
        durations: Mapping[str, float],
        learned: Mapping[Setup, LearnedSetup],
        idle: Collection[int] = (),
        imports: Mapping[str, LearnedImport] = {},
    ) -> None:
        """The `idle` tests will not run, and so cost nothing."""
        self.tests = tests
        self.imports = Imports(imports)
        self.setups = sorted(learned)
        self.setup_seconds = [learned[setup].seconds for setup in self.setups]
        #: Each test's own time, without the set-ups that it shares.
        self.seconds: list[float] = []
        self.needs: list[SetupNumbers] = []
        self._look_up_or_guess(durations, learned)
        self._add_resources()
        for index, test in enumerate(tests):
            if test.entry and test.entry.isolation:  # in a process of its own, it shares nothing
                self.seconds[index] = self.alone(index) + self.import_time([index])
                self.needs[index] = ()
        for index in idle:
            self.seconds[index] = 0.0
            self.needs[index] = ()

    def _look_up_or_guess(
        self, durations: Mapping[str, float], learned: Mapping[Setup, LearnedSetup]
    ) -> None:
        needs = _needs_by_id(self.setups, learned)
        guesser = None
        for test in self.tests:
            seconds = durations.get(test.id)
            if seconds is not None:
                self.seconds.append(seconds)
                self.needs.append(needs.get(test.id, ()))
                continue
            if guesser is None:
                known = [other.id for other in self.tests if other.id in durations]
                guesser = Guesser(known, durations, needs, self.setups, learned)
            guess = guesser.guess_for(test.id)
            self.seconds.append(guess.seconds)
            self.needs.append(guesser.needs_of(test.id, guess))

    def _add_resources(self) -> None:
        """A marker names a test's pooled resource, even if neither has ever run.

        A resource that was never loaded is taken to cost the median of those that were.
        """
        pooled = self.resources()
        number_of = {self.setups[number].params: number for number in sorted(pooled)}
        known_seconds = sorted(self.setup_seconds[number] for number in number_of.values())
        median_seconds = DEFAULT_SECONDS
        if known_seconds:
            median_seconds = known_seconds[len(known_seconds) // 2]
        for index, test in enumerate(self.tests):
            if test.resource is None:
                continue
            if test.resource not in number_of:
                number_of[test.resource] = len(self.setups)
                self.setups.append(Setup(POOL, node="", params=test.resource))
                self.setup_seconds.append(median_seconds)
            fixtures = [number for number in self.needs[index] if number not in pooled]
            self.needs[index] = tuple(sorted([*fixtures, number_of[test.resource]]))

    def resources(self) -> set[int]:
        """The set-ups that are resources of the pool."""
        return {number for number, setup in enumerate(self.setups) if setup.fixture == POOL}

    @cached_property
    def parents(self) -> list[str]:
        """Each test's class or file."""
        return [function_of(test.id).rpartition("::")[0] or test.id for test in self.tests]

    @cached_property
    def prices(self) -> list[int]:
        return [microseconds(seconds) for seconds in self.setup_seconds]

    @cached_property
    def slots(self) -> list[Slot]:
        return [setup.slot for setup in self.setups]

    def payments(self, order: Iterable[int]) -> Payments:
        rehearsal = Rehearsal(self.slots, self.prices)
        parents = self.parents
        for index in order:
            rehearsal.run_test(parents[index], self.needs[index])
        return rehearsal.payments

    def time(self, order: Sequence[int]) -> float:
        """How many seconds these tests take in this order, once they are imported."""
        own_seconds = sum(self.seconds[index] for index in order)
        return own_seconds + sum(self.payments(order).prices) / MICROSECONDS_PER_SECOND

    def time_on_workers(self, order: Sequence[int], workers: int) -> float:
        """The same if xdist deals them out with no regard to set-ups, so that most workers pay for each."""
        if workers == 1 or not order:
            return self.time(order)
        payments = self.payments(order)
        users = Counter(number for needs in payments.needs for number in needs)
        paid = sum(price * min(users[number], workers) for number, price in enumerate(payments.prices))
        total = sum(self.seconds[index] for index in order) + paid / MICROSECONDS_PER_SECOND
        return max(total / workers, *map(self.alone, order))

    def import_time(self, indices: Iterable[int]) -> float:
        """How many seconds it takes to import the files of these tests."""
        return self.imports.seconds_for(self.tests[index].id for index in indices)

    @cached_property
    def whole_import_time(self) -> float:
        return self.import_time(range(len(self.tests)))

    def alone(self, index: int) -> float:
        """How many seconds a test takes if it shares its set-ups with no other."""
        return self.seconds[index] + self._seconds_of(self.needs[index])

    def total(self) -> float:
        """How many seconds the whole suite takes if each set-up is made once."""
        needed = set[int]().union(*set(self.needs))
        return sum(self.seconds) + self._seconds_of(needed)

    def _seconds_of(self, setups: Iterable[int]) -> float:
        return sum(self.setup_seconds[number] for number in setups)
