"""Which of a list's entries count, and which tests each stands for."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, first_lines
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers, function_of
from shardctl.suite.testlist import TestList

_MAX_DEAD_SHOWN = 20


def wanted_entries(project: Project, test_list: TestList, tags: Collection[str]) -> dict[str, Entry]:
    """The entries for these platforms, by the name they are collected under, each once."""
    entries: dict[str, Entry] = {}
    for entry in test_list.entries:
        if entry.applies_on(tags):
            name = entry.test
            if not test_list.printed:
                name = project.test_name(name)
            entries.setdefault(name, entry)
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
