"""One line of waives.txt or of a test list: `[full:PLATFORM/]TEST [MARKER [(TEXT)]]... [# comment]`."""

import json
import re
from typing import NamedTuple

from shardctl.enums import StrEnum
from shardctl.files import BOM
from shardctl.suite.ids import function_of

MAX_LINE = 1_000_000

# Patterns stay text until they are used: compiling them all would cost more than most commands take.
_WORDS = "SKIP|XFAIL|UNSTABLE|TIMEOUT|ISOLATION"
_TEXT = r"\((?:[^()]|\([^()]*\))*\)|\([^)]*\)"
_MARKER = rf"[\s,]*(?:({_WORDS})\b|((?i:{_WORDS}))(?=\s*\())\s*({_TEXT})?"
_TAIL_START = rf"(?<!\s)\s+(?=#|(?i:{_WORDS})\b)|(?<=\])(?=#)"
# Nearly every real line: one id with closed brackets, and the usual markers.
_USUAL = re.compile(
    r"(?:full:([\w.-]+)/)?(?![Ff][Uu][Ll][Ll]:)(\w[^\s#\[:]*::[^\s#\[\]]+(?:\[[^\s\[\]]*\])?)"
    r"(?: (SKIP|XFAIL|UNSTABLE) \(([^()\s]*)\)| TIMEOUT \(([1-9][0-9]{0,5})\))?( ISOLATION)?(?: +#(.*))?"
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
    timeout: float | None = None  # minutes
    isolation: bool = False
    comment: str = ""
    line: int = 0
    raw: str = ""

    @property
    def subject(self) -> str:
        """The test with its platform, as messages name an entry."""
        return f"full:{self.platform}/{self.test}" if self.platform else self.test


class BadLine(ValueError):
    """The message says what is wrong, without the file and line."""

    line = 0


def parse_line(raw: str, line: int = 0) -> Entry | None:
    """The entry on a line; None for a blank line or a comment."""
    if usual := _USUAL.fullmatch(raw):
        tag, test, marker, reason, minutes, isolation, comment = usual.groups()
        timeout, comment = minutes and float(minutes), comment.strip() if comment else ""
        # Entry's own constructor would add a third to the time for a file.
        fields = (
            test,
            tag,
            marker and Marker(marker),
            reason or "",
            timeout,
            isolation is not None,
            comment,
            line,
            raw,
        )
        return tuple.__new__(Entry, fields)
    try:
        return _parse_unusual(raw, line)
    except BadLine as error:
        error.line = line
        raise


def _parse_unusual(raw: str, line: int) -> Entry | None:
    text = raw.lstrip(BOM).strip()  # sorting can move a byte-order mark to any line
    if not text or text[0] == "#":
        return None
    if len(text) > MAX_LINE:
        raise BadLine(f"the line is longer than {MAX_LINE:,} characters")
    if is_conflict_marker(text):
        raise BadLine("conflict marker; finish the merge")
    platform = None
    if text[:5].lower() == "full:":
        platform, slash, text = text[5:].partition("/")
        if not (slash and platform and text) or "::" in platform or platform.split() != [platform]:
            raise BadLine("expected full:PLATFORM/TEST")
    test, tail = _cut_quoted(text) if text[0] == '"' else _cut_bare(text.lstrip())
    return _with_tail(Entry(test, platform, line=line, raw=raw), *tail)


def is_conflict_marker(text: str) -> bool:
    return text.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||"))


_Tail = tuple[list[tuple[str, str]], str]


def _read_tail(text: str, at: int) -> _Tail | None:
    """The markers and the comment, if nothing else follows `at`."""
    markers: list[tuple[str, str]] = []
    while len(markers) < 10 and (found := re.compile(_MARKER).match(text, at)):
        markers.append(((found[1] or found[2]).upper(), (found[3] or "()")[1:-1].strip()))
        at = found.end()
    rest = text[at:].lstrip(", \t\xa0")
    return (markers, rest[1:].strip()) if rest[:1] in ("", "#") else None


def _cut_quoted(text: str) -> tuple[str, _Tail]:
    try:
        test, end = json.JSONDecoder().raw_decode(text)
    except json.JSONDecodeError:
        raise BadLine("a quoted test must be a JSON string") from None
    tail = _read_tail(text, end)
    if tail is None or not test:
        raise BadLine("expected a quoted test, then markers or a comment")
    return test, tail


def _cut_bare(text: str) -> tuple[str, _Tail]:
    """Parameters can hold anything, so the test ends at the first place where its brackets close."""
    if not text or text[0] == "#" or re.match(rf"(?:{_WORDS})(?:$|[\s(])", text):
        raise BadLine("the line names no test")
    ends = [found.start() for found in re.finditer(_TAIL_START, text)]
    if len(ends) > 200:
        raise BadLine("too many markers or comments on one line; put the test in double quotes")
    unbalanced = None
    for end in (*ends, len(text)):
        test = text[:end]
        tail = _read_tail(text, end)
        if tail is None:
            continue
        # Options may follow an id, as in `t.py::a[x] -m slow`.
        after_brackets = test.rpartition("]")[2][:1].strip() if function_of(test) != test else ""
        if test.count("[") == test.count("]") and not after_brackets:
            return _checked(test), tail
        if test[-1] == "]":
            unbalanced = unbalanced or (test, tail)
    if unbalanced is None:
        raise BadLine("the test's brackets are not closed")
    return unbalanced


def _checked(test: str) -> str:
    """Refuse a 'test' that has swallowed a mistyped marker."""
    outside = re.sub(r'"[^"]*"', '""', test)
    if "[" in outside:
        outside = outside[: outside.find("[")] + outside[outside.rfind("]") + 1 :]
    if stray := re.search(rf"\s({_WORDS})\b", outside):
        raise BadLine(f"after {stray[1]}, expected (TEXT), another marker or a # comment")
    if stray := re.match(r"[^\s:]+\.py::\S+\s+(\(|\w+(?![\w/.]))", outside):
        raise BadLine(f"unexpected '{stray[1]}' after the test; markers are {_WORDS.replace('|', ', ')}")
    return test


def _with_tail(entry: Entry, markers: list[tuple[str, str]], comment: str) -> Entry:
    marker, reason, timeout, isolation = None, "", None, False
    for word, text in markers:
        if word == "ISOLATION":
            isolation = True
        elif word == "TIMEOUT":
            if timeout or not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", text) or not float(text):
                raise BadLine("expected one TIMEOUT (MINUTES), with a number above zero")
            timeout = float(text)
        elif marker:
            raise BadLine(f"both {marker} and {word}; keep one")
        else:
            marker, reason = Marker(word), text
    return Entry(
        entry.test, entry.platform, marker, reason, timeout, isolation, comment, entry.line, entry.raw
    )


def format_entry(entry: Entry) -> str:
    """A line that reads back as this entry. The test is quoted only if it must be."""
    tail = f" {entry.marker}" if entry.marker else ""
    tail += f" ({entry.reason})" if entry.reason else ""
    tail += f" TIMEOUT ({entry.timeout:g})" if entry.timeout else ""
    tail += " ISOLATION" if entry.isolation else ""
    tail += f" # {entry.comment}" if entry.comment else ""
    head = f"full:{entry.platform}/" if entry.platform else ""
    bare = head + entry.test + tail
    try:
        again = parse_line(bare) if entry.test.isprintable() else None
    except BadLine:
        again = None
    return bare if again and again[:2] == entry[:2] else head + json.dumps(entry.test) + tail
