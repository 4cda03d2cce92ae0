"""All that a pipeline says, on whichever CI system."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import git

from shardctl.config.project import Project
from shardctl.config.settings import Stage, Trigger
from shardctl.config.shards import Algorithm, shard_name
from shardctl.enums import StrEnum
from shardctl.errors import ShardctlError
from shardctl.files import relative
from shardctl.results.session import THIS_PYTHON
from shardctl.sharding.options import settle
from shardctl.sharding.request import Request
from shardctl.shell import quote
from shardctl.stages.matrix import timeout_minutes
from shardctl.suite.pytest_args import may_take_value
from shardctl.tasks.init.ci.address import Address, installed_address, parse_address
from shardctl.tasks.init.ci.installing import install_commands
from shardctl.tasks.init.pytest_split import PresentUse, ci_files
from shardctl.tasks.init.repository import default_branch, top_of
from shardctl.tasks.requests import inputs_of

_DEFAULT_SPLITS = 4
#: A path such as tests/test_*.py, which pytest leaves to the shell.
_GLOB = r"[\w.][\w./*?-]*"


class System(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"
    JENKINS = "jenkins"


class PipelineRequest(NamedTuple):
    """The options of `shardctl init --ci`. None stands for one that was not given."""

    system: System
    to_split: Request = Request()
    install: str | None = None
    repository: str | None = None
    force: bool = False


class JobGroup(NamedTuple):
    """The shards of one stage, or of a project without stages."""

    name: str
    shards: Sequence[str]
    #: The label of the machines that have its GPUs. None if any machine will do.
    runner: str | None = None
    #: In minutes.
    timeout: int | None = None
    is_post_merge: bool = False


class Outline(NamedTuple):
    #: The repository's folder, and the one that the jobs work in, named from there.
    top: Path
    folder: str
    default_branch: str
    pythons: Sequence[str]
    #: Labels of GitHub's runners.
    systems: Sequence[str]
    #: None if the user has to fill it in.
    shardctl: Address | None
    install: Sequence[str]
    #: The options of `ci plan`, for a shell.
    plan: str
    #: The old command says `python -m pytest`.
    as_module: bool
    jobs: Sequence[JobGroup]
    secrets: Sequence[str]
    #: For the user: what was found in the project, and what is theirs to do on any system.
    findings: Sequence[str]
    steps: Sequence[str]

    @property
    def runners(self) -> list[str]:
        return sorted({jobs.runner for jobs in self.jobs if jobs.runner})


def outline_of(project: Project, repo: git.Repo, request: PipelineRequest) -> Outline:
    top = top_of(repo)
    to_split = request.to_split
    if project.settings.stages and to_split.splits is None:
        use = PresentUse(top, project.cwd, files={})  # the stages say it all
        jobs = _jobs_of_stages(project)
    else:
        use = PresentUse(top, project.cwd, ci_files(top, project.cwd))
        to_split = _split_without_stages(use, to_split)
        jobs = [_jobs_without_stages(to_split)]

    steps = use.steps()
    if request.install is None:
        install = install_commands(top, project.cwd, use.job, to_split.pytest_args)
        steps.insert(
            0, f"Check that this installs what your tests need: {' && '.join(install) or '(nothing)'}"
        )
    else:
        install = request.install.splitlines()
    return Outline(
        top=top,
        folder=relative(project.cwd, top),
        default_branch=default_branch(repo),
        pythons=use.job.pythons or [THIS_PYTHON],
        systems=use.job.systems or ["ubuntu-latest"],
        shardctl=parse_address(request.repository) if request.repository else installed_address(),
        install=install,
        plan=_plan_options(to_split),
        as_module=use.command is not None and use.command.as_module,
        jobs=jobs,
        secrets=project.settings.pytest.secrets,
        findings=use.findings(),
        steps=steps,
    )


def _split_without_stages(use: PresentUse, given: Request) -> Request:
    if given.splits is None:
        use.refuse_other_folder()
    request = use.filled_in(given)
    options = settle(inputs_of(request)).split_options  # which checks them, and hears pytest's addopts
    request = request._replace(splits=options.splits or _DEFAULT_SPLITS)
    if (
        options.given_by["algorithm"] == "default"
    ):  # few suites are known to pass with their neighbours parted
        return request._replace(splitting_algorithm=Algorithm.CHUNKS)
    return request


def _jobs_without_stages(request: Request) -> JobGroup:
    assert request.splits
    return JobGroup("shards", [shard_name(None, group) for group in range(1, request.splits + 1)])


def _jobs_of_stages(project: Project) -> list[JobGroup]:
    stages = [stage for stage in project.settings.stages if stage.when is not Trigger.ON_DEMAND]
    if not any(stage.when is Trigger.PRE_MERGE for stage in stages):
        raise ShardctlError("no stage is pre-merge, so a pull request's pipeline would run nothing.")
    return [_job_group(stage) for stage in stages]


def _job_group(stage: Stage) -> JobGroup:
    return JobGroup(
        name=stage.name,
        shards=stage.shards,
        runner=stage.platforms[0] if stage.gpus else None,
        timeout=timeout_minutes(stage) if stage.timeout else None,
        is_post_merge=stage.when is Trigger.POST_MERGE,
    )


def _plan_options(request: Request) -> str:
    values = {
        "--splits": request.splits,
        "--splitting-algorithm": request.splitting_algorithm,
        "--durations-path": request.durations_path,
    }
    words = [quote(f"{option}={value}") for option, value in values.items() if value is not None]
    if request.pytest_args:
        words.append("--")
    for before, word in pairwise(["", *request.pytest_args]):
        is_for_the_shell = re.fullmatch(_GLOB, word) and not may_take_value(before)
        words.append(word if is_for_the_shell else quote(word))
    return " ".join(words)
