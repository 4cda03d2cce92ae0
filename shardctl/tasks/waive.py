"""Waives tests for a bug."""

from datetime import date

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, nearest
from shardctl.suite.grammar import Marker
from shardctl.waivers.adding import add_waivers
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.edit import Edit, apply_edit
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.platforms import allowed_platforms
from shardctl.waivers.subjects import GivenTests, read_subjects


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
    subjects = read_subjects(project, tests)
    if not subjects:
        raise ShardctlError("give the tests to waive: as arguments, on stdin, or with --junit.")
    if tests.platform:
        _check_platform(project, tests.platform)
    comment = ""
    if until:
        comment = f"until={until}"
    wanted = [subject._replace(marker=marker, reason=bug.text, comment=comment) for subject in subjects]

    def with_waivers(file: WaivesFile) -> Edit:
        return add_waivers(project, file, wanted, relink=relink, check_tests=check_tests)

    return apply_edit(project, with_waivers, dry_run)


def _check_platform(project: Project, platform: str) -> None:
    allowed = allowed_platforms(project)
    if allowed is not None and platform not in allowed:
        raise ShardctlError(
            f"unknown platform '{platform}'; declare it in shardctl.yaml.{nearest(platform, allowed)}"
        )
