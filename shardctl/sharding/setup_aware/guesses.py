"""Guesses the time and the set-ups of a test that has no duration.

Such a test is taken to be like its *siblings*: the known tests in the narrowest scope around it that has
any. It gets their mean time, and the set-ups that they all need.

Siblings differ in which instance they need of a fixture with parameters. Their ids tell which is whose: an
instance's *signs* are the words that all its tests have among their parameters.

    test_old[llama-1], test_old[llama-2]    need model A, whose sign is "llama"
    test_old[gpt-1], test_old[gpt-2]        need model B, whose sign is "gpt"
    test_new[gpt]                           has no duration, and is taken to need model B
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from shardctl.durations.setups import LearnedSetup
from shardctl.sharding.setup_aware.terms import MICROSECONDS_PER_SECOND, SetupNumbers, is_inside, microseconds
from shardctl.suite.ids import containers, function_of, params_of
from shardctl.suite.setups import Setup, Slot

#: A function, class, file or folder, or `_WHOLE_SUITE`.
Scope = str
_WHOLE_SUITE: Scope = ""

#: For a test or a resource with nothing known to compare it with. pytest-split assumes the same of a test.
DEFAULT_SECONDS = 1.0


class Guess(NamedTuple):
    """What the known tests of one scope suggest for an unknown one."""

    seconds: float
    #: The set-ups that all of them need.
    common: SetupNumbers
    #: The instances that only some of them need, each filed under one of its signs.
    instances_by_sign: Mapping[str, Sequence[int]]


_WITHOUT_SIBLINGS = Guess(DEFAULT_SECONDS, common=(), instances_by_sign={})


def _scopes_of(test: str) -> list[Scope]:
    """The narrowest comes first."""
    return [*containers(test), _WHOLE_SUITE]


def _words_of(test: str) -> set[str]:
    """pytest joins a test's parameters with dashes."""
    params = params_of(test)
    if not params:
        return set()
    return set(params.split("-"))


def _by_scope(tests: Iterable[str]) -> dict[Scope, list[str]]:
    by_function: dict[Scope, list[str]] = defaultdict(list)
    for test in tests:
        by_function[function_of(test)].append(test)
    by_scope: dict[Scope, list[str]] = {}
    for function, cases in by_function.items():
        for scope in _scopes_of(function):
            by_scope.setdefault(scope, []).extend(cases)
    return by_scope


class Guesser:
    """Tests are ids here. Each scope's guess, and each instance's signs, are worked out once."""

    def __init__(
        self,
        known: Iterable[str],
        durations: Mapping[str, float],
        needs: Mapping[str, SetupNumbers],
        setups: Sequence[Setup],
        learned: Mapping[Setup, LearnedSetup],
    ) -> None:
        self._siblings = _by_scope(known)
        self._durations = durations
        self._needs = needs
        self._setups = setups
        self._learned = learned
        self._guesses: dict[Scope, Guess] = {}
        self._signs: dict[int, set[str]] = {}

    def guess_for(self, test: str) -> Guess:
        for scope in _scopes_of(test):
            if scope in self._siblings:
                if scope not in self._guesses:
                    self._guesses[scope] = self._guess_from(self._siblings[scope])
                return self._guesses[scope]
        return _WITHOUT_SIBLINGS

    def needs_of(self, test: str, guess: Guess) -> SetupNumbers:
        """The set-ups of the guess that this test can reach, and only one for each slot."""
        chosen: dict[Slot, int] = {}
        for number in (*self._instances_named_by(test, guess), *guess.common):
            setup = self._setups[number]
            if is_inside(test, setup.node):
                chosen[setup.slot] = number
        return tuple(sorted(chosen.values()))

    def _guess_from(self, siblings: Sequence[str]) -> Guess:
        work = sum(microseconds(self._durations[test]) for test in siblings)
        distinct_needs = list({self._needs.get(test, ()) for test in siblings})
        needed_by_all = set(distinct_needs[0]).intersection(*distinct_needs)
        needed_by_some = set[int]().union(*distinct_needs) - needed_by_all
        instances_by_sign: dict[str, list[int]] = {}
        for number in needed_by_some:
            if self._setups[number].params and self._signs_of(number):
                instances_by_sign.setdefault(min(self._signs_of(number)), []).append(number)
        return Guess(
            seconds=work / len(siblings) / MICROSECONDS_PER_SECOND,
            common=tuple(needed_by_all),
            instances_by_sign=instances_by_sign,
        )

    def _signs_of(self, number: int) -> set[str]:
        if number not in self._signs:
            tests = self._learned[self._setups[number]].tests
            self._signs[number] = set.intersection(*map(_words_of, tests))
        return self._signs[number]

    def _instances_named_by(self, test: str, guess: Guess) -> list[int]:
        """Those whose signs are all among the test's parameters."""
        words = _words_of(test)
        named = []
        for word in words:
            for number in guess.instances_by_sign.get(word, ()):
                if self._signs_of(number) <= words:
                    named.append(number)
        return sorted(named)
