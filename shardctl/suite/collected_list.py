"""The list that `shardctl collect` writes. Its comments hold what an id does not tell.

# shardctl collect {"shardctl_collect": 1, "tests": 2, "args": [], ...}
test_a.py::test_one # <Function test_one>
test_a.py::test_two # {"form": "<Function test_two>", "rank": 1}

A split needs only each test's id and form. So a line like the first test's becomes a `Test` at once, and an
`Entry` only if something asks for that. This takes half as long as making both.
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
#: A plain id and its form, as nearly every line is. A test holds this to the grammar.
_PLAIN_LINE = re.compile(r"(?s)(\w[A-Za-z0-9_./-]*::[A-Za-z0-9_:]+(?:\[[!-Z^-~]*\])?) # (<.*>)")


def dump_collected(suite: Suite, args: Sequence[str]) -> str:
    header = {
        "shardctl_collect": 1,
        "as_module": suite.as_module,
        "tests": len(suite.tests),
        "args": list(args),
        "addopts": suite.addopts,
        "files": suite.files,
        "has_imposed_order": suite.has_imposed_order,
    }
    lines = [_HEADER + json.dumps(header)]
    lines += [format_entry(Entry(test.id, comment=_comment_on(test))) for test in suite.tests]
    return "\n".join(lines) + "\n"


def _comment_on(test: Test) -> str:
    form, details = test.assumed_form, test.details()
    if not details and re.fullmatch(_SAFE_FORM, form) and form.isprintable():
        return form
    return json.dumps({"form": form, **details})


class _Entries(Sequence[Entry]):
    """The entries on some lines, each parsed when it is asked for."""

    def __init__(self, name: str, lines: list[str], numbers: list[int]) -> None:
        self._name = name
        self._lines = lines
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: int) -> Entry:  # type: ignore[override]  # nobody takes a slice
        number = self._numbers[index]
        entry = parse_entry(self._lines[number - 1], number, self._name)
        assert entry
        return entry


def _tests_by_line(name: str, lines: list[str]) -> dict[int, Test]:
    tests = {}
    for number, line in enumerate(lines, 1):
        if plain := _PLAIN_LINE.fullmatch(line):
            test_id, form = plain.groups()
            tests[number] = Test(test_id, test_id, form)
        elif entry := parse_entry(line, number, name):
            tests[number] = _test_of(entry)
    return tests


def _test_of(entry: Entry) -> Test:
    if entry.comment.startswith("<"):
        return Test(entry.test, entry.test, entry.comment, entry)
    if entry.comment.startswith("{"):
        return Test.from_details(entry.test, json.loads(entry.comment), entry)
    return Test(entry.test, entry.test, entry=entry)


def _is_marked_up(entry: Entry) -> bool:
    return bool(entry.marker or entry.timeout or entry.isolation)


def _first_line(lines: list[str]) -> str:
    return next((line.strip() for line in lines if line.strip()), "")


def has_header(lines: list[str]) -> bool:
    return _first_line(lines).startswith(_HEADER)


def parse(name: str, lines: list[str], path: str | None) -> TestList:
    header = parse_json(_first_line(lines).removeprefix(_HEADER), name)
    check_format(header, "shardctl_collect", name)
    try:
        by_line = _tests_by_line(name, lines)
        tests = list(by_line.values())
        # Once it is edited, it is no longer the whole suite, and only its forms still hold.
        is_marked_up = any(_is_marked_up(test.entry) for test in tests if test.entry)
        is_whole = len(tests) == header["tests"] and not is_marked_up
        suite = Suite(
            tests=tests,
            files=dict(header["files"]) if is_whole else None,
            addopts=list(map(str, header["addopts"])),
            as_module=header["as_module"],
            has_imposed_order=header.get("has_imposed_order", False),
        )
        args = list(map(str, header["args"]))
    except (ValueError, KeyError, TypeError):
        raise ShardctlError(f"{name} is damaged. Write it again with `shardctl collect`.") from None
    return TestList(
        name, _Entries(name, lines, list(by_line)), path, printed=True, collected=suite, args=args
    )
