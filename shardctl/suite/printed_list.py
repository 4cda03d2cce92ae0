"""Finds the ids in the output of `pytest --collect-only -q`, among warnings and stray prints."""

import re
from collections.abc import Iterator
from contextlib import suppress

from shardctl.errors import ShardctlError
from shardctl.suite.grammar import BadLine, Entry, parse_line

_COLOUR = r"\x1b\[[0-9;]*m"
_SUMMARY = r"(?m)^[= ]*(?:\d+(?:/\d+)?|no)\stests?\scollected\b.*\sin\s\d.*$"
_PREFIXED_SUMMARY = r"(?m)^[^#\n]*\s\d+ tests? collected in \d"
#: With -qq, pytest prints only each file's number of tests.
_FILE_COUNT = r"\S+\.py: \d+"
_SECTION_RULES = ("===", "---", "___")
_NO_IDS = (
    "this output of pytest lists no ids. It does with exactly one more -q than -v; "
    "`shardctl collect` always does."
)


def parse(name: str, lines: list[str]) -> list[Entry] | None:
    """None if these lines are not pytest's output, which its closing summary tells."""
    text = re.sub(_COLOUR, "", "\n".join(lines))
    if "collected" in text:
        if summary := re.search(_SUMMARY, text):
            return _entries(name, text.split("\n"), summary[0])
        if re.search(_PREFIXED_SUMMARY, text):
            raise ShardctlError(
                f"{name}: pytest's lines have a prefix, such as a log's time stamps. Remove it."
            )
    if any(re.fullmatch(_FILE_COUNT, line) for line in lines[:5]):
        raise ShardctlError(f"{name}: {_NO_IDS}")
    return None


def _entries(name: str, lines: list[str], summary: str) -> list[Entry]:
    if "error" in summary:
        raise ShardctlError(
            f"{name}: pytest had errors while collecting, so tests are missing. Fix those first."
        )
    entries = list(_candidates(name, lines))
    number = re.search(r"\d+", summary.partition("collected")[0])
    if number is None:
        return _unindented(entries, lines)
    if not entries:
        raise ShardctlError(f"{name}: {_NO_IDS}")
    # Stray prints may hold `::` too, after an indent or after words. pytest's own count tells.
    promised = int(number[0])
    if len(entries) > promised:
        entries = _unindented(entries, lines)
    if len(entries) > promised:
        entries = [entry for entry in entries if re.match(r"[^\s:]*::", entry.test)]
    return entries


def _unindented(entries: list[Entry], lines: list[str]) -> list[Entry]:
    """If all are indented, the output was pasted that way."""
    return [entry for entry in entries if not lines[entry.line - 1][0].isspace()] or entries


def _candidates(name: str, lines: list[str]) -> Iterator[Entry]:
    """Every line that may be an id, as far as the warnings summary, which repeats ids."""
    has_begun = False
    for number, line in enumerate(map(str.strip, lines), 1):
        if has_begun and line.startswith(_SECTION_RULES):
            return
        if "::" in line and (entry := _entry(line, number)):
            has_begun = True
            yield entry
        elif has_begun and re.fullmatch(r"[^\s#]+\.py", line):
            raise ShardctlError(
                f"{name}:{number}: pytest's output names no whole files. "
                "Delete its `tests collected` line to make this a hand-written list."
            )


def _entry(line: str, number: int) -> Entry | None:
    """An id as pytest printed it, which may hold anything, or as someone has since marked it up."""
    may_be_marked_up = line.startswith("#") or (" " in line and not line.endswith("]"))
    if may_be_marked_up:
        with suppress(BadLine):
            return parse_line(line, number)
    return Entry(line, line=number, raw=line)
