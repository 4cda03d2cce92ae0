"""Takes inputs through the steps in the middle: settles their options, finds their suite, and splits it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError
from shardctl.sharding import algorithms
from shardctl.sharding.inputs import Inputs
from shardctl.sharding.loader import Loader
from shardctl.sharding.notebooks import has_cells, keep_notebooks
from shardctl.sharding.options import Options, settle
from shardctl.sharding.seeds import with_seed
from shardctl.sharding.split import Split
from shardctl.sharding.workers import count_workers, dist_mode
from shardctl.sharding.workload import Workload
from shardctl.suite.from_collected import CollectedResolver
from shardctl.suite.from_list import ListResolver
from shardctl.suite.ids import function_of
from shardctl.suite.pytest_args import NO_ISOLATION
from shardctl.suite.tests import Suite, Test

if TYPE_CHECKING:
    from shardctl.sharding.setup_aware.terms import Payments


class _Assignment(NamedTuple):
    """What an algorithm made of a workload."""

    workload: Workload
    groups: list[list[int]]
    #: Each test's time, as the algorithm took it.
    seconds: Sequence[float]
    notes: Sequence[str] = ()
    #: These two are setup_aware's alone.
    estimates: Sequence[float] = ()
    payments: Sequence["Payments"] = ()


def _resolver(options: Options) -> ListResolver | None:
    if options.test_list is None:
        return None
    if options.test_list.collected:
        return CollectedResolver(options.test_list, options.collector, options.guessing)
    from shardctl.suite.from_entries import EntriesResolver

    return EntriesResolver(
        options.test_list,
        options.collector,
        options.guessing,
        tags=options.destination.tags(),
        needs_markers=options.split_options.algorithm is Algorithm.SETUP_AWARE,
        heeds_paths=options.existing is None,
    )


def _needing_forms(tests: Sequence[Test], ties: Iterable[list[int]]) -> list[Test]:
    """The tied tests whose unknown printed forms decide their order."""
    unknown = []
    for tie in ties:
        formless = [tests[index] for index in tie if tests[index].form is None]
        # One function's cases share their item class, so their names alone order them.
        if formless and len({function_of(tests[index].id) for index in tie}) > 1:
            unknown += formless
    return unknown


class Splitter:
    """Finds the tests and their durations once, and splits them any number of ways."""

    def __init__(self, inputs: Inputs, loader: Loader | None = None, needs_splits: bool = True) -> None:
        """With `needs_splits`, inputs without a number of shards are refused before any collection."""
        # Splits that share a loader share their collections, and so their seed.
        seeded = with_seed(inputs, may_draw=loader is None)
        inputs = seeded.inputs
        self._seed_notes = seeded.notes
        loader = loader or Loader(inputs.pytest.project)
        options = settle(inputs)
        if needs_splits:
            options.split_options.require_splits()
        self._resolver = _resolver(options)
        if self._resolver:
            suite = self._resolver.suite()
        else:
            suite = loader.collected(options)
            options = settle(inputs, suite.addopts)  # pytest has the last word on its own configuration
        self.options = options
        self._together = options.project.settings.together
        durations = loader.durations(options)
        args = options.pytest.all_args(suite.addopts or None)
        self._dist_mode = dist_mode(args)
        self._isolates = NO_ISOLATION not in args
        workers = count_workers(args)
        #: It is replaced if pytest has to be asked more about a list's tests.
        self.workload = Workload(
            self._require_tests(suite), durations, loader.waivers, options.destination.tags(), workers
        )

    def _require_tests(self, suite: Suite) -> Suite:
        if all(test.dropped for test in suite.tests):
            source = self.options.test_list.name if self.options.test_list else "pytest's collection"
            raise ShardctlError(
                f"there is no test at all in {source}. Check -k, -m, the paths and the stage's conditions."
            )
        return suite

    def split(
        self, splits: int | None = None, algorithm: Algorithm | None = None, only: int | None = None
    ) -> Split:
        """By default as the options say. With `only`, just that group is sure to be right."""
        splits = splits or self.options.split_options.require_splits()
        algorithm = algorithm or self.options.split_options.algorithm
        if algorithm is Algorithm.SETUP_AWARE:
            assignment = self._setup_aware(splits)
        elif algorithm is Algorithm.CHUNKS:
            assignment = self._chunks(splits)
        else:
            assignment = self._least_duration(splits, only)
        self._refuse_parted_tests(assignment, algorithm)
        if algorithm is not Algorithm.SETUP_AWARE:
            assignment = self._in_pools_order(assignment)
        workload, existing = assignment.workload, self.options.existing
        notes = [*self._seed_notes, *workload.suite.notes, *assignment.notes, *workload.notes()]
        if existing:
            notes = [*existing.notes, *notes]
        return Split(
            options=self.options,
            suite=workload.suite,
            algorithm=algorithm,
            members=assignment.groups,
            estimates=assignment.estimates or list(map(workload.estimate, assignment.groups)),
            seconds=assignment.seconds,
            guessed=workload.guessed,
            notes=notes,
            payments=assignment.payments,
        )

    def _has_bonds(self, tests: Sequence[Test]) -> bool:
        return bool(self._together) or any(test.together and test.declared_bonds for test in tests)

    def _refuse_parted_tests(self, assignment: _Assignment, algorithm: Algorithm) -> None:
        tests = assignment.workload.suite.tests
        if not self._has_bonds(tests):
            return
        from shardctl.sharding.bound_tests import BoundTests

        bound = BoundTests(tests, self._together)
        bound.check_shards(assignment.groups, algorithm)
        if self._dist_mode:
            bound.check_workers(self._dist_mode, algorithm)
        if self._isolates:
            bound.check_isolation()

    def _in_pools_order(self, assignment: _Assignment) -> _Assignment:
        """A list does not show that the pool moves a resource's tests together."""
        suite = assignment.workload.suite
        if suite.is_from_list and not suite.has_imposed_order and any(test.resource for test in suite.tests):
            from shardctl.sharding.pooled_order import pooled_order

            suite = suite.ranked(pooled_order(suite.tests, self._together))
            return assignment._replace(workload=assignment.workload.with_suite(suite))
        return assignment

    def _setup_aware(self, splits: int) -> _Assignment:
        from shardctl.sharding.setup_aware.algorithm import setup_aware

        workload, suite = self.workload, self.workload.suite
        imposed = None
        if suite.has_imposed_order:
            imposed = sorted(range(len(suite.tests)), key=lambda index: suite.tests[index].rank)
        elif any(test.rank for test in suite.tests):  # the pool's, which leaves such a shard alone
            unranked = [test._replace(rank=0) for test in suite.tests]
            workload = workload.with_suite(suite._replace(tests=unranked))
        costs = workload.costs
        shards = setup_aware(splits, costs, self._together, imposed, workload.workers)
        return _Assignment(
            workload,
            groups=[shard.tests for shard in shards],
            seconds=costs.seconds,
            estimates=[workload.estimate_lanes(shard.lanes) for shard in shards],
            payments=[costs.payments(shard.tests) for shard in shards],
        )

    def _chunks(self, splits: int) -> _Assignment:
        workload, tests = self.workload, self.workload.suite.tests
        groups = algorithms.chunks(splits, workload.seconds)
        groups = keep_notebooks(groups, [test.id for test in tests], assigned=range(len(tests)))
        return _Assignment(workload, groups, workload.seconds)

    def _least_duration(self, splits: int, only: int | None) -> _Assignment:
        """Ties go by printed forms, which a list may not tell. If one matters, ask pytest and start again."""
        workload, tests = self.workload, self.workload.suite.tests
        ids = [test.id for test in tests]
        ranking = algorithms.LeastDuration(splits, workload.seconds)
        notes = []
        if self._resolver and any(test.form is None for test in tests):
            # A notebook's cells can move between groups, and bound tests may be parted in any.
            if only is None or has_cells(ids) or self._has_bonds(tests):
                ties = ranking.deciding_ties(None)
            else:
                ties = ranking.deciding_ties(only - 1)
            unknown = _needing_forms(tests, ties)
            if unknown and self._resolver.can_ask:
                suite = self._resolver.with_forms(workload.suite, unknown)
                self.workload = workload.with_suite(self._require_tests(suite))
                return self._least_duration(splits, only)
            notes = self._resolver.notes_on_guessing(unknown)
        groups = ranking.groups(lambda index: tests[index].form_for_split)
        groups = keep_notebooks(groups, ids, assigned=ranking.order)
        return _Assignment(workload, groups, workload.seconds, notes)
