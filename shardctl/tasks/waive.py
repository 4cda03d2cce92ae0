"""Waives tests for a bug."""

from datetime import date

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.suite.grammar import Entry, Marker
from shardctl.waivers.adding import add_waivers
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.edit import Edit, apply_edit
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.platforms import allowed_platforms, unknown_platform
from shardctl.waivers.subjects import GivenTests, as_plugin_names_it, read_subjects


def waive(
    project: Project,
    typed_bug: str,
    tests: GivenTests,
    *,
    marker: Marker,
    until: date | None,
    relink: bool,
    check_tests: bool,
    dry_run: bool,
) -> Edit:
    """Add a waiver for each of the tests or, if any is refused, for none."""
    bug = Bugs(project).parse(typed_bug)
    subjects = [as_plugin_names_it(project, subject) for subject in read_subjects(project, tests)]
    if not subjects:
        raise ShardctlError("give the tests to waive: as arguments, on stdin, or with --junit.")
    _check_platforms(project, subjects)
    comment = ""
    if until:
        comment = f"until={until}"
    wanted = [subject._replace(marker=marker, reason=bug.text, comment=comment) for subject in subjects]

    def with_waivers(file: WaivesFile) -> Edit:
        return add_waivers(project, file, wanted, relink=relink, check_tests=check_tests)

    return apply_edit(project, with_waivers, dry_run)


def _check_platforms(project: Project, subjects: list[Entry]) -> None:
    allowed = allowed_platforms(project)
    if allowed is None:
        return
    for subject in subjects:
        if subject.platform and subject.platform not in allowed:
            raise ShardctlError(unknown_platform(subject.platform, allowed))
