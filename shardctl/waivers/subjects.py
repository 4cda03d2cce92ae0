"""Reads which tests `waive` or `unwaive` is about: from arguments, stdin and JUnit files.

A subject is an `Entry` that holds only a test, named as waives.txt names it, and perhaps a platform.
"""

from collections.abc import Sequence
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import read_text, split_lines
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import path_of
from shardctl.suite.naming import named_from_root

STDIN = "-"
_PLATFORM_PREFIX = "full:"
#: Any of these would end a tag early, in waives.txt or in a list of tags.
_NOT_IN_A_TAG = ("/", "#", ",", "::")


class GivenTests(NamedTuple):
    """Tests as the user gave them."""

    #: `STDIN` stands for the ids there, one on each line.
    ids: Sequence[str] = ()
    #: Each stands for the tests that failed in it.
    junit_files: Sequence[str] = ()
    #: For the ids that do not start with `full:PLATFORM/`.
    platform: str | None = None


def read_subjects(project: Project, given: GivenTests, advice: str = "") -> list[Entry]:
    """Empty only if nothing was given. Input that names no test is an error, which ends with `advice`."""
    if given.platform is not None:
        _check_tag(given.platform)
    if not given.ids and not given.junit_files:
        return []
    tests = _all_ids(project, given)
    if not tests or not all(test.strip() for test in tests):
        raise ShardctlError(
            f"no test was given: an id is empty, stdin is, or the JUnit file has no failure.{advice}"
        )
    return [_subject(project, test, given.platform) for test in tests]


def _check_tag(tag: str) -> None:
    is_one_word = tag.split() == [tag]
    if not is_one_word or any(mark in tag for mark in _NOT_IN_A_TAG):
        raise ShardctlError(f"'{tag}' cannot be a platform tag: a tag holds no space, slash, comma or #.")


def _all_ids(project: Project, given: GivenTests) -> list[str]:
    tests = [test for test in given.ids if test != STDIN]
    if given.junit_files:
        from shardctl.waivers.failures import failed_tests  # msgspec, and an XML parser

        tests += failed_tests(project, given.junit_files)
    if STDIN in given.ids:
        tests += [line.strip() for line in split_lines(read_text(STDIN)) if line.strip()]
    return tests


def _subject(project: Project, typed: str, platform: str | None) -> Entry:
    test = typed
    if typed.startswith(_PLATFORM_PREFIX):
        tag, _, rest = typed.removeprefix(_PLATFORM_PREFIX).partition("/")
        if rest:
            platform = tag
            test = rest
    name = project.secrets.hide_in_id(named_from_root(project, test.strip()))
    top_folder = path_of(name).partition("/")[0]
    if top_folder in ("", ".", ".."):
        raise ShardctlError(f"'{typed}' is not a test, file or folder below {project.base}.")
    return Entry(name, platform)
