"""All that a pipeline says, on whichever CI system."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import git

from shardctl.config.project import Project
from shardctl.config.settings import Stage, Trigger
from shardctl.config.shards import shard_name
from shardctl.enums import StrEnum
from shardctl.errors import ShardctlError
from shardctl.files import relative
from shardctl.sharding.options import settle
from shardctl.sharding.request import Request
from shardctl.shell import quote
from shardctl.stages.matrix import timeout_minutes
from shardctl.tasks.init.ci.address import Address, installed_address, parse_address
from shardctl.tasks.init.ci.installing import install_commands
from shardctl.tasks.init.pytest_split import PresentUse
from shardctl.tasks.init.repository import default_branch, top_of
from shardctl.tasks.requests import inputs_of

_DEFAULT_SPLITS = 4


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
    python: str
    #: None if the user has to fill it in.
    shardctl: Address | None
    install: Sequence[str]
    #: The options of `ci plan`, for a shell.
    plan: str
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
    found: list[str] = []
    steps: list[str] = []
    if project.settings.stages and to_split.splits is None:
        jobs = _jobs_of_stages(project)
    else:
        use = PresentUse(top, project.cwd)
        to_split = use.filled_in(to_split)
        if to_split.splits is None:
            to_split = to_split._replace(splits=_DEFAULT_SPLITS)
        splits = settle(inputs_of(to_split)).split_options.require_splits()  # this checks the options
        jobs = [JobGroup("shards", [shard_name(None, group) for group in range(1, splits + 1)])]
        found, steps = use.findings(), use.steps()

    install = _install(top, project.cwd, request.install)
    if request.install is None:
        steps.insert(
            0, f"Check that this installs what your tests need: {' && '.join(install) or '(nothing)'}"
        )
    return Outline(
        top=top,
        folder=relative(project.cwd, top),
        default_branch=default_branch(repo),
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        shardctl=parse_address(request.repository) if request.repository else installed_address(),
        install=install,
        plan=" ".join(map(quote, _plan_options(to_split))),
        jobs=jobs,
        secrets=project.settings.pytest.secrets,
        findings=found,
        steps=steps,
    )


def _install(top: Path, cwd: Path, given: str | None) -> list[str]:
    if given is not None:
        return given.splitlines()
    if (top / ".gitmodules").is_file():
        return ["git submodule update --init --recursive", *install_commands(cwd)]
    return install_commands(cwd)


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


def _plan_options(request: Request) -> list[str]:
    values = {
        "--splits": request.splits,
        "--splitting-algorithm": request.splitting_algorithm,
        "--durations-path": request.durations_path,
    }
    words = [f"{option}={value}" for option, value in values.items() if value is not None]
    if request.pytest_args:
        words += ["--", *request.pytest_args]
    return words
