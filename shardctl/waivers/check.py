"""Everything that can be wrong in one waives.txt."""

import re
from collections.abc import Iterator
from datetime import date

from shardctl.config.project import Project
from shardctl.suite.grammar import Entry
from shardctl.waivers.bugs import bug_mention
from shardctl.waivers.file import Problem, WaivesFile, until
from shardctl.waivers.matching import Waivers
from shardctl.waivers.overlaps import redundancies, repeats
from shardctl.waivers.platforms import allowed_platforms, unknown_platform
from shardctl.waivers.targets import Targets

_MEANT_AS_LINK = r"(?i)\bh?t+ps?:|://|^www\."
_MEANT_AS_UNTIL = r"(?i)\buntil *= *(?P<value>\S*)"


def find_problems(project: Project, file: WaivesFile, targets: Targets | None) -> list[Problem]:
    """The problems by line. Without `targets`, any test is allowed."""
    waivers = Waivers(project, file.parsed.waivers)
    problems = [
        *file.parsed.problems,
        *_list_markers(waivers),
        *_absent_bugs(waivers),
        *_bad_dates(waivers),
        *_repeated(waivers),
        *_redundant(waivers),
        *_unknown_platforms(waivers),
    ]
    if project.settings.waivers.require_order:
        problems += _out_of_order(file)
    if targets:
        problems += _misses(waivers, targets)
    return sorted(problems)


def _list_markers(waivers: Waivers) -> Iterator[Problem]:
    for waiver in waivers.entries:
        if waiver.timeout or waiver.isolation:
            yield Problem(waiver.line, "TIMEOUT and ISOLATION belong in a test list; --fix drops them")


def _absent_bugs(waivers: Waivers) -> Iterator[Problem]:
    for waiver in waivers.entries:
        if bug_mention(waiver):
            continue
        if re.search(_MEANT_AS_LINK, waiver.reason):
            yield Problem(waiver.line, f"malformed bug link '{waiver.reason}'")
        elif waivers.project.settings.waivers.require_bug:
            advice = f"link one with `shardctl waive BUG` or write {waiver.marker} (BUG)"
            yield Problem(waiver.line, f"no bug; {advice}")


def _bad_dates(waivers: Waivers) -> Iterator[Problem]:
    for waiver in waivers.entries:
        if not waiver.comment:
            continue
        written = re.search(_MEANT_AS_UNTIL, waiver.comment)
        if written and not _has_real_last_day(waiver):
            yield Problem(waiver.line, f"until={written['value']} is not a date such as 2030-01-31")


def _has_real_last_day(waiver: Entry) -> bool:
    try:
        date.fromisoformat(until(waiver) or "")
    except ValueError:
        return False
    return True


def _repeated(waivers: Waivers) -> Iterator[Problem]:
    def terms(waiver: Entry) -> str:
        return f"{waiver.marker} ({waivers.bugs.label(waiver)})"

    for later, first in repeats(waivers):
        if waivers.bugs.agree(later, first):
            message = f"duplicate of line {first.line}: {later.subject}"
        else:
            message = f"{later.subject} is {terms(later)} here, but {terms(first)} on line {first.line}"
        yield Problem(later.line, message)


def _redundant(waivers: Waivers) -> Iterator[Problem]:
    for waiver, wider in redundancies(waivers):
        yield Problem(waiver.line, f"redundant: line {wider.line} waives {wider.subject} for the same bug")


def _unknown_platforms(waivers: Waivers) -> Iterator[Problem]:
    allowed = allowed_platforms(waivers.project)
    if allowed is None:
        return
    for waiver in waivers.entries:
        if waiver.platform and waiver.platform not in allowed:
            yield Problem(waiver.line, unknown_platform(waiver.platform, allowed))


def _out_of_order(file: WaivesFile) -> Iterator[Problem]:
    for waiver in file.out_of_order():
        yield Problem(waiver.line, "out of order; --fix sorts the file")


def _misses(waivers: Waivers, targets: Targets) -> Iterator[Problem]:
    for waiver in waivers.entries:
        miss = targets.miss(waiver)
        if miss and miss.is_gone:
            yield Problem(waiver.line, f"{waiver.test} no longer exists: {miss.why}")
        elif miss:
            yield Problem(waiver.line, f"{waiver.test} can never match: {miss.why}")
