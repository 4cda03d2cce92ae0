"""Recovers tests' ids from JUnit XML.

pytest writes `a/b.py::C::t` as the case `t` of the class `a.b.C`. That loses where the path ends, and does
not say which folder it counts from. So a case is first looked up among the tests that are known from plans
and records, and then its class is tried against the files on disk. It gets an id only if exactly one fits.

A conftest may put `PREFIX/` before every id, so that classes start with `PREFIX.`. That comes off first.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.config.stage_names import StageNames
from shardctl.suite.ids import function_of
from shardctl.suite.pytest_args import values_of_own
from shardctl.suite.rootdirs import possible_rootdirs

#: The characters that XML cannot hold, and how pytest writes them: `#x1B`.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_ESCAPED = re.compile("#x[01][0-9A-F]")
#: A class name of this length is not tried as a path, as file systems allow about 255 bytes for a name.
_TOO_LONG = 250
#: The usual name of the conftest's option.
_PREFIX_OPTION = "--test-prefix"


def fit_for_xml(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: f"#x{ord(found[0]):02X}", text)


def owner_and_name(test: str) -> tuple[str, str]:
    """Such as `a/b.py::C` and `t[x::y]`."""
    function = function_of(test)
    owner, _, name = function.rpartition("::")
    return owner, name + test[len(function) :]


def classname_of(owner: str) -> str:
    path, *classes = owner.split("::")
    return ".".join([path.replace("/", ".").removesuffix(".py"), *classes])


class CaseName(NamedTuple):
    classname: str
    name: str

    @classmethod
    def of(cls, test: str) -> "CaseName":
        """What pytest calls a test in JUnit XML."""
        owner, name = owner_and_name(test)
        return cls(classname_of(owner), fit_for_xml(name))

    @property
    def start(self) -> str:
        return self.classname.partition(".")[0]

    def without(self, prefix: str) -> "CaseName":
        return CaseName(self.classname.removeprefix(prefix), self.name)


class IdRecovery:
    def __init__(self, project: Project, known: Mapping[str, str]) -> None:
        """`known` gives each test's id by the id that it runs under."""
        self._project = project
        self._known_ids = known
        self._owners = cache(self._owners_on_disk)

    @cached_property
    def _known(self) -> dict[CaseName, set[str]]:
        """Slow for a large suite, and of no use if every JUnit file has its record."""
        known: dict[CaseName, set[str]] = defaultdict(set)
        for runs_as, test in self._known_ids.items():
            known[CaseName.of(runs_as)].add(test)
        return known

    def without_prefixes(self, cases: Sequence[CaseName], arguments: Sequence[str]) -> list[CaseName]:
        """One suite's cases, less what a hook has put before their ids.

        pytest's `arguments`, if they are known, may state the prefix. Otherwise it shows in that no case fits
        a test until it is taken off. Shards whose files were merged into one suite each have their own.
        """
        for prefix in _stated_prefixes(arguments):
            if all(case.classname.startswith(prefix) for case in cases):
                return [case.without(prefix) for case in cases]
        if self._fits_any(cases):
            return list(cases)
        by_start: dict[str, list[CaseName]] = defaultdict(list)
        for case in cases:
            by_start[case.start].append(case)
        prefixes = {start: self._prefix_of(own) for start, own in by_start.items()}
        return [case.without(prefixes[case.start]) for case in cases]

    def _prefix_of(self, cases: Sequence[CaseName]) -> str:
        """With its dot. Empty if they have none."""
        if self._is_a_folder(cases[0].start):
            return ""
        for prefix in _shared_starts(cases):
            if self._fits_any([case.without(prefix) for case in cases]):
                return prefix
        return ""

    def _fits_any(self, cases: Collection[CaseName]) -> bool:
        if any(case in self._known for case in cases):
            return True
        classnames = {case.classname for case in cases}
        rootdirs = possible_rootdirs(self._project)
        return any(self._owners(rootdir, classname) for classname in classnames for rootdir in rootdirs)

    def _is_a_folder(self, name: str) -> bool:
        """Then the files are gone from it. But a stage or a shard may have a folder's name."""
        project = self._project
        if StageNames(project.settings).get(name):
            return False
        return any(os.path.isdir(project.base / rootdir / name) for rootdir in possible_rootdirs(project))

    def rootdir_of(self, cases: Collection[CaseName]) -> str | None:
        """The folder in which most of these cases have a file. None if several fit equally well."""
        classnames = {case.classname for case in cases}
        fits = {}
        for rootdir in possible_rootdirs(self._project):
            fits[rootdir] = sum(1 for classname in classnames if self._owners(rootdir, classname))
        most = max(fits.values())
        best = [rootdir for rootdir, number in fits.items() if number == most]
        if most > 0 and len(best) > 1:
            return None
        return best[0]

    def recover(self, rootdir: str | None, case: CaseName) -> str | None:
        fitting = self._known.get(case) or self._ids_on_disk(rootdir, case)
        if len(fitting) != 1:
            return None
        (test,) = fitting
        return test

    def _ids_on_disk(self, rootdir: str | None, case: CaseName) -> list[str]:
        if rootdir is None or _ESCAPED.search(case.name):  # `#x1B` may be a character, or those very letters
            return []
        return [f"{owner}::{case.name}" for owner in self._owners(rootdir, case.classname)]

    def _owners_on_disk(self, rootdir: str, classname: str) -> list[str]:
        if len(classname) >= _TOO_LONG or "/" in classname:
            return []
        return list(_readings(self._project.base / rootdir, "", classname.split(".")))


def _shared_starts(cases: Sequence[CaseName]) -> Iterator[str]:
    """Each row of dotted parts that all these classes start with, the shortest first."""
    prefix = ""
    for part in cases[0].classname[:_TOO_LONG].split(".")[:-1]:
        prefix += f"{part}."
        if not all(case.classname.startswith(prefix) for case in cases):
            return
        yield prefix


def _stated_prefixes(arguments: Sequence[str]) -> list[str]:
    """As classes would start with them."""
    values = values_of_own(arguments, _PREFIX_OPTION)
    return [f"{value.replace('/', '.')}." for value in values]


def _readings(root: Path, folder: str, parts: list[str]) -> Iterator[str]:
    """Each `file::Class` below a folder, such as `a/b/`, that these dotted parts could stand for."""
    for end in range(1, len(parts) + 1):
        path = folder + ".".join(parts[:end])  # a name may hold dots of its own
        for file in (f"{path}.py", path):
            if os.path.isfile(root / file):
                yield "::".join([file, *parts[end:]])
        if parts[end - 1] and os.path.isdir(root / path):
            yield from _readings(root, f"{path}/", parts[end:])
