"""Adding and removing waivers."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, nearest, some
from shardctl.files import write_atomic
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import Entry, format_entry
from shardctl.suite.ids import containers
from shardctl.waivers.bugs import Bug
from shardctl.waivers.file import UNTIL, WaivesFile, until
from shardctl.waivers.matching import Waivers, applies, platforms_meet


class Edit(NamedTuple):
    text: str
    added: list[Entry]
    removed: list[Entry]
    notes: list[str]
    #: The comment lines that went with each removed waiver.
    comments: Mapping[str, list[str]] = {}


def removal(file: WaivesFile, waivers: list[Entry]) -> Edit:
    """A comment goes with its waiver, or it would come to head the next one."""
    above = {waiver: file.comments_above(waiver) for waiver in waivers}
    numbers = [number for waiver in waivers for number in (*above[waiver], waiver.line)]
    comments = {waiver.raw: [file.lines[number - 1] for number in above[waiver]] for waiver in waivers}
    return Edit(file.edited(remove=numbers), [], waivers, [], comments)


def apply_edit(project: Project, make: Callable[[WaivesFile], Edit], dry_run: bool = False) -> Edit:
    if dry_run:
        return make(WaivesFile.of(project, must_exist=False))
    with project.editing(project.waives_file):
        file = WaivesFile.of(project, must_exist=False)
        edit = make(file)
        if edit.text != file.text:
            write_atomic(project.waives_file, edit.text)
    return edit


def _place(file: WaivesFile, waiver: Entry) -> str:
    return f"{file.name}:{waiver.line}"


def _relinked(waivers: Waivers, old: Entry, new: Entry) -> Entry:
    """The new terms, with what people wrote on the old line."""
    old_bug = waivers.bugs.of(old)
    same_bug = old_bug is not None and old_bug.same(waivers.bugs.of(new))
    comment = re.sub(UNTIL, "", old.comment) if until(new) else old.comment
    remarks = [new.comment, "" if old_bug else old.reason, comment.strip()]
    return new._replace(
        reason=old.reason if same_bug else new.reason, comment=" ".join(filter(None, remarks))
    )


def waive(
    project: Project,
    file: WaivesFile,
    wanted: Sequence[Entry],
    relink: bool = False,
    check_tests: bool = True,
) -> Edit:
    """Add the `wanted` waivers. Nothing is added unless all of them can be."""
    waivers, tree = Waivers(project, file.waivers), source_tree(project)
    bugs, edit, refusals = waivers.bugs, Edit("", [], [], []), []
    replace: dict[int, list[str]] = {}
    fresh = []
    for new in {(entry.platform, project.test_name(entry.test)): entry for entry in wanted}.values():
        name, bug = project.test_name(new.test), bugs.of(new)
        assert bug
        olds = [old for old in waivers.by_name.get(name, ()) if old.platform == new.platform]
        holder = next((old for old in olds if bugs.of(old) and not bug.same(bugs.of(old))), None)
        if holder and not relink:
            refusals.append(
                f"{_place(file, holder)}: {new.subject} is held by {bugs.label(holder)}. "
                f"Pass --relink to move it to {bug.text}."
            )
        elif olds:
            new = _relinked(waivers, olds[0], new)
            if not all(bugs.agree(new, old) for old in olds):
                replace |= {old.line: [] for old in olds} | {olds[0].line: [format_entry(new)]}
                edit.removed.extend(olds)
                edit.added.append(new)
        elif check_tests and (why := tree.missing(name)):
            refusals.append(f"cannot waive {new.test}: {why}")
        elif wider := waivers.made_needless_by(new):
            edit.notes.append(
                f"{_place(file, wider)}: {wider.subject} already covers {new.test} for this bug."
            )
        else:
            if wider := next(waivers.behind(new), None):
                edit.notes.append(f"{_place(file, wider)}: {new.test} is also covered by {wider.raw}")
            fresh.append((format_entry(new), [format_entry(new)]))
            edit.added.append(new)
    if refusals:
        raise ShardctlError("\n".join([*refusals, "Nothing was changed."]))
    wide = tuple(project.test_name(new.test) for new in edit.added if not new.test.endswith("]"))
    if inside := [old for name, olds in waivers.by_name.items() if name.startswith(wide) for old in olds]:
        added = Waivers(project, edit.added)
        if needless := [old.subject for old in inside if added.made_needless_by(old)]:
            edit.notes.append(
                f"now redundant: {some(needless)}. `shardctl waivers check --fix` removes such waivers."
            )
    return edit._replace(text=file.edited(add=fresh, replace=replace))


def _to_remove(
    waivers: Waivers, file: WaivesFile, own: set[Entry], asked: Entry, any_bug: bool
) -> list[Entry]:
    name = waivers.project.test_name(asked.test)

    def on_platform(entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if asked.platform in (None, entry.platform)]

    exact = on_platform(waivers.by_name.get(name, ()))
    if found := [entry for entry in exact if any_bug or entry in own]:
        return found
    if exact:
        raise ShardctlError(
            f"{_place(file, exact[0])}: {exact[0].subject} is held by {waivers.bugs.label(exact[0])}. "
            "Unwaive it under that bug, or pass --any-bug."
        )
    if inside := on_platform(
        entry for entry in own if name in containers(waivers.project.test_name(entry.test))
    ):
        return inside
    for wider in waivers.covering(name):
        if platforms_meet(asked.platform, wider.platform):
            raise ShardctlError(
                f"{_place(file, wider)}: {asked.subject} has no waiver of its own. "
                f"It is covered by {wider.raw}"
            )
    raise ShardctlError(
        f"{asked.subject} is not waived.{nearest(asked.test, (e.test for e in waivers.entries))}"
    )


def unwaive(
    project: Project,
    file: WaivesFile,
    bug: Bug,
    tests: Sequence[Entry],
    platform: str | None = None,
    any_bug: bool = False,
) -> Edit:
    """Remove a bug's waivers of these tests or, with no tests, all of them."""
    waivers = Waivers(project, file.waivers)
    own = waivers.bugs.held_by(bug, waivers.entries)
    if tests:
        held = set(own)
        gone = {entry for test in tests for entry in _to_remove(waivers, file, held, test, any_bug)}
    else:
        gone = {entry for entry in own if platform in (None, entry.platform)}
    if not gone:
        labels = set(map(waivers.bugs.label, waivers.entries))
        where = f" on {platform}" if platform else ""
        raise ShardctlError(f"no waiver{where} in {file.name} names {bug.text}.{nearest(bug.text, labels)}")
    removed = sorted(gone, key=lambda entry: entry.line)
    notes = []
    for entry in removed:
        left = [other for other in waivers.covering(project.test_name(entry.test)) if other not in gone]
        if wider := next((other for other in left if applies(other, [entry.platform or ""])), None):
            notes.append(f"{entry.subject} is still waived by {_place(file, wider)}: {wider.raw}")
        elif left and not entry.platform:
            notes.append(f"{entry.test} is still waived on {some(sorted({str(e.platform) for e in left}))}.")
    return removal(file, removed)._replace(notes=notes)
