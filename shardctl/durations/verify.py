"""Proves that every test ran exactly once, or says what is amiss."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from shardctl.durations.results import BAD_OUTCOMES, Attempt, Result
from shardctl.errors import ShardctlError, some
from shardctl.ids import digest, split_digest


class Planned(NamedTuple):
    """What a plan promises."""

    digest: str
    stage: str | None
    tests: Sequence[Sequence[str]]
    #: Zero if no duration was known.
    estimates: Sequence[float]
    #: Planned ids, by the id that a hook renames them to after the split.
    renamed: Mapping[str, str]


class ShardResults(NamedTuple):
    name: str
    expected: Sequence[str]
    #: The latest result of each test, so that a rerun replaces what it ran.
    results: dict[str, Result]
    attempts: list[Attempt]
    estimate: float | None = None

    def missing(self) -> list[str]:
        return [test for test in self.expected if test not in self.results]

    def bad(self) -> list[Result]:
        return [result for result in self.results.values() if result.outcome in BAD_OUTCOMES]

    def repeated(self) -> list[str]:
        """The tests that one run finished more often than it collected them, as `--dist each` does."""
        if len(self.results) == sum(len(attempt.results) for attempt in self.attempts):
            return []
        times = Counter((a.run, r.id) for a in self.attempts for r in a.results if r.outcome != "died")
        listed = Counter(self.attempts[-1].tests)
        return [test for (_, test), number in times.items() if number > max(1, listed[test])]

    def errors(self) -> list[str]:
        """What went wrong outside of any test, in the latest run."""
        latest = [attempt for attempt in self.attempts if attempt.run == self.attempts[-1].run]
        return list(dict.fromkeys(error for attempt in latest for error in attempt.errors))


class Failure(NamedTuple):
    test: str
    shard: str
    outcome: str
    where: str
    message: str


class Verification(NamedTuple):
    shards: list[ShardResults]
    missing_shards: list[str]
    #: Each test with the shard that should have run it, or with those that did.
    missing: dict[str, str]
    doubled: dict[str, list[str]]
    unplanned: dict[str, str]
    failed: list[Failure]
    problems: list[str]

    @property
    def ok(self) -> bool:
        return not any(self[1:])


def _latest(attempts: Sequence[Attempt]) -> dict[str, Result]:
    latest = {result[0]: result for attempt in attempts for result in attempt.results}
    if len(latest) < sum(len(attempt.results) for attempt in attempts):
        # Only a later run replaces a failure; a second result within one run does not.
        last_run = {result.id: attempt.run for attempt in attempts for result in attempt.results}
        for attempt in attempts:
            failed = (result for result in attempt.results if result.outcome in ("failed", "timeout"))
            latest.update({result.id: result for result in failed if last_run[result.id] == attempt.run})
    return latest


def _by_plan(plan: Planned, attempts: Sequence[Attempt], problems: list[str]) -> list[ShardResults]:
    groups: list[list[Attempt]] = [[] for _ in plan.tests]
    strays, owner = [], dict[str, int]()
    for attempt in attempts:
        group = attempt.group
        if attempt.split not in (None, plan.digest):
            problems.append(
                f"{attempt.file} is from another split ({attempt.split}) than the plan ({plan.digest})"
            )
            continue
        if attempt.splits != len(groups):  # JUnit, or a run of its own: its tests tell which shard it was
            owner = owner or {test: number for number, tests in enumerate(plan.tests, 1) for test in tests}
            owners = {owner[result.id] for result in attempt.results if result.id in owner}
            group = owners.pop() if len(owners) == 1 else None
        if group:
            groups[group - 1].append(attempt)
        else:
            strays.append(attempt)
    shards = [
        ShardResults(f"{plan.stage or 'shard'}-{number}", tests, _latest(own), own, estimate)
        for number, (tests, own, estimate) in enumerate(
            zip(plan.tests, groups, plan.estimates, strict=True), 1
        )
    ]
    return shards + [ShardResults(attempt.file, (), _latest([attempt]), [attempt]) for attempt in strays]


def _by_digests(stage: str | None, attempts: Sequence[Attempt], problems: list[str]) -> list[ShardResults]:
    started = [attempt for attempt in attempts if attempt.tests or not attempt.errors] or attempts
    splits = {(attempt.split or attempt.suite, attempt.splits): attempt for attempt in started}
    if len(splits) > 1:
        files = [f"{attempt.file} ({name}, of {size})" for (name, size), attempt in splits.items()]
        problems.append(f"the shards ran different splits: {some(files)}")
    shards = []
    by_group: dict[int | None, list[Attempt]] = {}
    for attempt in attempts:
        by_group.setdefault(attempt.group, []).append(attempt)
    for number in range(1, max(attempt.splits or 1 for attempt in attempts) + 1):
        own = by_group.get(number, [])
        expected = (
            own[0].tests if len(own) == 1 else list(dict.fromkeys(chain.from_iterable(a.tests for a in own)))
        )
        shards.append(ShardResults(f"{stage or 'shard'}-{number}", expected, _latest(own), own))
    if len(splits) == 1 and all(shard.attempts and not shard.errors() for shard in shards):
        if started[0].split:
            whole = split_digest(shard.expected for shard in shards) == started[0].split
        else:
            held = {test for attempt in attempts for test in (*attempt.tests, *attempt.dropped)}
            whole = digest(held) == started[0].suite
        if not whole:
            dropped = sorted({test for attempt in attempts for test in attempt.dropped})
            cause = f"; after the split, a hook or --lf dropped {some(dropped)}" if dropped else ""
            problems.append(
                f"the shards of {stage or 'the run'} do not hold the tests that were split{cause}"
            )
    return shards


def _check(shards: list[ShardResults], found: Verification) -> None:
    ran = set[str]().union(*(shard.results for shard in shards))
    if len(ran) != sum(len(shard.results) for shard in shards):
        times = Counter(chain.from_iterable(shard.results for shard in shards))
        for shard in shards:
            for test in shard.results:
                if times[test] > 1:
                    found.doubled.setdefault(test, []).append(shard.name)
    expected = set[str]().union(*(shard.expected for shard in shards))
    for shard in shards:
        absent = [] if ran == expected else [test for test in shard.expected if test not in ran]
        found.missing.update(dict.fromkeys(absent, shard.name))
        if ran != expected:
            found.unplanned.update({test: shard.name for test in shard.results if test not in expected})
        found.doubled.update({test: [shard.name] * 2 for test in shard.repeated()})
        # Without a plan, nobody knows what a silent shard held.
        if not shard.attempts and (absent or shard.estimate is None):
            found.missing_shards.append(shard.name)
        for result in shard.bad():
            extra = result.extra or {}
            message = extra.get("message", "the shard ended while this test was running")
            found.failed.append(
                Failure(result.id, shard.name, result.outcome, extra.get("where", ""), message)
            )
        found.problems.extend(f"{shard.name}: {error}" for error in shard.errors())
    found.shards.extend(shards)


def verify(attempts: Sequence[Attempt], plans: Sequence[Planned] = ()) -> Verification:
    """Each stage is a run of its own. Without plans, the records' digests must prove the whole."""
    found = Verification([], [], {}, {}, {}, [], [])
    found.problems.extend(f"{a.file}: no id found for {some(a.unmatched)}" for a in attempts if a.unmatched)
    stages: dict[str | None, list[Attempt]] = {}
    for attempt in attempts:
        stages.setdefault(attempt.stage, []).append(attempt)
    for plan in plans:
        own = stages.pop(plan.stage, []) + (stages.pop(None, []) if len(plans) == 1 else [])
        _check(_by_plan(plan, sorted(own, key=lambda attempt: attempt.started), found.problems), found)
    for stage, own in stages.items():
        if plans:
            found.problems.append(f"{some([attempt.file for attempt in own])}: not from this plan's stage")
        elif any(attempt.group is None for attempt in own):
            raise ShardctlError(
                "JUnit XML does not say which tests should have run. Give the plan with --plan."
            )
        else:
            _check(_by_digests(stage, own, found.problems), found)
    if not attempts and not plans:
        found.problems.append("there are no results")
    return found


def unproven(attempts: Sequence[Attempt]) -> Verification:
    """JUnit files without a plan, each taken as a shard: enough for a report, and no proof."""
    found = Verification([], [], {}, {}, {}, [], [])
    for attempt in attempts:
        results = _latest([attempt])
        _check([ShardResults(attempt.file, list(results), results, [attempt])], found)
        found.problems.extend(
            [f"{attempt.file}: no id found for {some(attempt.unmatched)}"] * bool(attempt.unmatched)
        )
    return found
