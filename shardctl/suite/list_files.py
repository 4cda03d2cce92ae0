"""Reads a test list: one written by hand, printed by `pytest --collect-only -q`, or by `shardctl collect`."""

from pathlib import Path

from shardctl.files import file_or_stdin, read_text, shown, split_lines
from shardctl.masking import Secrets
from shardctl.suite import collected_list, printed_list
from shardctl.suite.testlist import TestList, parse_entries


def read_test_list(path: str, cwd: Path, secrets: Secrets) -> TestList:
    """`path` counts from `cwd`, where pytest runs. `-` is standard input."""
    source = file_or_stdin(cwd, path)
    name, lines = shown(source), split_lines(read_text(source))
    if secrets.names:
        lines = [secrets.hide_in_id(line) for line in lines]
    is_file = path != "-" and (cwd / path).is_file()
    pytest_path = path if is_file else None  # a pipe can be read only once

    if collected_list.has_header(lines):
        return collected_list.parse(name, lines, pytest_path)
    printed = printed_list.parse(name, lines)
    if printed is not None:
        return TestList(name, printed, pytest_path, printed=True)
    return TestList(name, parse_entries(enumerate(lines, 1), name), pytest_path)
