"""Entries that an `entries` rule maps to one test, and the tests that run inside them."""

from collections.abc import Iterable, Sequence

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.shell import split_words
from shardctl.suite.ids import containers, function_of
from shardctl.suite.pytest_args import parse, values_of


def as_listed(project: Project, name: str) -> str | None:
    """The entry that an `entries` rule maps to this name, or the name if it is such an entry. Else None."""
    if project.is_mapped(name):
        return name
    for rule in project.settings.entries:
        before, _, after = rule.id.partition("{entry}")
        if name.startswith(before + rule.prefix) and name.endswith(after):
            return name.removeprefix(before).removesuffix(after)
    return None


def without_slash(project: Project, entry: str) -> str:
    """A mapped entry for one folder, as waivers name it. A list's own slash is a part of the test's id."""
    bare = entry.rstrip("/")
    if bare != entry and " " not in bare and project.is_mapped(bare):
        return bare
    return entry


def inner_name(project: Project, name: str) -> str | None:
    """What the pytest that runs a mapped entry calls this test, function, class, file or folder.

    None if no rule maps it, and for several paths or a path with options, which only a whole entry can be.
    """
    entry = as_listed(project, name)
    if entry is None:
        return None
    function = function_of(entry)
    has_options = " " in function or (function != entry and not entry.endswith("]"))
    if has_options:
        return None
    return entry.rstrip("/")


class MappedEntries:
    """Tells inside which mapped entries a test runs.

    Such an entry, as `unittest/dir -k fast`, is one test here, and the arguments of a pytest run of its own.
    Only its paths are known to count: what `-k` or `-m` selects is taken to be everything.
    """

    def __init__(self, project: Project, names: Iterable[str]) -> None:
        """`names` are tests, as collected or as listed. Those that are no mapped entries are left out."""
        self._project = project
        #: The entries by each path that they give, and by all that contains such a path.
        self._at: dict[str, list[str]] = {}
        self._below: dict[str, list[str]] = {}
        self._left_out: dict[str, set[str]] = {}
        if not project.settings.entries:
            return
        for name in dict.fromkeys(names):
            if entry := as_listed(project, name):
                self._add(name, _words_of(entry))

    def _add(self, name: str, words: Sequence[str]) -> None:
        self._left_out[name] = {path.rstrip("/") for path in values_of(words, "--ignore", "--deselect")}
        for argument in parse(words):
            if argument.option is None and argument.value:
                path = argument.value.rstrip("/")
                self._at.setdefault(path, []).append(name)
                for container in containers(path):
                    self._below.setdefault(container, []).append(name)

    def around(self, name: str) -> list[str]:
        """The entries, as they were given, that run some of this name's tests. Never the name itself."""
        inner = inner_name(self._project, name)
        if inner is None:
            return []
        scopes = list(containers(inner))
        found = list(self._below.get(inner, ()))
        for scope in scopes:
            found += self._at.get(scope, ())
        return [
            entry
            for entry in dict.fromkeys(found)
            if inner_name(self._project, entry) != inner and self._left_out[entry].isdisjoint(scopes)
        ]


def _words_of(entry: str) -> list[str]:
    try:
        return split_words(entry)
    except ShardctlError:  # a parameter may hold a lone quote
        return [entry]
