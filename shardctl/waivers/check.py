"""Everything that can be wrong in one waives.txt, and what can be mended without a decision."""

import re
from collections.abc import Callable, Iterator
from datetime import date

from shardctl.config.project import Project
from shardctl.errors import nearest
from shardctl.suite.grammar import Entry, format_entry, is_conflict_marker
from shardctl.waivers.file import Problem, WaivesFile, until
from shardctl.waivers.matching import Waivers


def _repeats(waivers: Waivers) -> Iterator[tuple[Entry, Entry]]:
    """Each later entry for one test and platform, with the first."""
    for rivals in waivers.by_name.values():
        if len(rivals) > 1:
            first: dict[str | None, Entry] = {}
            for entry in sorted(rivals, key=lambda entry: entry.line):
                if first.setdefault(entry.platform, entry) is not entry:
                    yield entry, first[entry.platform]


def _needless(waivers: Waivers) -> Iterator[tuple[Entry, Entry]]:
    for name, entries in waivers.by_name.items():
        if len(waivers.covering(name)) > 1:
            yield from ((entry, wider) for entry in entries if (wider := waivers.made_needless_by(entry)))


def _own_problems(waivers: Waivers, platforms: set[str] | None) -> Iterator[Problem]:
    require_bug = waivers.project.settings.waivers.require_bug
    for entry in waivers.entries:
        if entry.timeout or entry.isolation:
            yield Problem(entry.line, "TIMEOUT and ISOLATION belong in a test list; --fix drops them")
        if not waivers.bugs.is_linked(entry):
            if re.search(r"(?i)\bh?t+ps?:|://|^www\.", entry.reason):
                yield Problem(entry.line, f"malformed bug link '{entry.reason}'")
            elif require_bug:
                yield Problem(
                    entry.line, f"no bug; link one with `shardctl waive BUG` or write {entry.marker} (BUG)"
                )
        if entry.platform and platforms is not None and entry.platform not in platforms:
            yield Problem(
                entry.line, f"unknown platform '{entry.platform}'.{nearest(entry.platform, platforms)}"
            )
        if entry.comment and (given := re.search(r"(?i)\buntil *= *(\S*)", entry.comment)):
            try:
                date.fromisoformat(until(entry) or "")
            except ValueError:
                yield Problem(entry.line, f"until={given[1]} is not a date such as 2030-01-31")


def check(
    project: Project,
    file: WaivesFile,
    platforms: set[str] | None = None,
    missing: Callable[[str], str | None] | None = None,
) -> list[Problem]:
    """`platforms` are the declared tags, if any; `missing` says why a test does not exist."""
    entries, syntax = file.parsed
    waivers = Waivers(project, entries)
    problems = [*syntax, *_own_problems(waivers, platforms)]
    for entry, first in _repeats(waivers):
        if waivers.bugs.agree(entry, first):
            problems.append(Problem(entry.line, f"duplicate of line {first.line}: {entry.subject}"))
        else:
            terms = [f"{one.marker} ({waivers.bugs.label(one)})" for one in (entry, first)]
            problems.append(
                Problem(
                    entry.line, f"{entry.subject} is {terms[0]} here, but {terms[1]} on line {first.line}"
                )
            )
    for entry, wider in _needless(waivers):
        problems.append(
            Problem(entry.line, f"redundant: line {wider.line} waives {wider.subject} for the same bug")
        )
    if project.settings.waivers.require_order:
        problems += [
            Problem(entry.line, "out of order; --fix sorts the file") for entry in file.out_of_order()
        ]
    for name, same_test in waivers.by_name.items() if missing else ():
        if missing and (why := missing(name)):
            problems += [Problem(entry.line, f"{entry.test} no longer exists: {why}") for entry in same_test]
    return sorted(problems)


def fixed(project: Project, file: WaivesFile) -> str:
    """The text without stray markers, exact repeats and disorder. What is waived stays the same."""
    if any(is_conflict_marker(line.strip()) for line in file.lines):
        return file.text
    waivers = Waivers(project, file.parsed[0])
    lines = {
        entry.line: [format_entry(entry._replace(timeout=None, isolation=False))]
        for entry in waivers.entries
        if entry.timeout or entry.isolation
    }
    for entry, kept in [*_repeats(waivers), *_needless(waivers)]:
        remarks_stay = entry.comment in ("", kept.comment) and (
            " " not in entry.reason or entry.reason == kept.reason
        )
        if (
            waivers.bugs.agree(entry, kept)
            and remarks_stay
            and [] not in (lines.get(entry.line), lines.get(kept.line))
        ):
            above = file.comments_above(entry)
            moved = [file.lines[number - 1] for number in above] + lines.get(entry.line, [entry.raw])[:-1]
            lines[kept.line] = file.apart_from_heading(kept, moved + lines.get(kept.line, [kept.raw]))
            lines |= {number: [] for number in (*above, entry.line)}
    file = WaivesFile(file.edited(replace=lines))
    return file.sorted() if project.settings.waivers.require_order and file.out_of_order() else file.text
