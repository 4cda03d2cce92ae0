"""Which of a list's entries count, and which tests each stands for."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, first_lines
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers, function_of, narrowness
from shardctl.suite.testlist import TestList

_MAX_DEAD_SHOWN = 20


class Mention(NamedTuple):
    """A line that covers a test."""

    #: The name of what the line stands for: the test, or its function, class, file or folder.
    scope: str
    entry: Entry


def joint_entry(mentions: Sequence[Mention]) -> Entry:
    """One entry with the markers of all the lines that cover a test, which come in the list's order.

    Of each kind of marker the narrowest line's wins, and among equals that of a line with a platform. The
    entry has the first line's `raw`. If it waives, it names what the waiving line does, and has its number.
    """
    first = mentions[0].entry
    if len(mentions) == 1:
        return first
    ranked = sorted(mentions, key=lambda one: (narrowness(one.scope), bool(one.entry.platform)), reverse=True)
    waiving = [one for one in ranked if one.entry.marker]
    rivals = [one.entry for one in waiving if one.scope == waiving[0].scope]
    return min(rivals, key=lambda entry: entry.precedence, default=first)._replace(
        timeout=next((one.entry.timeout for one in ranked if one.entry.timeout), None),
        isolation=any(one.entry.isolation for one in mentions),
        raw=first.raw,
    )


def wanted_entries(project: Project, test_list: TestList, tags: Collection[str]) -> dict[str, Entry]:
    """The entries for these platforms, by the name they are collected under, each once."""
    entries: dict[str, Entry] = {}
    repeated: dict[str, list[Entry]] = {}
    for entry in test_list.entries:
        if entry.applies_on(tags):
            name = entry.test
            if not test_list.printed:
                name = project.test_name(name)
            if entries.setdefault(name, entry) is not entry:
                repeated.setdefault(name, [entries[name]]).append(entry)
    for name, lines in repeated.items():
        entries[name] = joint_entry([Mention(name, line) for line in lines])
    return entries


def _positions(entries: set[str], names: Sequence[str]) -> dict[str, list[int]]:
    """An entry stands for the test of that very name or, if there is none, for all the tests inside it."""
    found: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if name in entries:
            found.setdefault(name, []).append(index)
    scopes = {entry for entry in entries - found.keys() if function_of(entry) == entry}
    if scopes:
        for index, name in enumerate(names):
            for scope in scopes.intersection(containers(name)):
                found.setdefault(scope, []).append(index)
    return found


def match_entries(entries: Iterable[str], *namings: Sequence[str]) -> dict[str, list[int]]:
    """The positions of the tests that each entry stands for.

    Each of `namings` names the same tests in another way. An entry takes the first in which it finds any.
    """
    found: dict[str, list[int]] = {entry: [] for entry in entries}
    for names in namings:
        unmatched = {entry for entry, positions in found.items() if not positions}
        found.update(_positions(unmatched, names))
    return found


def no_match(list_name: str, dead: Mapping[Entry, str], explain: Callable[[str], str]) -> ShardctlError:
    """`dead` gives the name that each entry was looked for under."""

    def line_of(entry: Entry) -> str:
        return f"{list_name}:{entry.line}: {entry.test} matches no test.{explain(dead[entry])}"

    return ShardctlError("\n".join(first_lines(list(dead), _MAX_DEAD_SHOWN, line_of)))
