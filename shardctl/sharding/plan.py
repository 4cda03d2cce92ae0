"""A plan pins a split, so that later durations cannot change it. This turns each into the other."""

from collections.abc import Sequence
from pathlib import Path

from shardctl.checkout.source import checkout_of
from shardctl.config.project import Project
from shardctl.config.settings import CONFIG_NAME
from shardctl.digests import digest
from shardctl.errors import ShardctlError
from shardctl.files import reached_from, read_text, relative, shown, split_lines
from shardctl.sharding.agreement import Agreement
from shardctl.sharding.destination import Destination
from shardctl.sharding.options import Options, SplitOptions
from shardctl.sharding.plan_file import Plan, PlannedPytest, PlannedShard, plan_text, read_plan
from shardctl.sharding.setup_aware.terms import Payments
from shardctl.sharding.split import Split
from shardctl.suite.grammar import format_entry, parse_line
from shardctl.suite.invocation import Invocation
from shardctl.suite.tests import Suite, Test


def _definition(project: Project, stage_name: str | None) -> dict[str, str]:
    """A digest of the settings, and of the stage's list, for each of those files that is on this machine."""
    settings = project.settings
    if settings.fingerprint is None:
        return {}
    stage = next((stage for stage in settings.stages if stage.name == stage_name), None)
    if stage is None:
        return {CONFIG_NAME: settings.fingerprint}
    digests = {CONFIG_NAME: stage.fingerprint}
    list_file = stage.test_db.file if stage.test_db else stage.test_list
    if list_file and (project.root / list_file).is_file():
        lines = map(str.strip, split_lines(read_text(project.root / list_file)))
        digests[list_file] = digest(line for line in lines if line)
    return digests


def _list_line(test: Test) -> str | None:
    if test.entry is None:
        return None
    if test.entry.marker:  # its bug may be a link in the comment
        return format_entry(test.entry)
    return format_entry(test.entry._replace(comment=""))


def _planned_shard(split: Split, group: int) -> PlannedShard:
    indexes, tests = split.members[group - 1], split.assigned(group)
    shard = PlannedShard(
        estimate=round(split.estimates[group - 1], 6),
        tests=[test.id for test in tests],
        seconds=[round(split.seconds[index], 6) for index in indexes],
        guessed=[position for position, index in enumerate(indexes) if index in split.guessed],
        entries=list(map(_list_line, tests)) if split.suite.is_from_list else [],
        details={test.id: details for test in tests if (details := test.details())},
    )
    if not split.payments:
        return shard
    payments = split.payments[group - 1]
    if not payments.prices:
        return shard._replace(needs=[])
    return shard._replace(needs=payments.needs, prices=payments.prices)


def dump_plan(split: Split) -> str:
    project, pytest, destination = split.options.project, split.options.pytest, split.options.destination
    project.refuse_secrets("the plan", [*pytest.args, *split.launcher, *pytest.env.values()])
    plan = Plan(
        digest=split.digest,
        algorithm=split.algorithm,
        cwd=relative(pytest.cwd, project.root),
        pytest=PlannedPytest(
            args=pytest.configured_args,
            extra_args=pytest.typed_args,
            env=pytest.env,
            launcher=split.launcher,
            stage=destination.stage,
            platforms=destination.platforms,
            test_timeout=pytest.test_timeout,
            own_list_option=pytest.list_option,
        ),
        files=split.suite.files,
        definition=_definition(project, destination.stage),
        scopes=split.suite.scopes,
        source=split.source or checkout_of(project).source.id,
        has_imposed_order=split.suite.has_imposed_order,
        shards=[_planned_shard(split, group) for group in split.group_numbers],
    )
    return plan_text(plan)


def _refuse_outdated(project: Project, plan: Plan, file: Path) -> None:
    now = _definition(project, plan.pytest.stage)
    for name, then in plan.definition.items():
        if now.get(name, then) != then:
            raise ShardctlError(f"{name} has changed since {shown(file)} was made. Plan, or run, anew.")


def _tests_of(shard: PlannedShard) -> list[Test]:
    if not (shard.entries or shard.details):  # the usual case, which every shard pays for at its start
        return [Test(test_id, test_id) for test_id in shard.tests]
    tests = []
    lines = shard.entries or [None] * len(shard.tests)
    for test_id, line in zip(shard.tests, lines, strict=True):
        entry = parse_line(line or "")
        tests.append(Test.from_details(test_id, shard.details.get(test_id, {}), entry))
    return tests


def _scopes_of_entries(project: Project, tests: list[Test]) -> list[str]:
    """Format 1 has only each test's line of the list."""
    named = {project.test_name(test.entry.test) for test in tests if test.entry}
    return sorted(named - {test.name for test in tests} - {test.id for test in tests})


def _payments_of(plan: Plan) -> list[Payments]:
    payments = []
    for shard in plan.shards:
        if shard.needs is not None:
            needs = list(map(tuple, shard.needs)) or [()] * len(shard.tests)
            payments.append(Payments(needs, list(shard.prices)))
    return payments


def _split_of(plan: Plan, options: Options) -> Split:
    """The suite holds the first shard's tests, then the second's, and so on."""
    tests: list[Test] = []
    members: list[range] = []
    guessed: set[int] = set()
    for shard in plan.shards:
        own = range(len(tests), len(tests) + len(shard.tests))
        members.append(own)
        guessed.update(own[position] for position in shard.guessed)
        tests += _tests_of(shard)
    scopes = plan.scopes
    if scopes is None:
        scopes = _scopes_of_entries(options.project, tests)
    return Split(
        options=options,
        suite=Suite(tests, plan.files, scopes=scopes, has_imposed_order=plan.has_imposed_order),
        algorithm=plan.algorithm,
        members=members,
        estimates=[shard.estimate for shard in plan.shards],
        seconds=[time for shard in plan.shards for time in shard.seconds],
        guessed=frozenset(guessed),
        source=plan.source,
        payments=_payments_of(plan),
    )


def load_plan(
    project: Project,
    path: str,
    cwd: Path,
    agreement: Agreement,
    more_args: Sequence[str] = (),
    more_platforms: Sequence[str] = (),
) -> Split:
    """The split in a plan file, whose `path` counts from `cwd`. The plan must agree with `agreement`."""
    file = cwd / path
    plan = read_plan(file)
    _refuse_outdated(project, plan, file)
    agreement = agreement.copy()
    agreement.splits.require(shown(file), len(plan.shards))
    agreement.algorithm.require(shown(file), plan.algorithm)
    agreement.check_group()
    pytest = Invocation(
        project=project,
        cwd=(project.root / plan.cwd).resolve(),
        env=plan.pytest.env,
        launcher=plan.pytest.launcher,
        configured_args=plan.pytest.args,
        typed_args=[*plan.pytest.extra_args, *more_args],
        list_option=plan.pytest.own_list_option,
        test_timeout=plan.pytest.test_timeout,
    )
    options = Options(
        pytest=pytest,
        destination=Destination(project, plan.pytest.stage, [*plan.pytest.platforms, *more_platforms]),
        split_options=SplitOptions(
            splits=len(plan.shards),
            group=agreement.group.value,
            algorithm=plan.algorithm,
            durations=None,
            given_by=agreement.given_by,
        ),
        plan=reached_from(pytest.cwd, path, given_in=cwd),
    )
    return _split_of(plan, options)
