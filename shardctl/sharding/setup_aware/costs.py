"""What tests really cost: their own time, and the shared set-ups that they need."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from shardctl.durations.setups import Learned
from shardctl.suite.ids import containers, function_of, params_of
from shardctl.suite.setups import POOL, Setup
from shardctl.suite.tests import Test

Needs = tuple[int, ...]


class Payments(NamedTuple):
    """Each time that a run sets something up. pytest repeats a set-up that it has had to end."""

    #: For each test of the run, the payments that it relies on, as positions in `prices`.
    needs: list[Needs]
    prices: list[int]


def micro(seconds: float) -> int:
    """Whole microseconds, since float sums differ between Python versions."""
    return round(seconds * 1e6)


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
        needs: dict[str, list[int]] = defaultdict(list)
        for number, setup in enumerate(self.setups):
            for needer in learned[setup].tests:
                needs[needer].append(number)
        self.needs: list[Needs] = [tuple(needs.get(test.id, ())) for test in tests]
        self.seconds = [durations.get(test.id, -1.0) for test in tests]
        if unknown := [index for index, time in enumerate(self.seconds) if time < 0]:
            self._guess(unknown, learned)
        self._add_resources()
        for index, test in enumerate(tests):
            if test.entry and test.entry.isolation:  # in a process of its own, it shares nothing
                self.seconds[index], self.needs[index] = self.alone(index), ()
        for index in skipped:
            self.seconds[index], self.needs[index] = 0.0, ()

    def _guess(self, unknown: list[int], learned: Mapping[Setup, Learned]) -> None:
        """An unknown test is like its nearest known siblings: their mean time, and what they all need.

        Of a fixture with parameters, it needs the instance whose tests all have its parameter in their ids.
        """

        @cache
        def signs(number: int) -> set[str]:
            return set.intersection(*map(_words, learned[self.setups[number]].tests))

        functions: dict[str, list[int]] = {}
        for index, time in enumerate(self.seconds):
            if time >= 0:
                functions.setdefault(function_of(self.tests[index].id), []).append(index)
        siblings: dict[str, list[int]] = {}
        for function, members in functions.items():
            for scope in (*containers(function), ""):
                siblings.setdefault(scope, []).extend(members)
        guesses: dict[str | None, tuple[float, Needs, dict[str, list[int]]]] = {None: (1.0, (), {})}
        for index in unknown:
            test = self.tests[index].id
            near = next((scope for scope in (*containers(test), "") if scope in siblings), None)
            if near is not None and near not in guesses:
                members = siblings[near]
                kinds = list({self.needs[member] for member in members})
                shared = set(kinds[0]).intersection(*kinds)
                choices: dict[str, list[int]] = {}
                for number in sorted(set[int]().union(*kinds) - shared):
                    if self.setups[number].params and signs(number):
                        choices.setdefault(min(signs(number)), []).append(number)
                total = sum(micro(self.seconds[member]) for member in members)
                guesses[near] = (total / len(members) / 1e6, tuple(shared), choices)
            self.seconds[index], needs, choices = guesses[near]
            words = _words(test)
            fitting = sorted(n for word in words for n in choices.get(word, ()) if signs(n) <= words)
            chosen = {
                self.setups[n].slot: n for n in (*fitting, *needs) if _inside(test, self.setups[n].node)
            }
            self.needs[index] = tuple(sorted(chosen.values()))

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

    @cached_property
    def owners(self) -> list[str]:
        """Each test's class or file."""
        return [function_of(test.id).rpartition("::")[0] or test.id for test in self.tests]

    @cached_property
    def prices(self) -> list[int]:
        return list(map(micro, self.setup_seconds))

    @cached_property
    def _slots(self) -> list[tuple[int, str, int]]:
        """For each set-up: the slot that its fixture's instances share, its node and its price."""
        places: dict[tuple[str, ...], int] = {}
        return [
            (places.setdefault(setup.slot, len(places)), setup.node, price)
            for setup, price in zip(self.setups, self.prices, strict=True)
        ]

    def payments(self, order: Sequence[int]) -> Payments:
        found, slots, owners = Payments([], []), self._slots, self.owners
        alive: dict[int, tuple[int, int]] = {}  # by slot: the set-up, and the payment for it
        nodes: dict[str, list[int]] = {}  # the slots that empty when the run leaves a node
        owner = ""
        for index in order:
            if nodes and owners[index] != owner:
                for node in [node for node in nodes if not _inside(owners[index], node)]:
                    for slot in nodes.pop(node):
                        del alive[slot]
            owner, paid = owners[index], []
            for number in self.needs[index]:
                slot, node, price = slots[number]
                held = alive.get(slot)
                if not held or held[0] != number:
                    if node and not held:
                        # A class fixture ends with the innermost class of the test that set it up.
                        nodes.setdefault(owner if "::" in node else node, []).append(slot)
                    held = alive[slot] = number, len(found.prices)
                    found.prices.append(price)
                paid.append(held[1])
            found.needs.append(tuple(paid))
        return found

    def time(self, order: Sequence[int]) -> float:
        """How long these tests take in this order."""
        return sum(map(self.seconds.__getitem__, order)) + sum(self.payments(order).prices) / 1e6

    def alone(self, index: int) -> float:
        return self.seconds[index] + sum(map(self.setup_seconds.__getitem__, self.needs[index]))

    def total(self) -> float:
        """The whole suite, with each set-up paid once."""
        needed = set[int]().union(*set(self.needs))
        return sum(self.seconds) + sum(map(self.setup_seconds.__getitem__, needed))


def _words(test: str) -> set[str]:
    params = params_of(test)
    return set(params.split("-")) if params else set()


def _inside(test: str, node: str) -> bool:
    return node in ("", ".") or (test.startswith(node) and test[len(node) : len(node) + 1] in ":/")
