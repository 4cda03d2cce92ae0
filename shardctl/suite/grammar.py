"""One line of waives.txt or of a test list.

    [full:PLATFORM/]TEST [MARKER [(TEXT)]]... [# comment]
    full:H100/tests/test_a.py::test_b[fp8] SKIP (https://bugs.example.com/1) # until=2030-01-31

The hard part is where the test ends, since its parameters can hold anything: spaces, `#`, even the word
SKIP. So the parser tries each place at which a tail of markers or a comment could begin, and takes the first
where the rest of the line is such a tail and the test's brackets are closed. A test for which that fails is
written as a JSON string.
"""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

from shardctl.enums import StrEnum
from shardctl.files import BOM
from shardctl.suite.ids import function_of

#: How the reason of the skip or xfail mark begins that a waiver gives a test.
WAIVED_REASON = "waived: "
MAX_LINE = 1_000_000
_MAX_MARKERS = 10
_MAX_POSSIBLE_ENDS = 200

_WORDS = "SKIP|XFAIL|UNSTABLE|TIMEOUT|ISOLATION"
_TEXT = r"\((?:[^()]|\([^()]*\))*\)|\([^)]*\)"
#: In lower case, a marker counts only if its text follows.
_MARKER = rf"[\s,]*(?P<word>(?:{_WORDS})\b|(?i:{_WORDS})(?=\s*\())\s*(?P<text>{_TEXT})?"
_TAIL_START = rf"(?<!\s)\s+(?=#|(?i:{_WORDS})\b)|(?<=\])(?=#)"
#: Nearly every real line, which this reads several times as fast. A test holds it to `parse_in_steps`.
_USUAL = re.compile(
    r"""(?x)
    (?: full: (?P<platform> [\w.-]+ ) / )?
    (?! [Ff][Uu][Ll][Ll]: ) (?P<test> \w [^ \#\[:]* :: [^ \#\[\]]+ (?: \[ [^ \[\]]* \] )? )
    (?: \ (?P<marker> SKIP|XFAIL|UNSTABLE ) \ \( (?P<reason> [^ ()]* ) \)
      | \ TIMEOUT \ \( (?P<minutes> [1-9][0-9]{0,5} ) \) )?
    (?P<isolation> \ ISOLATION )?
    (?: \ + \# (?P<comment> .* ) )?
    """
)


class Marker(StrEnum):
    """How a waiver excuses its tests. Of two waivers for one test, the earlier kind here wins."""

    SKIP = "SKIP"
    XFAIL = "XFAIL"
    UNSTABLE = "UNSTABLE"


class Entry(NamedTuple):
    test: str
    platform: str | None = None
    marker: Marker | None = None
    reason: str = ""
    #: In minutes.
    timeout: float | None = None
    isolation: bool = False
    comment: str = ""
    #: The line's number and its text, if it was read from a file.
    line: int = 0
    raw: str = ""

    def applies_on(self, tags: Collection[str]) -> bool:
        return self.platform is None or self.platform in tags

    @property
    def timeout_seconds(self) -> float | None:
        if self.timeout is None:
            return None
        return self.timeout * 60

    @property
    def skips(self) -> bool:
        return self.marker is Marker.SKIP

    @property
    def precedence(self) -> tuple[bool, int]:
        """Sorts the waivers for one name, the winner first."""
        assert self.marker
        return self.platform is None, list(Marker).index(self.marker)

    @property
    def subject(self) -> str:
        """The test with its platform, as messages name an entry."""
        return _platform_prefix(self) + self.test


class BadLine(ValueError):
    """The message says what is wrong, without the file and line."""


class _Marking(NamedTuple):
    """A marker's word in upper case, and the text in its parentheses."""

    word: str
    text: str


class _Tail(NamedTuple):
    """All that follows the test."""

    markings: list[_Marking]
    comment: str


def is_conflict_marker(text: str) -> bool:
    return text.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||"))


def parse_line(raw: str, line: int = 0) -> Entry | None:
    """The entry on a line; None for a blank line or a comment."""
    usual = _USUAL.fullmatch(raw)
    if usual is None or not raw.isprintable():  # the pattern knows no white space but the space
        return parse_in_steps(raw, line)
    platform, test, word, reason, minutes, isolation, comment = usual.groups("")
    marker = Marker(word) if word else None
    timeout = float(minutes) if minutes else None
    return Entry(test, platform or None, marker, reason, timeout, bool(isolation), comment.strip(), line, raw)


def parse_in_steps(raw: str, line: int = 0) -> Entry | None:
    """The whole grammar."""
    text = raw.lstrip(BOM).strip()  # sorting can move a byte-order mark to any line
    if not text or text.startswith("#"):
        return None
    if len(text) > MAX_LINE:
        raise BadLine(f"the line is longer than {MAX_LINE:,} characters")
    if is_conflict_marker(text):
        raise BadLine("conflict marker; finish the merge")
    platform, text = _cut_platform(text)
    if text.startswith('"'):
        test, tail = _cut_quoted(text)
    else:
        test, tail = _cut_bare(text.lstrip())
    entry = Entry(test, platform, comment=tail.comment, line=line, raw=raw)
    for marking in tail.markings:
        entry = _marked(entry, marking)
    return entry


def _cut_platform(text: str) -> tuple[str | None, str]:
    """The platform, and the rest of the line."""
    if not text.lower().startswith("full:"):
        return None, text
    platform, _, rest = text[len("full:") :].partition("/")
    if not rest or "::" in platform or platform.split() != [platform]:
        raise BadLine("expected full:PLATFORM/TEST")
    return platform, rest


def _read_tail(text: str, at: int) -> _Tail | None:
    """None unless only markers and a comment follow `at`."""
    markings: list[_Marking] = []
    while len(markings) < _MAX_MARKERS and (found := re.compile(_MARKER).match(text, at)):
        in_parentheses = found["text"] or "()"
        markings.append(_Marking(found["word"].upper(), in_parentheses[1:-1].strip()))
        at = found.end()
    rest = text[at:].lstrip(", \t\xa0")
    if rest and not rest.startswith("#"):
        return None
    return _Tail(markings, comment=rest[1:].strip())


def _cut_quoted(text: str) -> tuple[str, _Tail]:
    try:
        test, end = json.JSONDecoder().raw_decode(text)
    except json.JSONDecodeError:
        raise BadLine("a quoted test must be a JSON string") from None
    tail = _read_tail(text, end)
    if tail is None or not test:
        raise BadLine("expected a quoted test, then markers or a comment")
    return test, tail


def _possible_ends(text: str) -> list[int]:
    if not text or text.startswith("#") or re.match(rf"(?:{_WORDS})(?:$|[\s(])", text):
        raise BadLine("the line names no test")
    ends = [found.start() for found in re.finditer(_TAIL_START, text)]
    if len(ends) > _MAX_POSSIBLE_ENDS:
        raise BadLine("too many markers or comments on one line; put the test in double quotes")
    return [*ends, len(text)]


def _has_closed_brackets(test: str) -> bool:
    if test.count("[") != test.count("]"):
        return False
    if function_of(test) == test:
        return True
    after_parameters = test.rpartition("]")[2]
    return not after_parameters or after_parameters[0].isspace()  # as in `t.py::a[x] -m slow`


def _cut_bare(text: str) -> tuple[str, _Tail]:
    """A parameter may hold a lone bracket. If none balances, the first test that ends with `]` will do."""
    unbalanced = []
    for end in _possible_ends(text):
        test, tail = text[:end], _read_tail(text, end)
        if tail is None:
            continue
        if _has_closed_brackets(test):
            _refuse_swallowed_marker(test)
            return test, tail
        if test.endswith("]"):
            unbalanced.append((test, tail))
    if not unbalanced:
        raise BadLine("the test's brackets are not closed")
    return unbalanced[0]


def _refuse_swallowed_marker(test: str) -> None:
    """A mistyped marker is no tail, and so would pass for a part of the test."""
    outside = re.sub(r'"[^"]*"', '""', test)
    if "[" in outside:
        outside = outside[: outside.find("[")] + outside[outside.rfind("]") + 1 :]
    if stray := re.search(rf"\s({_WORDS})\b", outside):
        raise BadLine(f"after {stray[1]}, expected (TEXT), another marker or a # comment")
    if stray := re.match(r"[^\s:]+\.py::\S+\s+(\(|\w+(?![\w/.]))", outside):
        raise BadLine(f"unexpected '{stray[1]}' after the test; markers are {_WORDS.replace('|', ', ')}")


def _marked(entry: Entry, marking: _Marking) -> Entry:
    if marking.word == "ISOLATION":
        return entry._replace(isolation=True)
    if marking.word == "TIMEOUT":
        is_number = re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", marking.text)
        if entry.timeout or not is_number or float(marking.text) == 0:
            raise BadLine("expected one TIMEOUT (MINUTES), with a number above zero")
        return entry._replace(timeout=float(marking.text))
    if entry.marker:
        raise BadLine(f"both {entry.marker} and {marking.word}; keep one")
    return entry._replace(marker=Marker(marking.word), reason=marking.text)


def format_entry(entry: Entry) -> str:
    """A line that reads back as this entry. The test is quoted only if it must be."""
    prefix, tail = _platform_prefix(entry), _format_tail(entry)
    bare = prefix + entry.test + tail
    if entry.test.isprintable() and _reads_back(bare, entry):
        return bare
    return prefix + json.dumps(entry.test) + tail


def _platform_prefix(entry: Entry) -> str:
    if not entry.platform:
        return ""
    return f"full:{entry.platform}/"


def _format_tail(entry: Entry) -> str:
    tail = ""
    if entry.marker:
        tail += f" {entry.marker}"
    if entry.reason:
        tail += f" ({entry.reason})"
    if entry.timeout:
        tail += f" TIMEOUT ({entry.timeout:g})"
    if entry.isolation:
        tail += " ISOLATION"
    if entry.comment:
        tail += f" # {entry.comment}"
    return tail


def _reads_back(line: str, entry: Entry) -> bool:
    try:
        again = parse_line(line)
    except BadLine:
        return False
    return again is not None and again.test == entry.test and again.platform == entry.platform
