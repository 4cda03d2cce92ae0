"""For launchers: select a shard, and build its command. The command line uses the same functions.

    from shardctl.api import Request, command, select

    request = Request(splits=3, group=2, split_group=2, test_list="l0.txt")
    tests = [test.id for test in select(request).tests]
    line = command(request).export

Bad input and any disagreement raise `ShardctlError`.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from shardctl.errors import ShardctlError, count, some
from shardctl.files import read_text, shown
from shardctl.ids import params_of
from shardctl.project import Project, split_tags
from shardctl.pytest_args import filters, narrows
from shardctl.sharding.algorithms import SETUP_AWARE
from shardctl.sharding.collection import collect
from shardctl.sharding.spec import Spec
from shardctl.sharding.split import Split, Splitter
from shardctl.sharding.testlist import TestList, read_test_list
from shardctl.waivers.grammar import Entry

if TYPE_CHECKING:
    from shardctl.sharding.command import Command

__all__ = ["Request", "Shard", "ShardTest", "ShardctlError", "command", "commands", "select"]

StrPath = str | os.PathLike[str]


class Request(NamedTuple):
    """The options of `shardctl select`. Paths count from `cwd`, the working directory by default."""

    splits: int | None = None
    group: int | None = None
    split_group: int | None = None
    splitting_algorithm: str | None = None
    durations_path: StrPath | None = None
    durations_dir: StrPath | None = None
    test_list: StrPath | None = None
    stage: str | None = None
    plan: StrPath | None = None
    pytest_command: str | None = None
    script_prefix: StrPath | None = None
    assume_functions: bool = False
    platforms: Sequence[str] = ()
    waives_file: StrPath | None = None
    pytest_args: Sequence[str] = ()
    cwd: StrPath | None = None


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
    waiver: dict[str, Any] | None


class Shard(NamedTuple):
    name: str
    group: int
    splits: int
    estimate: float
    tests: tuple[ShardTest, ...]
    inputs: dict[str, Any]
    notes: tuple[str, ...]


def _text(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def to_spec(request: Request) -> Spec:
    """Gather a request's inputs from all their sources, which must agree."""
    for rivals in (("test_list", "stage", "plan"), ("pytest_command", "script_prefix", "stage")):
        given = [f"--{name.replace('_', '-')}" for name in rivals if getattr(request, name) is not None]
        if len(given) > 1:
            raise ShardctlError(f"{' and '.join(given)} cannot be used together.")
    project = Project(Path(request.cwd or "."), _text(request.waives_file))
    durations = _text(request.durations_path)
    if request.stage is None:
        spec = Spec.of(project)
    else:
        from shardctl.stages.table import StageTable

        spec = StageTable(project).spec(request.stage)
        if durations:
            spec = spec._replace(durations=str(project.cwd / durations))
    spec = spec.given("--splits", splits=request.splits).given("--group", group=request.group)
    spec = spec.given("--splitting-algorithm", algorithm=request.splitting_algorithm)
    spec = spec.given("--durations-path", weak=True, durations=durations)
    spec, typed = spec.given_words("the arguments after --", request.pytest_args)
    spec, configured = spec.given_words("shardctl.yaml's args", spec.args, weak=True)
    spec = spec._replace(
        args=configured,
        extra_args=[*spec.extra_args, *typed],
        split_group=request.split_group,
        plan=_text(request.plan),
        platforms=[*spec.platforms, *split_tags(*request.platforms)],
        assume_functions=request.assume_functions,
    )
    if request.plan and (filters(typed) or narrows(spec.cwd, typed)):
        raise ShardctlError("a plan fixes its tests, so -k, -m and paths belong to `shardctl plan`.")
    if request.test_list is not None:
        spec = _with_list(spec, read_test_list(os.fspath(request.test_list), spec.cwd))
    if request.pytest_command is not None or request.script_prefix is not None:
        spec = _with_existing_command(spec, request)
    spec.check_group()
    return spec


def _with_list(spec: Spec, listing: TestList) -> Spec:
    """What `collect` wrote stands for its own arguments. Others may add to them, but not choose again."""
    stored, typed = list(listing.args), list(spec.extra_args)
    added = typed[len(stored) :] if typed[: len(stored)] == stored else typed
    if listing.suite and (filters(added) or narrows(spec.cwd, added)):
        raise ShardctlError(f"{listing.name} was collected without {' '.join(added)}. Collect it with that.")
    return spec._replace(test_list=listing, extra_args=[*stored, *added])


def _with_existing_command(spec: Spec, request: Request) -> Spec:
    from shardctl.sharding.existing import with_command
    from shardctl.sharding.shell import find_command

    text, source = request.pytest_command or "", "--pytest-command"
    if request.script_prefix is not None:
        path = "-" if request.script_prefix == "-" else spec.cwd / request.script_prefix
        text, source = find_command(read_text(path), shown(path)), f"the pytestCommand in {shown(path)}"
    elif text.lstrip().startswith("export pytestCommand="):
        text = find_command(text, source)
    folder = spec.cwd / request.durations_dir if request.durations_dir else spec.project.root / "durations"
    return with_command(spec, text, source, folder)


def to_split(spec: Spec, one_group: bool = False) -> Split:
    if spec.plan:
        from shardctl.sharding.plan import load_plan

        split = load_plan(spec)
    else:
        splitter = Splitter(spec)
        split = splitter.split(only=splitter.spec.group if one_group and not spec.expect else None)
    spec = split.spec
    if spec.group is None and (one_group or spec.split_group is not None):
        raise ShardctlError("say which shard with --group, or with a numbered --stage such as NAME-1.")
    if (
        spec.expect
        and spec.group
        and spec.expect.split("-")[1:] != split.expectation(spec.group).split("-")[1:]
    ):
        raise ShardctlError(
            "the tests or the durations have changed since this command was made, so it would "
            "refuse to start. Make it again with `shardctl command`."
        )
    return split


def _as_hooks_leave_it(split: Split, group: int) -> list[int]:
    """A hook that drops tests after the split may choose by what the shard holds, so let it."""
    spec, tests = split.spec, split.suite.tests
    if spec.test_list or spec.plan or spec.algorithm == SETUP_AWARE or all(t.renamed != "" for t in tests):
        return split.running(group)
    options = {"splits": spec.splits, "group": group, "splitting_algorithm": spec.algorithm}
    real = collect(spec, split=options | ({"durations_path": spec.durations} if spec.durations else {}))
    position = {test.id: index for index, test in enumerate(tests)}
    if position.keys() != {test.id for test in real.tests}:
        raise ShardctlError("pytest collected different ids twice in a row, so no shard can be predicted.")
    for test in real.tests:
        tests[position[test.id]] = test
    return split.running(group)


def _shard_test(split: Split, index: int, group: int) -> ShardTest:
    test, described = split.suite.tests[index], None
    if waiver := split.waiver(index, group):
        from shardctl.waivers.matching import Waivers

        described = Waivers.of(split.spec.project).describe(waiver)
    entry = test.entry or Entry(test.id)
    return ShardTest(
        id=test.runs_as,
        params=params_of(test.id),
        estimate=split.seconds[index],
        guessed=index in split.guessed,
        line=entry.raw or None,
        timeout=entry.timeout,
        isolation=entry.isolation,
        waiver=described,
    )


def select(request: Request, expect_one: bool = False) -> Shard:
    """The tests that pytest-split will run in one shard, in its order."""
    spec = to_spec(request)
    if spec.one_test and spec.split_group is None:  # a launcher prepares for that test, so no guess will do
        spec = spec._replace(split_group=spec.group)
    split = to_split(spec, one_group=True)
    spec, group = split.spec, split.spec.group or 1
    name, tags = spec.shard_name(group), spec.tags(group)
    tests = [_shard_test(split, index, group) for index in _as_hooks_leave_it(split, group)]
    if expect_one and len(tests) != 1:
        held = f": {some([test.id for test in tests])}" if tests else ""
        raise ShardctlError(
            f"{name} must hold exactly one test, but holds {count(len(tests), 'test')}{held}."
        )
    inputs = {
        "algorithm": spec.algorithm,
        "durations": None if spec.plan else spec.durations and shown(spec.cwd / spec.durations),
        "test_list": spec.test_list and spec.test_list.name,
        "plan": spec.plan,
        "stage": spec.stage,
        "platforms": sorted(tags),
        "pytest_args": [*spec.args, *spec.extra_args],
        "sources": dict(spec.sources),
    }
    empty = [] if tests else [f"group {group} of {spec.splits} is empty."]
    estimate = split.estimates[group - 1]
    return Shard(name, group, len(split.groups), estimate, tuple(tests), inputs, (*spec.notes, *empty))


def commands(
    request: Request, *, guard: bool = True, record: str | None = None, output_dir: str | None = None
) -> "list[Command]":
    """The command of the request's group or, without a group, of every shard from one split."""
    from shardctl.sharding.command import Commands

    return Commands(to_split(to_spec(request)), guard, record).requested(output_dir)


def command(
    request: Request, *, guard: bool = True, record: str | None = None, output_dir: str | None = None
) -> "Command":
    """The command of one shard."""
    first, *others = commands(request, guard=guard, record=record, output_dir=output_dir)
    if others:
        raise ShardctlError("the request names no group. `commands` gives every shard's command.")
    return first
