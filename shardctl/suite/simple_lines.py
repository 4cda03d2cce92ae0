"""Lines for a project's own conftest, whose parser is simpler than `grammar`.

It cuts a line at any `#`, knows one marker on it, takes all before that for the test, and matches ids
exactly. It knows neither ISOLATION nor quoted tests, and ends a reason at the first `)`.
"""

import math
import re
from collections.abc import Iterable

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.masking import MASK
from shardctl.suite.grammar import WAIVED_REASON, Entry
from shardctl.suite.mapped_entries import as_listed
from shardctl.suite.testlist import TestList
from shardctl.suite.tests import Test

#: Begins a comment that names a function, class, file or folder, whose tests a list spells out one by one.
SCOPE_COMMENT = "# for all tests in "

_MARKER_WORD = re.compile(r" (?:SKIP|XFAIL|UNSTABLE|TIMEOUT)")
_ESCAPES_IN_REASON = str.maketrans({"#": "%23", "(": "%28", ")": "%29"})


def spelling(project: Project, test: Test) -> str:
    """How the conftest's lines name a test: by pytest's id, or by the entry that a rule maps to it."""
    return as_listed(project, test.name) or test.id


def why_unreadable(project: Project, text: str) -> str | None:
    """What keeps the parser from taking this text for one test. None if nothing does."""
    if "#" in text:
        return "its parser cuts a line at #"
    if found := _MARKER_WORD.search(text):
        return f"its parser would take{found[0]} for a marker"
    if not text.isprintable() or text != text.strip() or text.startswith("full:"):
        return "its parser knows no quoted ids"
    if project.secrets.names and MASK in text:
        return "the id holds a secret, which no file may"
    return None


def is_simple(entry: Entry) -> bool:
    """Whether the parser reads an entry's own line as shardctl does."""
    markers = [entry.marker, entry.timeout]
    if entry.isolation or entry.platform or all(markers) or (entry.timeout or 0) % 1:
        return False
    return entry.raw.startswith(entry.test)


def reason_for(bug: str) -> str:
    """It begins as the plugin's own does, so that even plain JUnit XML shows the waiver."""
    reason = (WAIVED_REASON + bug).translate(_ESCAPES_IN_REASON)
    return _MARKER_WORD.sub(lambda found: found[0].lower(), reason)


def waiver_line(text: str, waiver: Entry, bug: str) -> str:
    return f"{text} {waiver.marker} ({reason_for(bug)})"


def list_line(project: Project, test: Test) -> str:
    """With the test's time-out in whole minutes, and no other marker."""
    text = spelling(project, test)
    if why := why_unreadable(project, text):
        raise ShardctlError(
            f"the conftest's list cannot name {text}: {why}. "
            "Give the test another id, or drop pytest.test-list-option to let shardctl apply the list."
        )
    if test.entry and test.entry.timeout:
        return f"{text} TIMEOUT ({math.ceil(test.entry.timeout)})"
    return text


def exact_list(project: Project, name: str, tests: Iterable[Test]) -> TestList:
    """The list that a conftest gets while pytest is asked about these tests."""
    return TestList(name, [Entry(test.id, raw=list_line(project, test)) for test in tests])


def text_of(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
