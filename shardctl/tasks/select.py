"""Names the tests of one shard."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, TypedDict

from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError, count, some
from shardctl.files import shown
from shardctl.sharding.destination import Destination
from shardctl.sharding.request import Request
from shardctl.sharding.split import Split
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import params_of
from shardctl.suite.tests import Test
from shardctl.tasks.requests import inputs_of, split_of
from shardctl.waivers.matching import DescribedWaiver, Waivers, waivers_of


class ShardTest(NamedTuple):
    id: str
    params: str | None
    #: Seconds; `guessed` if the durations lack this test.
    estimate: float
    guessed: bool
    #: The test list's own line, and its markers. The time-out is in minutes.
    line: str | None
    timeout: float | None
    isolation: bool
    waiver: DescribedWaiver | None


class DescribedInputs(TypedDict):
    """What a shard was worked out from."""

    algorithm: str
    durations: str | None
    test_list: str | None
    plan: str | None
    stage: str | None
    platforms: list[str]
    pytest_args: list[str]
    #: Who gave the splits, the group, the algorithm and the durations.
    sources: dict[str, str]


class Shard(NamedTuple):
    name: str
    group: int
    splits: int
    estimate: float
    tests: tuple[ShardTest, ...]
    inputs: DescribedInputs
    notes: tuple[str, ...]


def select(request: Request, expect_one: bool = False) -> Shard:
    """The tests that pytest-split will run in one shard, in its order."""
    split = split_of(inputs_of(request, for_select=True), one_shard=True)
    group, destination = split.group, split.options.destination
    assert group
    split = _as_hooks_leave_it(split, group)
    name, tags = destination.shard_name(group), destination.tags(group)
    waivers = waivers_of(split.options.project)
    tests = tuple(_shard_test(split, index, name, waivers, tags) for index in split.running(group))
    if expect_one and len(tests) != 1:
        held = f": {some([test.id for test in tests])}" if tests else ""
        raise ShardctlError(
            f"{name} must hold exactly one test, but holds {count(len(tests), 'test')}{held}."
        )
    notes = list(split.notes)
    if not tests:
        notes.append(f"group {group} of {split.splits} is empty.")
    return Shard(
        name=name,
        group=group,
        splits=split.splits,
        estimate=split.estimates[group - 1],
        tests=tests,
        inputs=_described_inputs(split, tags),
        notes=tuple(notes),
    )


def _is_pytests_own(split: Split) -> bool:
    """Whether pytest and pytest-split come to this split with no list or plan of shardctl's."""
    return not (split.options.test_list or split.options.plan or split.algorithm is Algorithm.SETUP_AWARE)


def _as_hooks_leave_it(split: Split, group: int) -> Split:
    """A hook that drops tests after the split may choose by what the shard holds, so let it."""
    options, tests = split.options, split.suite.tests
    if not _is_pytests_own(split) or not any(test.dropped for test in tests):
        return split
    values = {"splits": split.splits, "group": group, "splitting_algorithm": str(split.algorithm)}
    if options.split_options.durations:
        values["durations_path"] = options.split_options.durations
    seen = {test.id: test for test in options.collector.collect(split=values).tests}
    if seen.keys() != {test.id for test in tests}:
        raise ShardctlError("pytest collected different ids twice in a row, so no shard can be predicted.")
    return replace(split, suite=split.suite._replace(tests=[seen[test.id] for test in tests]))


def _id_in(shard: str, test: Test, destination: Destination) -> str:
    """pytest was asked as the first shard, whose name a hook may have put before the id."""
    if test.renamed == f"{destination.shard_name(1)}/{test.id}":
        return f"{shard}/{test.id}"
    return test.runs_as


def _shard_test(split: Split, index: int, shard: str, waivers: Waivers, tags: Collection[str]) -> ShardTest:
    test = split.suite.tests[index]
    entry = split.entry(index) or Entry(test.id)
    waiver = waivers.of_test(test, tags)
    return ShardTest(
        id=_id_in(shard, test, split.options.destination),
        params=params_of(test.id),
        estimate=split.seconds[index],
        guessed=index in split.guessed,
        line=entry.raw or None,
        timeout=entry.timeout,
        isolation=entry.isolation,
        waiver=waivers.describe(waiver) if waiver else None,
    )


def _described_inputs(split: Split, tags: Collection[str]) -> DescribedInputs:
    options = split.options
    return {
        "algorithm": str(split.algorithm),
        "durations": shown(options.durations_file) if options.split_options.durations else None,
        "test_list": options.test_list.name if options.test_list else None,
        "plan": options.plan,
        "stage": options.destination.stage,
        "platforms": sorted(tags),
        "pytest_args": options.pytest.args,
        "sources": dict(options.split_options.given_by),
    }
