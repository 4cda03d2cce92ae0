"""Finds stages that would waste a machine, time out, or leave a test unrun."""

from collections.abc import Iterator
from typing import NamedTuple

from shardctl.config.settings import Stage
from shardctl.errors import ShardctlError, count, some
from shardctl.files import shown
from shardctl.sharding.split import Split
from shardctl.stages.table import StageTable
from shardctl.suite.grammar import Entry, Marker
from shardctl.suite.ids import containers, path_of
from shardctl.suite.whole import whole_suite
from shardctl.timespans import show_span
from shardctl.waivers.matching import Waivers, waivers_of


class Finding(NamedTuple):
    kind: str
    where: str
    message: str


def _shard_findings(stage: Stage, split: Split, group: int, waivers: Waivers) -> Iterator[tuple[str, str]]:
    tags = split.options.destination.tags(group)
    shard, tests, estimate = stage.shards[group - 1], split.running(group), split.estimates[group - 1]
    if not tests:
        yield "empty-shard", f"{shard} is empty; lower `splits`"
    elif stage.one_test and len(tests) != 1:
        total = len(split.suite.tests)
        yield "not-one-test", f"{shard} must hold one test, but holds {len(tests)}; the stage has {total}"
    if stage.timeout and estimate > stage.timeout and not split.guessed.issuperset(tests):
        yield (
            "over-timeout",
            f"{shard} takes about {show_span(estimate)}; its time-out is {show_span(stage.timeout)}",
        )
    for index in tests:
        test, seconds = split.suite.tests[index], split.seconds[index]
        own = test.entry and test.entry.timeout and test.entry.timeout * 60
        if own and stage.timeout and own >= stage.timeout:
            limits = f"{show_span(own)}, which is not below the job's {show_span(stage.timeout)}"
            yield "test-timeout", f"{test.name} in {shard} has a time-out of {limits}"
        limit, waiver = own or stage.test_timeout, waivers.of_test(test, tags)
        if (
            limit
            and seconds > limit
            and index not in split.guessed
            and not (waiver and waiver.marker is Marker.SKIP)
        ):
            yield (
                "over-timeout",
                f"{test.name} takes about {show_span(seconds)}; its time-out is {show_span(limit)}",
            )


def _never_run(table: StageTable, run: set[str], with_pytest: bool) -> Iterator[Finding]:
    project = table.project
    scopes = {scope for name in run for scope in containers(name)}
    for db in {table.test_db(stage.test_db.file) for stage in table.stages if stage.test_db}:
        for entry in db.entries({}):
            if (name := project.test_name(entry.test)) not in scopes:
                scopes.add(name)
                yield Finding("never-run", f"{db.name}:{entry.line}", f"no stage runs {entry.test}")
    try:
        tests = whole_suite(project).tests if with_pytest else []
    except ShardctlError as error:
        raise ShardctlError(f"{error}\nPass --no-collect to check only the tests that lists name.") from None
    by_file: dict[str, list[str]] = {}
    for test in tests:
        if test.name not in scopes and not test.dropped:
            by_file.setdefault(path_of(test.name), []).append(test.name)
    for path, names in by_file.items():
        yield Finding("never-run", path, f"no stage runs {count(len(names), 'test')}: {some(names, 3)}")


def _idle_waivers(table: StageTable, splits: list[Split]) -> Iterator[Finding]:
    waivers = waivers_of(table.project)
    anywhere = {None, *table.machine_tags()}
    hit: set[Entry] = set()
    for split in splits if waivers.entries else ():
        for group in range(1, len(split.groups) + 1):
            tags = split.options.destination.tags(group) | anywhere
            for index in split.running(group):
                hit.update(w for w in waivers.covering(split.suite.tests[index].name) if w.platform in tags)
    for waiver in waivers.entries:
        if waiver not in hit:
            on = f" on {waiver.platform}" if waiver.platform else ""
            where = f"{shown(table.project.waives_file)}:{waiver.line}"
            yield Finding(
                "idle-waiver", where, f"no stage runs {waiver.test}{on}, so this waiver never applies"
            )


def check_stages(table: StageTable, with_pytest: bool = True) -> list[Finding]:
    findings, splits = [], []
    for stage in table.require_stages().stages:
        where = stage.where
        if stage.timeout and stage.test_timeout and stage.test_timeout >= stage.timeout:
            findings.append(
                Finding("test-timeout", where, f"the test-timeout of {stage.name} is not below its timeout")
            )
        try:
            splits.append(table.split(stage))
        except ShardctlError as error:
            findings.append(Finding("broken-stage", where, str(error)))
            continue
        for group in range(1, stage.splits + 1):
            findings += [
                Finding(kind, where, text)
                for kind, text in _shard_findings(stage, splits[-1], group, table.waivers)
            ]
    if len(splits) < len(table.stages):
        return findings  # nobody knows what a broken stage would have run
    run = {test.name for split in splits for test in split.suite.tests}
    return [*findings, *sorted(_never_run(table, run, with_pytest)), *_idle_waivers(table, splits)]
