"""What tests really cost: their own time, and the shared set-ups that they need."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from shardctl.durations.setups import POOL, Learned, Setup
from shardctl.ids import containers, function_of
from shardctl.sharding.suite import Test

Needs = tuple[int, ...]


class Costs:
    """Tests and set-ups are positions in `tests` and `setups`."""

    def __init__(
        self,
        tests: Sequence[Test],
        durations: Mapping[str, float],
        learned: Mapping[Setup, Learned],
        skipped: Collection[int] = (),
    ) -> None:
        self.tests = tests
        self.setups = sorted(learned)
        self.setup_seconds = [learned[setup].seconds for setup in self.setups]
        needs: dict[str, Needs] = {}
        for number, setup in enumerate(self.setups):
            own = (number,)
            for test in learned[setup].tests:
                needs[test] = needs.get(test, ()) + own
        self.needs = [needs.get(test.id, ()) for test in tests]
        self.seconds = [durations.get(test.id, -1.0) for test in tests]
        if unknown := [index for index, time in enumerate(self.seconds) if time < 0]:
            self._guess(unknown)
        self._add_resources()
        for index in skipped:
            self.seconds[index], self.needs[index] = 0.0, ()

    def _guess(self, unknown: list[int]) -> None:
        """An unknown test is like its nearest known siblings: their mean time, and what they all need."""
        functions: dict[str, list[int]] = {}
        for index, time in enumerate(self.seconds):
            if time >= 0:
                functions.setdefault(function_of(self.tests[index].id), []).append(index)
        siblings: dict[str, list[int]] = {}
        for function, members in functions.items():
            for scope in (*containers(function), ""):
                siblings.setdefault(scope, []).extend(members)
        guesses: dict[str | None, tuple[float, Needs]] = {None: (1.0, ())}
        for index in unknown:
            test = self.tests[index].id
            near = next((scope for scope in (*containers(test), "") if scope in siblings), None)
            if near is not None and near not in guesses:
                members = siblings[near]
                shared = set(self.needs[members[0]]).intersection(*{self.needs[member] for member in members})
                # Whole microseconds: float sums differ between Python versions.
                total = sum(round(self.seconds[member] * 1e6) for member in members)
                guesses[near] = (total / len(members) / 1e6, tuple(sorted(shared)))
            self.seconds[index], needs = guesses[near]
            self.needs[index] = tuple(number for number in needs if _inside(test, self.setups[number].node))

    def _add_resources(self) -> None:
        """A marker names a test's pooled resource, even if neither has ever run."""
        pooled = {setup.params: number for number, setup in enumerate(self.setups) if setup.fixture == POOL}
        known = sorted(self.setup_seconds[number] for number in pooled.values())
        for index, test in enumerate(self.tests):
            if test.resource is None:
                continue
            if test.resource not in pooled:
                pooled[test.resource] = len(self.setups)
                self.setups.append(Setup(POOL, "", test.resource))
                self.setup_seconds.append(known[len(known) // 2] if known else 1.0)
            others = (number for number in self.needs[index] if self.setups[number].fixture != POOL)
            self.needs[index] = tuple(sorted([*others, pooled[test.resource]]))

    def time(self, order: Iterable[int]) -> float:
        """How long these tests take in this order, with set-ups repeated where pytest repeats them."""
        total = 0.0
        alive: dict[tuple[str, ...], int] = {}
        nodes: dict[str, list[tuple[str, ...]]] = {}  # what dies when the run leaves a node
        for index in order:
            total += self.seconds[index]
            for node in list(nodes):
                if not _inside(self.tests[index].id, node):
                    for slot in nodes.pop(node):
                        alive.pop(slot, None)
            for number in self.needs[index]:
                setup = self.setups[number]
                if alive.get(slot := setup[:2]) != number:
                    alive[slot] = number
                    total += self.setup_seconds[number]
                    if setup.node:
                        nodes.setdefault(setup.node, []).append(slot)
        return total

    def alone(self, index: int) -> float:
        return self.seconds[index] + sum(map(self.setup_seconds.__getitem__, self.needs[index]))

    def total(self) -> float:
        """The whole suite, with each set-up paid once."""
        needed = set[int]().union(*set(self.needs))
        return sum(self.seconds) + sum(map(self.setup_seconds.__getitem__, needed))


def _inside(test: str, node: str) -> bool:
    return node in ("", ".") or (test.startswith(node) and test[len(node) : len(node) + 1] in ":/")
