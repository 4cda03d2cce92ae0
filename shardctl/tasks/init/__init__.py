"""Sets a project up, in steps that each have a file here.

Every step is safe to repeat. It does its work as it is iterated, and yields a line for each thing that it
changed, so that the user learns of those even if a later step fails.
"""

from collections.abc import Iterator

from shardctl.config.project import Project
from shardctl.config.settings import DEFAULT_DURATIONS
from shardctl.durations.file import setups_path
from shardctl.files import relative
from shardctl.tasks.init.commit_hook import install_commit_hook
from shardctl.tasks.init.merge_driver import install_merge_driver
from shardctl.tasks.init.pytest_split import SIGNATURE, PresentUse, ci_files
from shardctl.tasks.init.repository import open_repository, top_of
from shardctl.tasks.init.starter_files import write_starter_files


def install(project: Project) -> Iterator[str]:
    with open_repository(project) as repo:
        yield from write_starter_files(project)
        yield from install_merge_driver(project, repo)
        yield from install_commit_hook(project, repo)


def way_from_pytest_split(project: Project) -> list[str]:
    """What was found of pytest-split, and the next step. Empty if there is none, or if it has been taken."""
    with open_repository(project) as repo:
        top = top_of(repo)
    files = ci_files(top, project.cwd)
    is_ours = setups_path(project.cwd / DEFAULT_DURATIONS).exists()
    if is_ours or any(SIGNATURE in text for text in files.values()):
        return []
    found = PresentUse(top, project.cwd, files).findings()
    if not found:
        return []
    names = " ".join(relative(path, top) for path in files).lower()
    system = next((name for name in ("github", "gitlab", "jenkins") if name in names), "github")
    return [*found, f"Next: `shardctl init --ci {system}` writes a pipeline from this."]
