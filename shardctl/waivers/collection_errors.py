"""What pytest could not collect, and why, as its JUnit XML tells it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from shardctl.config.project import Project
from shardctl.files import read_text, shown
from shardctl.results.junit_ids import CaseName, IdRecovery
from shardctl.suite.ids import path_of, rebase

_ERROR = "error[@message='collection failure']"
#: pytest starts each line of an exception with `E`, and indents those that only show where it arose.
_EXCEPTION = r"(?m)^E   (\S.*)"
#: Stands for a test in a module, since only a test's id can be recovered.
_ANY_TEST = "test"


class CollectionError(NamedTuple):
    junit_file: str
    #: The file or class as waivers name it or, if no file here fits, as the JUnit file does.
    name: str
    #: None for a folder, and for a file that is not here.
    test_file: str | None
    cause: str


def collection_errors(project: Project, junit_files: Sequence[Path]) -> list[CollectionError]:
    """The files are known to be JUnit XML."""
    ids = IdRecovery(project, known={})
    return [error for file in junit_files for error in _errors_in(project, ids, file)]


def _errors_in(project: Project, ids: IdRecovery, file: Path) -> Iterator[CollectionError]:
    for case in ElementTree.fromstring(read_text(file).lstrip()).iterfind(f".//testcase/{_ERROR}/.."):
        dotted = f"{case.get('classname', '')}.{case.get('name', '')}".removeprefix(".")
        cause = _cause(project.secrets.hide(case.findtext(_ERROR, "")))
        inside = CaseName(dotted, _ANY_TEST)
        rootdir = ids.rootdir_of([inside])
        if rootdir and (test := ids.recover(rootdir, inside)):
            name = rebase(test.removesuffix(f"::{_ANY_TEST}"), project.base / rootdir, project.base)
            yield CollectionError(shown(file), name, path_of(name), cause)
        else:
            yield CollectionError(shown(file), dotted, None, cause)


def _cause(report: str) -> str:
    """The last exception of a report, or else its first line."""
    exceptions: list[str] = re.findall(_EXCEPTION, report)
    for line in reversed(exceptions):
        if re.match(r"[\w.]+(: |$)", line):  # and not a later line of its message
            return line
    return report.strip().partition("\n")[0]
