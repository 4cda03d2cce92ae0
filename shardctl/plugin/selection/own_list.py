"""A conftest with its own list option puts the tests in the list's order, which imposes nothing."""

from collections.abc import Iterable

import pytest

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.suite.ids import containers
from shardctl.suite.list_files import read_test_list


def follows_own_list(config: pytest.Config, project: Project, option: str | None, ids: Iterable[str]) -> bool:
    """Whether these tests are in the order of the list that the conftest got by this option."""
    path = config.getoption(option, None) if option else None
    if not path:
        return False
    try:
        entries = read_test_list(str(path), config.invocation_params.dir, project.secrets).entries
    except ShardctlError:  # the conftest's grammar is its own
        return False
    line_of: dict[str, int] = {}
    for entry in entries:
        line_of.setdefault(project.test_name(entry.test), entry.line)
    lines = [min(line_of.get(name, float("inf")) for name in containers(test)) for test in ids]
    return lines == sorted(lines)
