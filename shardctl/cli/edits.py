"""shardctl"""

from collections.abc import Sequence

from shardctl.cli import output
from shardctl.config.project import Project
from shardctl.errors import ShardctlError, some
from shardctl.files import read_text, split_lines
from shardctl.results.load import ResultFiles, load
from shardctl.results.result import FAILURES
from shardctl.suite.grammar import Entry, format_entry
from shardctl.suite.ids import path_of
from shardctl.suite.naming import named_from_root
from shardctl.waivers import edit as edits


def _failures(project: Project, files: Sequence[str]) -> list[str]:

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
    output.note(*edit.notes)
    removed, added = [entry.raw for entry in edit.removed], list(map(format_entry, edit.added))
    if dry_run or not (removed or added):
        output.note("dry run: nothing was written." if dry_run else "nothing to change.")
    if style == "json":
        comments = [line for waiver in removed for line in edit.comments.get(waiver, ())]
        output.print_json(
            {"added": added, "removed": removed, "comments": comments, "notes": edit.notes, "bot": bot}
        )
    else:
        gone = [line for waiver in removed for line in (*edit.comments.get(waiver, ()), waiver)]
        output.print_lines(
            [*(f"- {line}" for line in gone), *(f"+ {line}" for line in added), *filter(None, [bot])]
        )
