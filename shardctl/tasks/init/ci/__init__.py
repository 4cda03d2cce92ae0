"""Writes a CI pipeline for the project as it is.

    address     where the CI gets shardctl from
    installing  how it installs the project
    outline     all that a pipeline says, on whichever system
    systems     where each system's file goes, and its template
    gitlab      the pipeline that a project on GitLab has already
    quoting     users' text in YAML and Groovy

The templates are thin. What the jobs do is in `tasks/ci/`.
"""

import difflib
from collections.abc import Iterator

from shardctl.config.project import Project
from shardctl.config.settings import CONFIG_NAME
from shardctl.errors import ShardctlError
from shardctl.files import read_text, shown
from shardctl.tasks.init.ci.outline import PipelineRequest, outline_of
from shardctl.tasks.init.ci.systems import PipelineFile, is_theirs, pipeline_file
from shardctl.tasks.init.repository import open_repository
from shardctl.tasks.init.writing import text_or_empty, write_if_changed

_MODULE_LAUNCHER = "launcher: [python, -m]"


def write_pipeline(project: Project, request: PipelineRequest) -> Iterator[str]:
    """Yields what it found, what it did, and what the user should do next."""
    with open_repository(project) as repo:
        outline = outline_of(project, repo, request)
    file = pipeline_file(request.system, outline)
    changes = _changes(file, request.force)
    yield from outline.findings
    if file.path.exists() and not changes:
        yield f"{shown(file.path)} is up to date"
    else:
        yield from write_if_changed(file.path, file.text)
        yield from changes
    for path, text in file.other_edits.items():
        yield from write_if_changed(path, text)
    steps = [*file.first_steps, *outline.steps, file.last_step]
    if outline.as_module and not project.settings.pytest.launcher:
        if project.settings.fingerprint is None:
            yield from _add_module_launcher(project)
        else:
            steps.insert(
                0, f"Add `{_MODULE_LAUNCHER}` under `pytest` in {CONFIG_NAME}, as the old command had."
            )
    yield f"each pipeline starts with: shardctl ci plan {outline.plan}".rstrip()
    yield ""
    yield "Next:"
    for number, step in enumerate(steps, 1):
        yield f"  {number}. {step}"


def _add_module_launcher(project: Project) -> Iterator[str]:
    """To a project that has no settings yet, but perhaps a file of comments."""
    path = project.root / CONFIG_NAME
    lines = [*text_or_empty(path).splitlines(), "pytest:", f"  {_MODULE_LAUNCHER} # as in `python -m pytest`"]
    return write_if_changed(path, "\n".join(lines) + "\n")


def _changes(file: PipelineFile, force: bool) -> list[str]:
    """The lines that replacing the file takes out and puts in. The user may have edited it since."""
    if not file.path.exists():
        return []
    if is_theirs(file.path):
        raise ShardctlError(f"{shown(file.path)} is not from `shardctl init`. Rename it first.")
    compared = difflib.unified_diff(read_text(file.path).splitlines(), file.text.splitlines(), n=0)
    changes = [line for line in list(compared)[2:] if not line.startswith("@@")]  # less the headings
    if changes and not force:
        raise ShardctlError(
            "\n".join([f"{shown(file.path)} differs. --force makes these changes:", *changes])
        )
    return changes
