"""A test list, whoever wrote it. `list_files` reads one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.suite.grammar import BadLine, Entry, parse_line
from shardctl.suite.tests import Suite


class TestList(NamedTuple):
    #: As messages show it.
    name: str
    entries: Sequence[Entry]
    #: The file, as pytest would reach it. None for a pipe or a test-db.
    path: str | None = None
    #: pytest gave these ids, so they count from its rootdir and are already filtered.
    printed: bool = False
    #: If `shardctl collect` wrote it: the suite that it records, and the pytest arguments that gave it.
    #: Its tests are in the order of `entries`, and need not hold theirs.
    collected: Suite | None = None
    args: Sequence[str] = ()

    @property
    def is_whole_suite(self) -> bool:
        """Whether it is still just as `shardctl collect` wrote it."""
        return self.collected is not None and not self.collected.is_from_list

    def text(self) -> str:
        return "".join(f"{entry.raw}\n" for entry in self.entries)


def parse_entry(line: str, number: int, file_name: str) -> Entry | None:
    try:
        return parse_line(line, number)
    except BadLine as error:
        raise ShardctlError(f"{file_name}:{number}: {error}.") from None


def parse_entries(numbered_lines: Iterable[tuple[int, str]], file_name: str) -> list[Entry]:
    entries = (parse_entry(line, number, file_name) for number, line in numbered_lines)
    return [entry for entry in entries if entry]
