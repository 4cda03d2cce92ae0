"""Where each CI system's pipeline goes, how its text is made, and what is left for the user to do."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from shardctl.files import read_text, shown
from shardctl.pipeline.folder import DEFAULT_FOLDER
from shardctl.shell import quote
from shardctl.tasks.init.ci.gitlab import INCLUDED, TheirPipeline
from shardctl.tasks.init.ci.outline import Outline, System
from shardctl.tasks.init.ci.quoting import for_github, for_groovy, for_yaml
from shardctl.tasks.init.pytest_split import SIGNATURE

#: Marks the one place that the user has to fill in, if shardctl's address is unknown.
_FILL_IN = "FILL-IN"
#: GitLab's default limit, in which each job of a matrix counts. The verdict needs the plans and the shards.
_GITLAB_MAX_NEEDS = 50
_GITLAB_PLAN_JOBS = 2


class PipelineFile(NamedTuple):
    path: Path
    text: str
    #: What the user has to do before the steps that all systems share, and after them.
    first_steps: Sequence[str]
    last_step: str
    #: The new text of other files.
    other_edits: Mapping[Path, str] = {}


def pipeline_file(system: System, outline: Outline) -> PipelineFile:
    makers = {System.GITHUB: _for_github, System.GITLAB: _for_gitlab, System.JENKINS: _for_jenkins}
    return makers[system](outline)


def _for_github(outline: Outline) -> PipelineFile:
    path = outline.top / ".github/workflows/shardctl.yml"
    steps = _steps_for_resources(outline, "runners with the label")
    if outline.shardctl and outline.shardctl.on_github:
        repository, ref = outline.shardctl.on_github, outline.shardctl.ref
    else:
        repository, ref = f"{_FILL_IN}/shardctl", "main"
        steps.insert(
            0, f"Replace {_FILL_IN} in {shown(path)} with the owner of shardctl's repository on GitHub."
        )
    secrets = [f'"{name}": ${{{{ toJSON(secrets.{name}) }}}}' for name in outline.secrets]
    text = _render(
        "github.yml",
        outline,
        workflow=f"{repository}/.github/workflows/pipeline.yml@{ref}",
        runners=json.dumps({runner: runner for runner in outline.runners}),
        variables=f"{{ {', '.join(secrets)} }}",
    )
    return PipelineFile(path, text, steps, "Commit and push. Make `shardctl gate` a required check.")


def _for_gitlab(outline: Outline) -> PipelineFile:
    """Beside a pipeline that the project has already, ours goes into a file that this one includes."""
    main = outline.top / ".gitlab-ci.yml"
    if not is_theirs(main):
        return _gitlab_file(outline, main, stands_alone=True, stage="test")
    theirs = TheirPipeline(main)
    file = _gitlab_file(outline, outline.top / INCLUDED, stands_alone=False, stage=theirs.stage_for_tests)
    if theirs.includes_ours:
        return file
    steps = list(file.first_steps)
    if not theirs.may_run_for_merge_requests:
        steps.append("If you turn to merge request pipelines later, take the rules out of the `include`.")
    elif not theirs.has_workflow:
        steps.append("shardctl's jobs run in merge request pipelines too. See that your other checks do.")
    if theirs.has_includes:
        step = f"Add this to `include` in {shown(main)}: {theirs.entry_for_ours}"
        return file._replace(first_steps=[step, *steps])
    return file._replace(first_steps=steps, other_edits={main: theirs.text_with_include()})


def _gitlab_file(outline: Outline, path: Path, stands_alone: bool, stage: str) -> PipelineFile:
    steps = _steps_for_address(outline, path) + _steps_for_resources(outline, "runners with the tag")
    shards = sum(len(jobs.shards) for jobs in outline.jobs)
    can_need_all = (_GITLAB_PLAN_JOBS + shards) * len(outline.pythons) <= _GITLAB_MAX_NEEDS
    if not can_need_all:
        steps.append(
            "With so many shards, the verdict is in .post. Move any deployment there, with `needs` on it."
        )
    text = _render("gitlab.yml", outline, stands_alone=stands_alone, stage=stage, can_need_all=can_need_all)
    return PipelineFile(path, text, steps, "Commit and push. Turn on `Pipelines must succeed`.")


def _for_jenkins(outline: Outline) -> PipelineFile:
    path = outline.top / "Jenkinsfile"
    if is_theirs(path):
        path = outline.top / "Jenkinsfile.shardctl"
    steps = _steps_for_address(outline, path) + _steps_for_resources(outline, "agents with the label")
    steps.append("Install the plugins Job Cacher, JUnit and Pipeline Utility Steps.")
    if len(outline.pythons) > 1:
        steps.append(f"The old job ran {len(outline.pythons)} Pythons. This one runs the agents' python3.")
    last_step = f"Commit and push. Make a multibranch pipeline of {path.name}."
    labels = [f"{label}: {label}" for label in map(for_groovy, outline.runners)]
    secrets = [
        f"string(credentialsId: {name}, variable: {name})" for name in map(for_groovy, outline.secrets)
    ]
    text = _render(
        "Jenkinsfile", outline, labels=f"[{', '.join(labels) or ':'}]", secrets=f"[{', '.join(secrets)}]"
    )
    return PipelineFile(path, text, steps, last_step)


def is_theirs(path: Path) -> bool:
    return path.exists() and SIGNATURE not in read_text(path)


def _steps_for_address(outline: Outline, path: Path) -> list[str]:
    if outline.shardctl is None:
        return [f"Replace {_FILL_IN} in {shown(path)} with the URL of shardctl's repository."]
    if outline.shardctl.is_on_this_machine:
        return [
            f"Only this machine has {outline.shardctl.url}. For other machines, change it in {shown(path)}."
        ]
    return []


def _steps_for_resources(outline: Outline, machines: str) -> list[str]:
    steps = []
    if outline.runners:
        steps.append(f"The stages with GPUs wait for {machines} {' or '.join(outline.runners)}.")
    if outline.secrets:
        steps.append(f"Give your CI these secrets: {', '.join(outline.secrets)}.")
    return steps


def _render(template: str, outline: Outline, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        # GitHub and Groovy have their own uses for braces.
        variable_start_string="[[",
        variable_end_string="]]",
        block_start_string="[%",
        block_end_string="%]",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(shell=quote, yaml=for_yaml, github=for_github, groovy=for_groovy)
    return environment.get_template(f"{template}.jinja").render(
        outline=outline,
        signature=SIGNATURE,
        pipeline_folder=DEFAULT_FOLDER,
        requirement=outline.shardctl.for_pip if outline.shardctl else f"git+{_FILL_IN}",
        **values,
    )
