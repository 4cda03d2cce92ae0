"""From a spec to the tests of every shard."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from shardctl.durations.file import DEFAULT_DURATIONS, load_durations, setups_path
from shardctl.errors import ShardctlError
from shardctl.files import shown
from shardctl.ids import digest, split_digest
from shardctl.project import Project
from shardctl.sharding import algorithms
from shardctl.sharding.collection import collect, configured_words
from shardctl.sharding.listed import Listed, is_here
from shardctl.sharding.spec import Spec
from shardctl.sharding.suite import Suite, Test

if TYPE_CHECKING:
    from shardctl.sharding.costs import Costs
    from shardctl.waivers.grammar import Entry
    from shardctl.waivers.matching import Waivers


def _running(tests: Sequence[Test], group: Sequence[int]) -> list[int]:
    return sorted(
        (index for index in group if tests[index].renamed != ""), key=lambda index: tests[index].rank
    )


def _form(tests: Sequence[Test], index: int) -> str:
    return tests[index].form_for_split


class Split:
    """Which shard runs which test. Tests are positions in `suite.tests`; groups count from 1."""

    def __init__(
        self,
        spec: Spec,
        suite: Suite,
        groups: list[list[int]],
        seconds: Sequence[float],
        guessed: frozenset[int],
        estimates: Sequence[float],
    ) -> None:
        self.spec, self.suite, self.groups = spec, suite, groups
        self.seconds, self.guessed, self.estimates = seconds, guessed, estimates

    def running(self, group: int) -> list[int]:
        """The tests that a shard runs, in its order."""
        return _running(self.suite.tests, self.groups[group - 1])

    @cached_property
    def ids(self) -> list[list[str]]:
        """For each shard, the ids that results must come back for."""
        return [
            [self.suite.tests[i].id for i in self.running(group)] for group in range(1, len(self.groups) + 1)
        ]

    @cached_property
    def digest(self) -> str:
        return split_digest(self.ids)

    @cached_property
    def _suite_digest(self) -> str:
        return digest(test.id for test in self.suite.tests)

    def expectation(self, group: int) -> str:
        """What the plugin compares: the whole split, the tests before it, and this shard's."""
        shard = digest(self.suite.tests[index].id for index in self.groups[group - 1])
        return f"{self.digest}-{self._suite_digest}-{shard}"

    def waiver(self, index: int, group: int) -> "Entry | None":
        return _waiver_of(self.suite.tests[index], self.spec, self._tags[group - 1])

    @cached_property
    def _tags(self) -> list[frozenset[str]]:
        return [self.spec.tags(group) for group in range(1, len(self.groups) + 1)]


def _read_waivers(project: Project) -> "Waivers | None":
    if not project.has_waivers:
        return None
    from shardctl.waivers.matching import Waivers

    return Waivers.of(project)


def _waiver_of(test: Test, spec: Spec, tags: frozenset[str]) -> "Entry | None":
    """The test's waiver or, failing that, its list entry if that bears a marker."""
    waivers = spec.project.once("waivers, if any", lambda: _read_waivers(spec.project))
    waiver = waivers.find(test.name, tags) if waivers else None
    return waiver or (test.entry if test.entry and test.entry.marker else None)


class Splitter:
    """Finds the tests and their durations once, and splits them any number of ways."""

    def __init__(self, spec: Spec, need_splits: bool = True) -> None:
        listing, once = spec.test_list, spec.project.once
        collected = listing and listing.suite
        stored_addopts = collected.addopts if collected and not is_here(spec.project, collected) else None
        self.spec = settled(spec, stored_addopts, need_splits)
        self._listed = listing and Listed(self.spec, listing, self.spec.algorithm == algorithms.SETUP_AWARE)
        if listing:
            self._suite = listing.suite or Suite([])
        else:
            self._suite = once(
                (spec.cwd, *spec.args, "--", *spec.extra_args, *spec.env.items()), lambda: collect(spec)
            )
            self.spec = settled(spec, self._suite.addopts, need_splits)
        self.path = self.spec.cwd / (self.spec.durations or DEFAULT_DURATIONS)
        if not self.spec.durations and self.path.exists():
            self.spec = self.spec._replace(durations=DEFAULT_DURATIONS)
        self.durations = once(self.path, lambda: load_durations(self.path)) if self.spec.durations else {}
        self._costs: Costs | None = None

    @property
    def suite(self) -> Suite:
        suite = self._suite
        if self._listed:
            suite = suite._replace(tests=self._listed.tests, scopes=self._listed.scopes)
        if not any(test.renamed != "" for test in suite.tests):
            source = self.spec.test_list.name if self.spec.test_list else "pytest's collection"
            raise ShardctlError(
                f"there is no test at all in {source}. Check -k, -m, the paths and the stage's conditions."
            )
        return suite

    def idle(self) -> set[int]:
        """The tests that take no time: they are skipped by a waiver, or dropped by a hook."""
        spec, tags, has_waivers = self.spec, self.spec.tags(), self.spec.project.has_waivers
        idle = set()
        for index, test in enumerate(self.suite.tests):
            waiver = _waiver_of(test, spec, tags) if has_waivers else test.entry
            if (waiver and waiver.marker == "SKIP") or test.renamed == "":
                idle.add(index)
        return idle

    def models_setups(self, algorithm: str | None = None) -> bool:
        """Whether estimates come from `costs`, rather than from pytest-split's numbers."""
        return algorithm == algorithms.SETUP_AWARE or setups_path(self.path).exists()

    def costs(self) -> "Costs":
        from shardctl.durations.setups import load_setups
        from shardctl.sharding.costs import Costs

        tests = self.suite.tests
        if self._costs is None or self._costs.tests is not tests:
            learned = self.spec.project.once(setups_path(self.path), lambda: load_setups(self.path).setups)
            self._costs = Costs(tests, self.durations, learned, self.idle())
        return self._costs

    def split(
        self, splits: int | None = None, algorithm: str | None = None, only: int | None = None
    ) -> Split:
        """With `only`, just that group is certain to be right."""
        splits, algorithm = splits or self.spec.splits or 1, algorithm or self.spec.algorithm
        if algorithm == algorithms.SETUP_AWARE:
            from shardctl.sharding.setup_aware import setup_aware

            groups = setup_aware(splits, self.costs(), self.spec.project.settings.get("together", ()))
            suite = self.suite._replace(tests=[t._replace(rank=0) if t.rank else t for t in self.suite.tests])
            seconds = self.costs().seconds
        else:
            seconds, groups = self._as_pytest_split(splits, algorithm == algorithms.CHUNKS, only)
            suite = self.suite
        if self.models_setups(algorithm):
            estimates = [self.costs().time(_running(suite.tests, group)) for group in groups]
        else:
            idle = self.idle()
            estimates = [sum(seconds[index] for index in group if index not in idle) for group in groups]
        guessed = frozenset(i for i, test in enumerate(suite.tests) if test.id not in self.durations)
        notes = [*self.spec.notes, *(self._listed.notes if self._listed else ()), *self._fit(len(guessed))]
        spec = self.spec._replace(splits=splits, algorithm=algorithm, notes=list(dict.fromkeys(notes)))
        if suite.as_module or (self._listed and self._listed.as_module):
            spec = spec._replace(launcher=[*spec.launcher, "python", "-m"])
        return Split(spec, suite, groups, seconds, guessed, estimates)

    def _as_pytest_split(
        self, splits: int, chunks: bool, only: int | None
    ) -> tuple[list[float], list[list[int]]]:
        assigned: Sequence[int]
        while True:
            tests = self.suite.tests
            ids = [test.id for test in tests]
            seconds = algorithms.estimate([test.id_for_split for test in tests], self.durations)
            has_cells = ".ipynb" in "".join(ids)
            if chunks:
                groups, assigned = algorithms.chunks(splits, seconds), range(len(ids))
                break
            ranking = algorithms.LeastDuration(splits, seconds)
            ties = ranking.deciding_ties(only - 1 if only and not has_cells else None)
            if not (self._listed and self._listed.settle(ties)):
                groups = ranking.groups(partial(_form, tests))
                assigned = ranking.order
                break
        if has_cells:
            from shardctl.sharding.notebooks import keep_notebooks

            groups = keep_notebooks(groups, ids, assigned)
        return seconds, groups

    def _fit(self, unknown: int) -> list[str]:
        ids = [test.id for test in self.suite.tests]
        if not self.durations or unknown * 2 < len(ids):
            return []
        from shardctl.durations.health import likely_prefix

        prefix = likely_prefix(ids, self.durations)
        share = f"{shown(self.path)} has durations for {1 - unknown / len(ids):.0%} of the tests"
        return [f"{share}; it seems that {prefix}" if prefix else f"{share}."]


def settled(spec: Spec, addopts: list[str] | None = None, need_splits: bool = False) -> Spec:
    """Fill the gaps from pytest's configuration, as pytest-split would, and from the defaults."""
    spec, _ = spec.given_words("pytest's configuration", configured_words(spec, addopts), weak=True)
    spec = spec.given("default", weak=True, algorithm=algorithms.LEAST_DURATION)
    if need_splits and spec.splits is None:
        raise ShardctlError("give the number of shards with --splits, or name a stage or a plan.")
    spec.check_group()
    return spec
