"""Finds stages that would waste a machine, time out, or leave a test unrun."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.config.settings import Stage
from shardctl.enums import StrEnum
from shardctl.errors import ShardctlError, count, some
from shardctl.files import shown
from shardctl.sharding.split import Split
from shardctl.stages.failures import Failures
from shardctl.stages.inner import entries_among, names_inside, why_never_applied
from shardctl.stages.table import StageTable
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers, path_of
from shardctl.suite.tests import Test
from shardctl.suite.whole import whole_suite
from shardctl.timespans import show_span
from shardctl.waivers.inner import InnerWaivers
from shardctl.waivers.matching import Waivers
from shardctl.waivers.platforms import allowed_platforms, unknown_platform

_MAX_UNRUN_SHOWN = 3
#: The id of the case that pytest makes up for an empty list of parameters. Older ones use its name and 0.
_NO_PARAMETER = re.compile(r"NOTSET|\w+0")


class FlawKind(StrEnum):
    #: The stage cannot be split.
    BROKEN_STAGE = "broken-stage"
    EMPTY_SHARD = "empty-shard"
    #: A shard that must hold exactly one test holds more.
    NOT_ONE_TEST = "not-one-test"
    #: A shard or a test is expected to take longer than its time-out.
    OVER_TIMEOUT = "over-timeout"
    #: A test's time-out is of no use, because the job's comes first.
    TEST_TIMEOUT = "test-timeout"
    NEVER_RUN = "never-run"
    #: No stage runs the waiver's tests on its platform.
    IDLE_WAIVER = "idle-waiver"


class Flaw(NamedTuple):
    kind: FlawKind
    where: str
    message: str


def check_stages(table: StageTable, with_pytest: bool = True) -> list[Flaw]:
    """Without `with_pytest`, tests that no stage runs are looked for only in the test-db files."""
    flaws = []
    splits = []
    failures = Failures()
    table.names.require_stages()
    for stage in table.stages:
        if stage.timeout and stage.pytest.test_timeout and stage.pytest.test_timeout >= stage.timeout:
            message = f"the test-timeout of {stage.name} is not below its timeout"
            flaws.append(Flaw(FlawKind.TEST_TIMEOUT, stage.where, message))
        try:
            split = table.split(stage)
        except ShardctlError as error:
            flaws.append(Flaw(FlawKind.BROKEN_STAGE, stage.where, failures.describe(stage.name, str(error))))
            continue
        splits.append(split)
        for group in split.group_numbers:
            flaws += _ShardCheck(stage, split, group, table.waivers).flaws()

    if len(splits) < len(table.stages):
        return flaws  # nobody knows what a broken stage would have run
    flaws += _unrun_tests(table, splits, with_pytest)
    flaws += _idle_waivers(table, splits)
    return flaws


def _own_timeout(test: Test) -> float | None:
    """The TIMEOUT that a list gives the test, in seconds."""
    if test.entry and test.entry.timeout_seconds:
        return test.entry.timeout_seconds
    return None


class _ShardCheck:
    """Checks one shard's size and time-outs. A duration that is only a guess proves nothing."""

    def __init__(self, stage: Stage, split: Split, group: int, waivers: Waivers) -> None:
        self._stage = stage
        self._split = split
        self._waivers = waivers
        self._name = split.options.destination.shard_name(group)
        self._tags = split.options.destination.tags(group)
        self._running = split.running(group)
        self._estimate = split.estimates[group - 1]

    def flaws(self) -> Iterator[Flaw]:
        yield from self._check_size()
        yield from self._check_estimate()
        for index in self._running:
            yield from self._check_own_timeout(self._split.suite.tests[index])
            yield from self._check_duration(index)

    def _check_size(self) -> Iterator[Flaw]:
        held = len(self._running)
        if held == 0:
            yield self._flaw(FlawKind.EMPTY_SHARD, f"{self._name} is empty; lower `splits`")
        elif held > 1 and self._stage.one_test:
            total = len(self._split.suite.tests)
            message = f"{self._name} must hold one test, but holds {held}; the stage has {total}"
            yield self._flaw(FlawKind.NOT_ONE_TEST, message)

    def _check_estimate(self) -> Iterator[Flaw]:
        timeout = self._stage.timeout
        all_guessed = self._split.guessed.issuperset(self._running)
        if timeout and self._estimate > timeout and not all_guessed:
            yield self._over_timeout(self._name, self._estimate, timeout)

    def _check_own_timeout(self, test: Test) -> Iterator[Flaw]:
        own, job_timeout = _own_timeout(test), self._stage.timeout
        if own and job_timeout and own >= job_timeout:
            yield self._flaw(
                FlawKind.TEST_TIMEOUT,
                f"{test.name} in {self._name} has a time-out of {show_span(own)}, "
                f"which is not below the job's {show_span(job_timeout)}",
            )

    def _check_duration(self, index: int) -> Iterator[Flaw]:
        test = self._split.suite.tests[index]
        if index in self._split.guessed or self._is_skipped(test):
            return
        seconds = self._split.seconds[index]
        timeout = _own_timeout(test) or self._stage.pytest.test_timeout
        if timeout and seconds > timeout:
            yield self._over_timeout(test.name, seconds, timeout)

    def _is_skipped(self, test: Test) -> bool:
        waiver = self._waivers.of_test(test, self._tags)
        return waiver is not None and waiver.skips

    def _over_timeout(self, name: str, seconds: float, timeout: float) -> Flaw:
        message = f"{name} takes about {show_span(seconds)}; its time-out is {show_span(timeout)}"
        return self._flaw(FlawKind.OVER_TIMEOUT, message)

    def _flaw(self, kind: FlawKind, message: str) -> Flaw:
        return Flaw(kind, self._stage.where, message)


def _unrun_tests(table: StageTable, splits: Sequence[Split], with_pytest: bool) -> list[Flaw]:
    # The tests that need no report, with their functions, classes, files and folders.
    accounted_for: set[str] = set()
    for split in splits:
        for test in split.suite.tests:
            accounted_for.update(containers(test.name))

    flaws = []
    known_tags = allowed_platforms(table.project) or set()
    for list_name, entries in _listed(table).items():
        for entry in entries:
            name, where = table.project.test_name(entry.test), f"{list_name}:{entry.line}"
            if entry.platform and entry.platform not in known_tags:
                flaws.append(Flaw(FlawKind.NEVER_RUN, where, unknown_platform(entry.platform, known_tags)))
            elif name not in accounted_for:
                flaws.append(Flaw(FlawKind.NEVER_RUN, where, f"no stage runs {entry.test}"))
            accounted_for.add(name)
    if with_pytest:
        flaws += _unrun_in_suite(table.project, accounted_for)
    return sorted(flaws)


def _listed(table: StageTable) -> dict[str, Sequence[Entry]]:
    """The entries that a condition or a platform may keep from every stage, by their file."""
    listed: dict[str, Sequence[Entry]] = {}
    for stage in table.stages:
        if stage.test_db:
            test_db = table.test_db(stage.test_db.file)
            if test_db.name not in listed:
                listed[test_db.name] = test_db.entries(facts={})  # without facts, every block holds
        elif (test_list := table.test_list(stage)) and test_list.name not in listed:
            listed[test_list.name] = [entry for entry in test_list.entries if entry.platform]
    return listed


def _unrun_in_suite(project: Project, accounted_for: set[str]) -> Iterator[Flaw]:
    """One flaw for each file in which pytest collects further tests."""
    try:
        tests = whole_suite(project).tests
    except ShardctlError as error:
        raise ShardctlError(f"{error}\nPass --no-collect to check only the tests that lists name.") from None
    entries = entries_among(project, accounted_for)
    by_file: dict[str, list[str]] = {}
    for test in tests:
        if test.name in accounted_for or test.dropped or _stands_for_no_entry(project, test.name):
            continue
        is_run_by_entry = project.test_name(test.name) in accounted_for or entries.around(test.name)
        if not is_run_by_entry:
            by_file.setdefault(path_of(test.name), []).append(test.name)
    for path, names in by_file.items():
        message = f"no stage runs {count(len(names), 'test')}: {some(names, _MAX_UNRUN_SHOWN)}"
        yield Flaw(FlawKind.NEVER_RUN, path, message)


def _stands_for_no_entry(project: Project, name: str) -> bool:
    """A conftest makes the cases of mapped entries from its list, and the whole suite has no list."""
    parameter = name.rpartition("[")[2].removesuffix("]")
    if not _NO_PARAMETER.fullmatch(parameter):
        return False
    return any(name == rule.id.replace("{entry}", parameter) for rule in project.settings.entries)


def _idle_waivers(table: StageTable, splits: Sequence[Split]) -> Iterator[Flaw]:
    if not table.waivers.entries:
        return
    used = _waivers_in_use(table, splits)
    for waiver in table.waivers.entries:
        where = f"{shown(table.project.waives_file)}:{waiver.line}"
        if waiver in used.directly:
            continue
        if waiver not in used.inside_entries:
            tests = waiver.test
            if waiver.platform:
                tests += f" on {waiver.platform}"
            yield Flaw(FlawKind.IDLE_WAIVER, where, f"no stage runs {tests}, so this waiver never applies")
        elif why := why_never_applied(table.project, waiver):
            yield Flaw(FlawKind.IDLE_WAIVER, where, why)


class _UsedWaivers(NamedTuple):
    directly: set[Entry]
    inside_entries: set[Entry]


def _waivers_in_use(table: StageTable, splits: Sequence[Split]) -> _UsedWaivers:
    """Those that cover a shard's test, or one inside it, on a platform that the shard has or might have."""
    waivers, machine_tags = table.waivers, table.names.unclaimed_tags()
    inner = InnerWaivers(waivers)
    names = (test.name for split in splits for test in split.suite.tests)
    inside = names_inside(table.project, names, inner.by_name)
    used = _UsedWaivers(set(), set())
    for split in splits:
        for group in split.group_numbers:
            tags = split.options.destination.tags(group) | machine_tags
            for index in split.running(group):
                name = split.suite.tests[index].name
                used.directly.update(waiver for waiver in waivers.covering(name) if waiver.applies_on(tags))
                for inner_name in inside.get(name, ()):
                    used.inside_entries.update(inner.applying(inner_name, tags))
    return used
