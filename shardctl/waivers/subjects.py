"""Reads which tests `waive` or `unwaive` is about: from arguments, stdin and JUnit files.

A subject is an `Entry` that holds only a test, named as waives.txt names it, and perhaps a platform.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import read_text, split_lines
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import BadLine, Entry, parse_line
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
    typed = _all_given(project, given)
    if not typed or not all(entry.test.strip() for entry in typed):
        raise ShardctlError(
            f"no test was given: an id is empty, stdin has none, or the JUnit file has no failure.{advice}"
        )
    return [_subject(project, entry, given.platform) for entry in typed]


def as_plugin_names_it(project: Project, subject: Entry) -> Entry:
    """The subject as the plugin knows it, if its id was pasted from a run under `--dist loadgroup`."""
    return subject._replace(test=source_tree(project).misnomers.without_xdist_group(subject.test))


def _check_tag(tag: str) -> None:
    is_one_word = tag.split() == [tag]
    if not is_one_word or any(mark in tag for mark in _NOT_IN_A_TAG):
        raise ShardctlError(f"'{tag}' cannot be a platform tag: a tag holds no space, slash, comma or #.")


def _all_given(project: Project, given: GivenTests) -> list[Entry]:
    typed = [_from_argument(test) for test in given.ids if test != STDIN]
    if STDIN in given.ids:
        typed += _from_stdin()
    if given.junit_files:
        from shardctl.waivers.failures import failed_tests  # msgspec, and an XML parser

        named = {project.test_name(named_from_root(project, entry.test)) for entry in typed}
        typed += map(Entry, failed_tests(project, given.junit_files, named, given.platform))
    return typed


def _from_argument(typed: str) -> Entry:
    if typed.startswith(_PLATFORM_PREFIX):
        tag, _, test = typed.removeprefix(_PLATFORM_PREFIX).partition("/")
        if test:
            return Entry(test, tag)
    return Entry(typed)


def _from_stdin() -> Iterator[Entry]:
    """Each line is a bare id, or a line of a test list or of waives.txt."""
    for line in map(str.strip, split_lines(read_text(STDIN))):
        try:
            entry = parse_line(line)
        except BadLine:
            yield _from_argument(line)
            continue
        if entry and _is_bare_id(line, entry):
            yield _from_argument(line)
        elif entry:
            yield entry


def _is_bare_id(line: str, entry: Entry) -> bool:
    """Whether what reads as a comment is more likely a part of the id, as in `cases.yaml::issue #7`."""
    if entry.marker or "::" not in entry.test or line.startswith('"'):
        return False
    if path_of(entry.test).endswith(".py"):
        return line.endswith("]")
    return not entry.comment.startswith(("<", "{"))  # as the comments of `shardctl collect` do


def _subject(project: Project, typed: Entry, platform: str | None) -> Entry:
    if typed.platform is not None:
        _check_tag(typed.platform)
    name = project.secrets.hide_in_id(named_from_root(project, typed.test.strip()))
    top_folder = path_of(name).partition("/")[0]
    if top_folder in ("", ".", ".."):
        raise ShardctlError(f"'{typed.subject}' is not a test, file or folder below {project.base}.")
    return Entry(name, typed.platform or platform)
