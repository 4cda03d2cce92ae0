"""The order that hooks gave the tests. A conftest that only follows its own list imposes none."""

from collections.abc import Iterable

import pytest

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.plugin.conftest_option import ConftestOption
from shardctl.plugin.hook_order import HookOrder
from shardctl.plugin.selection.inventory import Items
from shardctl.suite.ids import containers
from shardctl.suite.list_files import read_test_list


def order_of_hooks(config: pytest.Config, project: Project, items: Items, ids: Iterable[str]) -> HookOrder:
    """The run's `HookOrder`, which is told if these items, with these ids, merely follow such a list."""
    order = HookOrder.of(config)
    if _follows_own_list(config, project, ids):
        order.note_own_list(items)
    return order


def _follows_own_list(config: pytest.Config, project: Project, ids: Iterable[str]) -> bool:
    path = ConftestOption(config, project.settings.pytest.list_option).file
    if path is None:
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
