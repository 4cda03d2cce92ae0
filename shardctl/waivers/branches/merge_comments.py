"""The part of the three-way merge that deals with comments.

A comment on a line of its own has no key, so such lines are counted by their text: what they deleted is
deleted from our file, and what they added is added, unless we did the same. A line that cannot be read is
treated as a comment, so that it is carried over for someone to mend.

A comment at the end of a waiver's line is a *remark*. It is merged with that waiver.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from shardctl.suite.grammar import Entry, format_entry
from shardctl.waivers.branches.changes import WaiverKey
from shardctl.waivers.file import WaivesFile, until


class NewComments(NamedTuple):
    """The comment lines that they added, by where they go."""

    top: list[str]
    above: dict[WaiverKey, list[str]]
    end: list[str]


class CommentMerge:
    def __init__(self, base: WaivesFile, ours: WaivesFile, theirs: WaivesFile) -> None:
        self._our_file = ours
        self._their_file = theirs
        self._our_comments = _comment_lines(ours)
        self._their_comments = _comment_lines(theirs)
        in_base = Counter(_comment_lines(base).values())
        in_ours = Counter(self._our_comments.values())
        in_theirs = Counter(self._their_comments.values())
        #: How many lines of each text they deleted and added, beyond those that we did.
        self._deleted = (in_base - in_theirs) - (in_base - in_ours)
        self._added = (in_theirs - in_base) - (in_ours - in_base)

    def lines_to_delete(self) -> list[int]:
        """The numbers of our comment lines that they deleted."""
        their_neighbours = set(pairwise(self._their_file.lines))

        def they_kept_it(number: int) -> bool:
            """Of equal comments, they kept those that still precede the same line in their file."""
            line_and_next = tuple(self._our_file.lines[number - 1 : number + 1])
            return line_and_next in their_neighbours

        left_to_delete = self._deleted.copy()
        numbers = []
        for number in sorted(self._our_comments, key=they_kept_it):
            comment = self._our_comments[number]
            if left_to_delete[comment] > 0:
                left_to_delete[comment] -= 1
                numbers.append(number)
        return numbers

    def lines_to_add(self, anchors: Mapping[int, WaiverKey]) -> NewComments:
        """Each new comment goes above the next of the `anchors`: their waivers that stay, by line number."""
        left_to_add = self._added.copy()
        end_of_heading = _end_of_heading(self._their_file)
        new = NewComments(top=[], above={}, end=[])
        place = new.end
        # From the bottom up, so that a comment's waiver is met before the comment.
        for number in range(len(self._their_file.lines), 0, -1):
            if number < end_of_heading:
                place = new.top
            elif number in anchors:
                place = new.above.setdefault(anchors[number], [])
            comment = self._their_comments.get(number)
            if comment and left_to_add[comment] > 0:
                left_to_add[comment] -= 1
                place.insert(0, comment)
        above = {key: comments for key, comments in new.above.items() if comments}
        return new._replace(above=above)


def _comment_lines(file: WaivesFile) -> dict[int, str]:
    """The lines that are neither waivers nor blank, by number."""
    waiver_lines = {waiver.line for waiver in file.parsed.waivers}
    comments = {}
    for number, line in enumerate(file.lines, 1):
        if line.strip() and number not in waiver_lines:
            comments[number] = line
    return comments


def _end_of_heading(file: WaivesFile) -> int:
    """The number of the first line that belongs to a waiver. A file without waivers has no heading."""
    waivers = file.parsed.waivers
    if not waivers:
        return 0
    return file.comments_above(waivers[0]).start


def with_both_remarks(winners: list[Entry], losers: list[Entry], base: list[Entry]) -> list[str]:
    """The lines of the side whose terms win, with whatever the other side wrote beside its terms."""
    # A remark may hold the until date, and the loser's date must not come along with it.
    if len(winners) != 1 or len(losers) != 1 or until(winners[0]) != until(losers[0]):
        return [winner.raw for winner in winners]
    (winner,) = winners
    (loser,) = losers
    reason = winner.reason
    base_remark = ""
    if base:
        base_remark = base[0].comment
        if winner.reason == base[0].reason:
            reason = loser.reason  # it may have been reworded
    merged = winner._replace(reason=reason, comment=_joined(winner.comment, loser.comment, base_remark))
    if merged == winner:
        return [winner.raw]
    return [format_entry(merged)]


def _joined(winners_remark: str, losers_remark: str, base_remark: str) -> str:
    if losers_remark == base_remark or losers_remark in winners_remark:
        return winners_remark
    if winners_remark in (base_remark, ""):
        return losers_remark
    return f"{winners_remark}; {losers_remark}"
