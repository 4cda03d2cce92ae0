"""The first step: gathers what a request, its stage and shardctl.yaml say."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.config.settings import Stage
from shardctl.digests import Expectation
from shardctl.errors import ShardctlError
from shardctl.sharding.agreement import Agreement
from shardctl.sharding.destination import Destination
from shardctl.sharding.request import Request
from shardctl.suite.from_list import Guessing
from shardctl.suite.invocation import Invocation
from shardctl.suite.list_files import read_test_list
from shardctl.suite.pytest_args import filters, narrows, refuse_cache_options
from shardctl.suite.testlist import TestList
from shardctl.text import comma_separated


class StageInputs(NamedTuple):
    """What --stage stands for."""

    stage: Stage
    #: None if it names the whole stage.
    group: int | None
    test_list: TestList | None


class KeptFromCommand(NamedTuple):
    """What a pytestCommand that the inputs were read from must keep when it is written again."""

    #: Its arguments, less pytest-split's and the guard's. Its paths are those of the host that runs it.
    args: Sequence[str]
    #: It needs nothing from a shell but its words.
    is_plain: bool
    notes: Sequence[str]
    #: The word that starts pytest, perhaps with a path.
    program: str = "pytest"


class Inputs(NamedTuple):
    pytest: Invocation
    destination: Destination
    #: It has yet to hear the plan or, without one, pytest's own configuration.
    agreement: Agreement
    test_list: TestList | None
    guessing: Guessing
    #: A plan file, from where pytest runs.
    plan: str | None
    existing: KeptFromCommand | None = None
    #: What the existing command's guard expects.
    expectation: Expectation | None = None


def gather(project: Project, request: Request) -> Inputs:
    """For a request that names no stage. Its pytest runs in the working directory."""
    settings, agreement = project.settings.pytest, Agreement(request.split_group, [project.cwd])
    agreement.durations.suggest("--durations-path", request.durations_path)
    typed = _hear_request(agreement, request)
    agreement.suggest_args("shardctl.yaml's args", settings.args)
    if request.plan and _chooses_tests(project, typed):
        raise ShardctlError("a plan fixes its tests, so -k, -m and paths belong to `shardctl plan`.")
    if request.plan:
        refuse_cache_options(typed)
    test_list = None
    if request.test_list is not None:
        test_list = read_test_list(os.fspath(request.test_list), project.cwd, project.secrets)
        typed = _after_own_args(project, test_list, typed)
    agreement.check_group()
    pytest = Invocation.configured(project, settings, project.cwd, typed)
    destination = Destination(project, None, comma_separated(*request.platforms))
    plan = os.fspath(request.plan) if request.plan else None
    guessing = _guessing(project, request, launcher_acts=False)
    return Inputs(pytest, destination, agreement, test_list, guessing, plan)


def gather_stage(
    project: Project, request: Request, named: StageInputs, launcher_acts: bool = False
) -> Inputs:
    """A stage's pytest runs in the project's base folder. Only its durations can be overridden."""
    stage, agreement = named.stage, Agreement(request.split_group, [project.base, project.cwd])
    given_by = f"the stage {request.stage}"
    agreement.splits.require(given_by, stage.splits)
    agreement.group.require(given_by, named.group)
    agreement.algorithm.require(given_by, stage.algorithm)
    if request.durations_path:
        agreement.durations.suggest("--durations-path", project.cwd / request.durations_path)
    if stage.durations:
        agreement.durations.suggest(given_by, project.from_base(stage.durations))
    agreement.suggest_args(f"the args of {stage.name}", stage.pytest.args)
    typed = _hear_request(agreement, request)
    if named.test_list:
        typed = [*named.test_list.args, *typed]
    agreement.check_group()
    pytest = Invocation.configured(project, stage.pytest, project.base, typed)
    destination = Destination(project, stage.name, [*stage.platforms, *comma_separated(*request.platforms)])
    guessing = _guessing(project, request, launcher_acts)
    return Inputs(pytest, destination, agreement, named.test_list, guessing, plan=None)


def _guessing(project: Project, request: Request, launcher_acts: bool) -> Guessing:
    if request.assume_functions or project.settings.assume_functions:
        return Guessing.ALWAYS
    if launcher_acts or request.split_group is not None:
        return Guessing.NEVER
    return Guessing.IF_FILES_ARE_ABSENT


def _hear_request(agreement: Agreement, request: Request) -> list[str]:
    """Returns the arguments after `--`, less pytest-split's."""
    agreement.splits.require("--splits", request.splits)
    agreement.group.require("--group", request.group)
    agreement.algorithm.require("--splitting-algorithm", request.splitting_algorithm)
    return agreement.require_args("the arguments after --", request.pytest_args)


def _chooses_tests(project: Project, args: Sequence[str]) -> bool:
    return bool(filters(args)) or narrows(project.cwd, args)


def _after_own_args(project: Project, test_list: TestList, typed: list[str]) -> list[str]:
    """What `collect` wrote stands for its own arguments. Others may add to them, but not choose again."""
    own = list(test_list.args)
    added = typed
    if typed[: len(own)] == own:  # the user has repeated them
        added = typed[len(own) :]
    if test_list.collected and _chooses_tests(project, added):
        raise ShardctlError(
            f"{test_list.name} was collected without {' '.join(added)}. Collect it with that."
        )
    return [*own, *added]
