"""Removes a bug's waivers, and says how to have CI run the tests that this sets free."""

from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.edit import Edit, apply_edit
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.removing import remove_waivers
from shardctl.waivers.subjects import GivenTests, read_subjects


class Unwaived(NamedTuple):
    edit: Edit
    #: The /bot comment that runs the tests, if any stage does.
    bot_line: str | None


def unwaive(project: Project, typed_bug: str, tests: GivenTests, *, any_bug: bool, dry_run: bool) -> Unwaived:
    """Remove the bug's waivers of these tests or, if none is given, all of them."""
    bug = Bugs(project).parse(typed_bug)
    subjects = read_subjects(project, tests, advice=" To remove all of the bug's waivers, pass --all.")

    def without_waivers(file: WaivesFile) -> Edit:
        return remove_waivers(project, file, bug, subjects, platform=tests.platform, any_bug=any_bug)

    edit = apply_edit(project, without_waivers, dry_run)
    if not project.settings.stages:
        return Unwaived(edit, bot_line=None)
    from shardctl.stages.after_unwaive import verifying_run  # all of sharding, for stages only

    run = verifying_run(project, edit)
    return Unwaived(edit._replace(notes=edit.notes + run.notes), run.bot_line)
