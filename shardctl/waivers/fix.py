"""Mends those problems of a waives.txt that need no decision. What is waived stays the same."""

from shardctl.config.project import Project
from shardctl.suite.grammar import Entry, format_entry, is_conflict_marker
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers
from shardctl.waivers.overlaps import redundancies, repeats


def fixed_text(project: Project, file: WaivesFile) -> str:
    """The text without the markers of test lists, waivers that add nothing, and disorder."""
    if any(is_conflict_marker(line.strip()) for line in file.lines):  # sorting would mix the two sides
        return file.text
    waivers = Waivers(project, file.parsed.waivers)
    draft = _Draft(file)
    for waiver in waivers.entries:
        draft.drop_list_markers(waiver)
    for extra, kept in [*repeats(waivers), *redundancies(waivers)]:
        if waivers.bugs.agree(extra, kept) and not _has_own_remarks(extra, kept):
            draft.fold(extra, into=kept)

    mended = WaivesFile(draft.text())
    if project.settings.waivers.require_order and mended.out_of_order():
        return mended.sorted()
    return mended.text


def _has_own_remarks(extra: Entry, kept: Entry) -> bool:
    """Whether words that someone wrote would be lost with `extra`. A reason of one word is just its bug."""
    has_own_comment = extra.comment not in ("", kept.comment)
    has_own_reason = " " in extra.reason and extra.reason != kept.reason
    return has_own_comment or has_own_reason


class _Draft:
    """The changes so far. The file itself stays as it is, so that its line numbers hold."""

    def __init__(self, file: WaivesFile) -> None:
        self._file = file
        self._removed: set[int] = set()
        #: What stands in the place of a waiver's line: any comments that it took over, and then the waiver.
        self._blocks: dict[int, list[str]] = {}

    def drop_list_markers(self, waiver: Entry) -> None:
        if waiver.timeout or waiver.isolation:
            self._blocks[waiver.line] = [format_entry(waiver._replace(timeout=None, isolation=False))]

    def fold(self, extra: Entry, into: Entry) -> None:
        """Remove a waiver, and give its comment lines to another. Do nothing if either is gone already."""
        if extra.line in self._removed or into.line in self._removed:
            return
        *taken_over, _ = self._blocks.pop(extra.line, [extra.raw])
        block = [*self._file.comments_of(extra), *taken_over, *self._blocks.get(into.line, [into.raw])]
        self._blocks[into.line] = self._file.apart_from_heading(into, block)
        self._removed.update([*self._file.comments_above(extra), extra.line])

    def text(self) -> str:
        return self._file.edited(remove=self._removed, replace=self._blocks)
