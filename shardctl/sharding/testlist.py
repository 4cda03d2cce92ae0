"""Test lists: written by hand, printed by `pytest --collect-only -q`, or by `shardctl collect`."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from shardctl import masking
from shardctl.errors import ShardctlError
from shardctl.files import check_format, parse_json, read_text, shown, split_lines
from shardctl.sharding.suite import Suite, Test
from shardctl.waivers.grammar import BadLine, Entry, format_entry, parse_line

_HEADER = "# shardctl collect "
_SUMMARY = r"(?m)^[= ]*(?:\d+(?:/\d+)?|no)\stests?\scollected\b.*\sin\s\d.*$"
_NO_IDS = (
    "this output of pytest lists no ids. It does with exactly one more -q than -v; "
    "`shardctl collect` always does."
)


class TestList(NamedTuple):
    name: str
    entries: list[Entry]
    #: The file, as pytest would reach it; None for standard input or a test-db.
    path: str | None = None
    #: pytest printed these ids, so they count from its rootdir and are already filtered.
    printed: bool = False
    #: What `collect` wrote: the whole suite, and the pytest arguments that gave it.
    suite: Suite | None = None
    args: Sequence[str] = ()

    def text(self) -> str:
        return "".join(f"{entry.raw}\n" for entry in self.entries)


def parse_entries(lines: Iterable[str], numbers: Iterable[int], name: str) -> list[Entry]:
    try:
        return list(filter(None, map(parse_line, lines, numbers)))
    except BadLine as error:
        raise ShardctlError(f"{name}:{error.line}: {error}.") from None


def _printed_entry(line: str, number: int) -> Entry | None:
    """An id as pytest printed it, which may hold anything, or as someone has since marked it up."""
    if line[0] == "#" or (" " in line and line[-1] != "]"):
        with suppress(BadLine):
            return parse_line(line, number)
    return Entry(line, line=number, raw=line)


def _printed_entries(text: str, summary: str, name: str) -> list[Entry]:
    if "error" in summary:
        raise ShardctlError(
            f"{name}: pytest had errors while collecting, so tests are missing. Fix those first."
        )
    entries: list[Entry] = []
    indented = set[int]()
    for number, line in enumerate(split_lines(text), 1):
        if entries and line.lstrip().startswith(("===", "---", "___")):
            break  # the warnings summary repeats ids
        if "::" in line and (entry := _printed_entry(line.strip(), number)):
            entries.append(entry)
            indented.update([number] if line[0].isspace() else ())
        elif entries and re.fullmatch(r"\s*[^\s#]+\.py\s*", line):
            raise ShardctlError(
                f"{name}:{number}: pytest's output names no whole files. "
                "Delete its `tests collected` line to make this a hand-written list."
            )
    promised = re.search(r"\d+", summary.partition("collected")[0])
    if promised and not entries:
        raise ShardctlError(f"{name}: {_NO_IDS}")
    # Stray prints may hold `::` too, after an indent or after words. pytest's own count tells.
    if not promised or int(promised[0]) < len(entries):
        entries = [entry for entry in entries if entry.line not in indented] or entries
    if promised and int(promised[0]) < len(entries):
        entries = [entry for entry in entries if re.match(r"[^\s:]*::", entry.test)]
    return entries


def _detailed(entry: Entry) -> Test:
    details = json.loads(entry.comment) if entry.comment[:1] == "{" else {}
    return Test.from_details(entry.test, details)._replace(entry=entry)


def _collected(name: str, header_line: str, entries: list[Entry]) -> TestList:
    header = parse_json(header_line.strip().removeprefix(_HEADER), name)
    check_format(header, "shardctl_collect", name)
    try:
        tests = [
            Test(entry.test, entry.test, entry.comment, entry)
            if entry.comment[:1] == "<"
            else _detailed(entry)
            for entry in entries
        ]
        suite = Suite(
            tests, dict(header["files"]), list(map(str, header["addopts"])), as_module=header["as_module"]
        )
        # Once it is edited, it is no longer the whole suite, and only its forms still hold.
        whole = len(tests) == header["tests"] and not any(
            e.marker or e.timeout or e.isolation for e in entries
        )
        return TestList(
            name,
            entries,
            None,
            True,
            suite if whole else suite._replace(files=None),
            list(map(str, header["args"])),
        )
    except (ValueError, KeyError, TypeError):
        raise ShardctlError(f"{name} is damaged. Write it again with `shardctl collect`.") from None


def _without_secrets(text: str) -> str:
    secrets = masking.in_force
    return "\n".join(map(secrets.hide_in_id, split_lines(text))) if secrets.names else text


def read_test_list(path: str, cwd: Path) -> TestList:
    source = path if path == "-" else cwd / path
    name, text = shown(source), _without_secrets(read_text(source))
    own_path = None if path == "-" or not (cwd / path).is_file() else path  # a pipe can be read only once
    lines = split_lines(text)
    if "collected" in text and not text.lstrip().startswith(_HEADER):
        plain = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(lines))
        if summary := re.search(_SUMMARY, plain):
            return TestList(name, _printed_entries(plain, summary[0], name), own_path, printed=True)
        if re.search(r"(?m)^[^#\n]*\s\d+ tests? collected in \d", plain):
            raise ShardctlError(
                f"{name}: pytest's lines have a prefix, such as a log's time stamps. Remove it."
            )
    if any(": " in line and re.fullmatch(r"\S+\.py: \d+", line) for line in lines[:5]):
        raise ShardctlError(f"{name}: {_NO_IDS}")
    entries = parse_entries(lines, count(1), name)
    if text.lstrip().startswith(_HEADER):
        return _collected(name, next(line for line in lines if line.strip()), entries)._replace(path=own_path)
    return TestList(name, entries, own_path)


def dump_collected(suite: Suite, args: Sequence[str]) -> str:
    header = {"tests": len(suite.tests), "args": list(args), "addopts": suite.addopts, "files": suite.files}
    lines = [_HEADER + json.dumps({"shardctl_collect": 1, "as_module": suite.as_module, **header})]
    for test in suite.tests:
        form, details = test.assumed_form, test.details()
        # A comment with a lone bracket could be taken for the end of the test's parameters.
        simple = not details and re.fullmatch(r"<[^\[\]#]*(\[[^\[\]#]*\])?>", form) and form.isprintable()
        comment = form if simple else json.dumps({"form": form, **details})
        lines.append(format_entry(Entry(test.id, comment=comment)))
    return "\n".join(lines) + "\n"
