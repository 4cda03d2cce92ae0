"""Recovers ids from JUnit XML. pytest writes `a/b.py::C::t` as class `a.b.C`, which loses where the path
ends, and does not say which folder it counts from."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.suite.ids import function_of, own_name
from shardctl.suite.rootdirs import possible_rootdirs

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


class CaseName(NamedTuple):
    classname: str
    name: str

    @classmethod
    def of(cls, test: str) -> "CaseName":
        path, *classes = function_of(test).split("::")[:-1] or [""]
        classname = ".".join([path.replace("/", ".").removesuffix(".py"), *classes])
        return cls(classname, _NOT_IN_XML.sub(lambda found: f"#x{ord(found[0]):02X}", own_name(test)))


def _owners(folder: Path, prefix: str, parts: list[str]) -> Iterator[str]:
    """Each `file::Class` on disk that these dotted parts could stand for."""
    for end in range(1, len(parts) + 1):
        path = prefix + ".".join(parts[:end])  # a name may hold dots of its own
        for file in (f"{path}.py", path):
            if os.path.isfile(folder / file):
                yield "::".join([file, *parts[end:]])
        if parts[end - 1] and os.path.isdir(folder / path):
            yield from _owners(folder, f"{path}/", parts[end:])


class IdRecovery:
    """Gives an id only if exactly one known test, or else exactly one file, fits."""

    def __init__(self, project: Project, known: Mapping[str, str]) -> None:
        """`known` gives each test's id by the id that it runs under."""
        self._project = project
        self._known: dict[CaseName, set[str]] = {}
        for runs_as, test in known.items():
            self._known.setdefault(CaseName.of(runs_as), set()).add(test)
        self._on_disk: dict[tuple[str, str], list[str]] = {}

    def _fitting(self, rootdir: str, classname: str) -> list[str]:
        if (rootdir, classname) not in self._on_disk:
            plausible = len(classname) < 250 and "/" not in classname
            found = _owners(self._project.base / rootdir, "", classname.split(".")) if plausible else ()
            self._on_disk[rootdir, classname] = list(found)
        return self._on_disk[rootdir, classname]

    def rootdir_of(self, cases: Collection[CaseName]) -> str | None:
        """The folder in which most of these cases have a file. None if several fit equally well."""
        classnames = {case.classname for case in cases}
        fits = {
            rootdir: sum(bool(self._fitting(rootdir, classname)) for classname in classnames)
            for rootdir in possible_rootdirs(self._project)
        }
        most = max(fits.values())
        best = [rootdir for rootdir, number in fits.items() if number == most]
        return best[0] if len(best) == 1 or not most else None

    def recover(self, rootdir: str | None, case: CaseName) -> str | None:
        if known := self._known.get(case):
            return next(iter(known)) if len(known) == 1 else None
        if rootdir is None or re.search("#x[01][0-9A-F]", case.name):
            return None
        owners = self._fitting(rootdir, case.classname)
        return f"{owners[0]}::{case.name}" if len(owners) == 1 else None
