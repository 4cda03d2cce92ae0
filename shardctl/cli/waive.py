"""waive and unwaive."""

from collections.abc import Sequence
from datetime import datetime

import click

from shardctl.cli import common
from shardctl.errors import ShardctlError, nearest, some
from shardctl.files import read_text, split_lines
from shardctl.ids import path_of
from shardctl.project import Project
from shardctl.results.result import FAILURES
from shardctl.sharding.naming import named_from_root
from shardctl.waivers import edit as edits
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.grammar import Entry, format_entry

shared = common.stacked(
    click.argument("bug"),
    click.argument("tests", nargs=-1, metavar="[TESTID]..."),
    click.option("--platform", metavar="TAG", help="Only on this platform."),
    click.option(
        "--junit", metavar="FILE", multiple=True, help="Also the tests that failed in this JUnit file."
    ),
    common.waives_file,
    common.dry_run,
    common.formats("text", "json"),
)


def _failures(project: Project, files: Sequence[str]) -> list[str]:
    from shardctl.results.load import ResultFiles, load

    ledger = load(project, ResultFiles(files, are_junit=True))
    for session in ledger.sessions:
        if unmatched := [str(case) for case in session.unmatched if case.outcome in FAILURES]:
            raise ShardctlError(
                f"{session.file}: no test file here fits {some(unmatched)}. Give their ids instead."
            )
    return [session.name_of(result.id, project.base) for session, result in ledger.standing_failures]


def _asked(
    project: Project, tests: Sequence[str], junit: Sequence[str], platform: str | None, advice: str = ""
) -> list[Entry]:
    if platform is not None and (
        platform.split() != [platform] or set(platform) & set("/#,") or "::" in platform
    ):
        raise ShardctlError(
            f"'{platform}' cannot be a platform tag: a tag holds no space, slash, comma or #."
        )
    given = [test for test in tests if test != "-"] + (_failures(project, junit) if junit else [])
    if "-" in tests:
        given += [line.strip() for line in split_lines(read_text("-")) if line.strip()]
    if (tests or junit) and not (given and all(map(str.strip, given))):
        raise ShardctlError(
            f"no test was given: an id is empty, stdin is, or the JUnit file has no failure.{advice}"
        )
    entries = []
    for test in given:
        tag, _, rest = test[5:].partition("/") if test.startswith("full:") else ("", "", "")
        name = project.secrets.hide_in_id(named_from_root(project, (rest or test).strip()))
        if path_of(name).partition("/")[0] in ("", ".", ".."):
            raise ShardctlError(f"'{test}' is not a test, file or folder below {project.base}.")
        entries.append(Entry(name, tag if rest else platform))
    return entries


def _show(edit: edits.Edit, style: str, dry_run: bool, bot: str | None = None) -> None:
    common.note(*edit.notes)
    removed, added = [entry.raw for entry in edit.removed], list(map(format_entry, edit.added))
    if dry_run or not (removed or added):
        common.note("dry run: nothing was written." if dry_run else "nothing to change.")
    if style == "json":
        comments = [line for waiver in removed for line in edit.comments.get(waiver, ())]
        common.print_json(
            {"added": added, "removed": removed, "comments": comments, "notes": edit.notes, "bot": bot}
        )
    else:
        gone = [line for waiver in removed for line in (*edit.comments.get(waiver, ()), waiver)]
        common.print_lines(
            [*(f"- {line}" for line in gone), *(f"+ {line}" for line in added), *filter(None, [bot])]
        )


@click.command()
@shared
@click.option("--xfail", "marker", flag_value="XFAIL", help="Run the test, and expect it to fail.")
@click.option(
    "--unstable", "marker", flag_value="UNSTABLE", help="Run the test, and never fail the job for it."
)
@click.option(
    "--until",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="`waivers audit` lists it after this day.",
)
@click.option("--relink", is_flag=True, help="Take over a test that another bug holds.")
@click.option("--skip-existence", is_flag=True, help="Waive a test that is not in this checkout.")
def waive(
    bug: str,
    tests: tuple[str, ...],
    platform: str | None,
    junit: tuple[str, ...],
    waives_file: str | None,
    dry_run: bool,
    style: str,
    marker: str | None,
    until: datetime | None,
    relink: bool,
    skip_existence: bool,
) -> None:
    """Skip tests until BUG is fixed.

    BUG is a number, a key such as PROJ-12, #12 or a link. TESTID is a test, function, class, file or
    folder; - reads ids from stdin.

    \b
    Example:
      shardctl waive 4100001 'tests/test_api.py::test_load[large]' --platform H100
    """
    project = Project(waives_file=waives_file)
    reason, comment = Bugs(project).parse(bug).text, f"until={until.date()}" if until else ""
    asked = _asked(
        project, tests if tests or junit or not common.stdin_is_piped() else ["-"], junit, platform
    )
    if not asked:
        raise ShardctlError("give the tests to waive: as arguments, on stdin, or with --junit.")
    if platform and project.settings.get("platforms"):
        from shardctl.stages.table import StageTable

        if platform not in (known := StageTable(project).declared_tags()):
            raise ShardctlError(
                f"unknown platform '{platform}'; declare it in shardctl.yaml.{nearest(platform, known)}"
            )
    wanted = [entry._replace(marker=marker or "SKIP", reason=reason, comment=comment) for entry in asked]
    edit = edits.apply_edit(
        project, lambda file: edits.waive(project, file, wanted, relink, not skip_existence), dry_run
    )
    _show(edit, style, dry_run)


def _verifying_comment(project: Project, edit: edits.Edit) -> str | None:
    from shardctl.stages.locate import Locator, bot_line
    from shardctl.stages.table import StageTable
    from shardctl.waivers.matching import Waivers

    Waivers.of(project, edit.text)
    try:
        locator = Locator(StageTable(project))
        places = locator.of_waivers(edit.removed)
    except ShardctlError as error:  # the edit itself stands
        edit.notes.append(f"cannot tell which stages run these tests: {error}")
        return None
    line = bot_line(place for place in places if not (place.waiver and place.waiver.marker == "SKIP"))
    edit.notes.extend([*locator.notes, *([] if line else ["no stage runs these tests now."])])
    return line


@click.command()
@shared
@click.option("--all", "every", is_flag=True, help="Remove all of the bug's waivers, and leave stdin alone.")
@click.option("--any-bug", is_flag=True, help="Remove the tests' waivers whichever bug holds them.")
def unwaive(
    bug: str,
    tests: tuple[str, ...],
    platform: str | None,
    junit: tuple[str, ...],
    waives_file: str | None,
    dry_run: bool,
    style: str,
    every: bool,
    any_bug: bool,
) -> None:
    """Remove BUG's waivers of these tests, or all of them.

    Without TESTID it reads ids from a pipe or a file on stdin, and otherwise means --all. Where stages are
    declared, it ends with the /bot comment that runs the tests.

    \b
    Example:
      shardctl unwaive 4100001 --all
    """
    project = Project(waives_file=waives_file)
    if every and (tests or junit):
        raise ShardctlError("give tests or --all, not both.")
    if not (tests or junit or every) and common.stdin_is_data():
        tests = ("-",)
    parsed = Bugs(project).parse(bug)
    asked = _asked(project, tests, junit, platform, " To remove all of the bug's waivers, pass --all.")
    edit = edits.apply_edit(
        project, lambda file: edits.unwaive(project, file, parsed, asked, platform, any_bug), dry_run
    )
    _show(edit, style, dry_run, _verifying_comment(project, edit) if project.settings.get("stages") else None)
