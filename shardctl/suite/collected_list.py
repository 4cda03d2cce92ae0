"""The list that `shardctl collect` writes. Its comments hold what an id does not tell.

# shardctl collect {"shardctl_collect": 1, "tests": 2, "args": [], ...}
test_a.py::test_one # <Function test_one>
test_a.py::test_two # {"form": "<Function test_two>", "rank": 1}
"""

import json
import re
from collections.abc import Sequence

from shardctl.errors import ShardctlError
from shardctl.files import check_format, parse_json
from shardctl.suite.grammar import Entry, format_entry
from shardctl.suite.testlist import TestList, parse_entry
from shardctl.suite.tests import Suite, Test

_HEADER = "# shardctl collect "
#: A comment with a lone bracket could be taken for the end of the test's parameters.
_SAFE_FORM = r"<[^\[\]#]*(\[[^\[\]#]*\])?>"
#: A plain id and its form, as nearly every line is until someone edits it. It halves the time for reading
#: a list, and a test holds it to the grammar.
_PLAIN_LINE = re.compile(r"(?s)(\w[A-Za-z0-9_./-]*::[A-Za-z0-9_:]+(?:\[[!-Z^-~]*\])?) # (<.*>)")


def dump_collected(suite: Suite, args: Sequence[str]) -> str:
    header = {
        "shardctl_collect": 1,
        "as_module": suite.as_module,
        "tests": len(suite.tests),
        "args": list(args),
        "addopts": suite.addopts,
        "files": suite.files,
    }
    lines = [_HEADER + json.dumps(header)]
    lines += [format_entry(Entry(test.id, comment=_comment_on(test))) for test in suite.tests]
    return "\n".join(lines) + "\n"


def _comment_on(test: Test) -> str:
    form, details = test.assumed_form, test.details()
    if not details and re.fullmatch(_SAFE_FORM, form) and form.isprintable():
        return form
    return json.dumps({"form": form, **details})


def _entries(lines: list[str], name: str) -> list[Entry]:
    entries = []
    for number, line in enumerate(lines, 1):
        if plain := _PLAIN_LINE.fullmatch(line):
            test_id, form = plain.groups()
            entries.append(Entry(test_id, comment=form, line=number, raw=line))
        elif entry := parse_entry(line, number, name):
            entries.append(entry)
    return entries


def _test_of(entry: Entry) -> Test:
    if entry.comment.startswith("<"):
        return Test(entry.test, entry.test, entry.comment, entry)
    if entry.comment.startswith("{"):
        return Test.from_details(entry.test, json.loads(entry.comment), entry)
    return Test(entry.test, entry.test, entry=entry)


def _first_line(lines: list[str]) -> str:
    return next((line.strip() for line in lines if line.strip()), "")


def has_header(lines: list[str]) -> bool:
    return _first_line(lines).startswith(_HEADER)


def parse(name: str, lines: list[str], path: str | None) -> TestList:
    entries = _entries(lines, name)
    header = parse_json(_first_line(lines).removeprefix(_HEADER), name)
    check_format(header, "shardctl_collect", name)
    is_marked_up = any(entry.marker or entry.timeout or entry.isolation for entry in entries)
    try:
        # Once it is edited, it is no longer the whole suite, and only its forms still hold.
        is_whole = len(entries) == header["tests"] and not is_marked_up
        suite = Suite(
            tests=list(map(_test_of, entries)),
            files=dict(header["files"]) if is_whole else None,
            addopts=list(map(str, header["addopts"])),
            as_module=header["as_module"],
        )
        return TestList(
            name, entries, path, printed=True, collected=suite, args=list(map(str, header["args"]))
        )
    except (ValueError, KeyError, TypeError):
        raise ShardctlError(f"{name} is damaged. Write it again with `shardctl collect`.") from None
