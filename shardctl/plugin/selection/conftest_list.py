"""Keeps a conftest's list from hiding new tests.

That list spells out the tests of each function, class, file or folder that the user's list names. A test that
one of those has gained since must still reach the guard or the plan, which then refuse to start.
"""

from collections.abc import Generator

import pytest

from shardctl.config.project import Project
from shardctl.files import read_text, split_lines
from shardctl.plugin.conftest_option import ConftestOption
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.suite.ids import containers
from shardctl.suite.simple_lines import SCOPE_COMMENT, text_of


class ConftestList:
    def __init__(self, inventory: Inventory, project: Project) -> None:
        self._inventory = inventory
        self._option = ConftestOption(inventory.config, project.settings.pytest.list_option)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: Items) -> Generator[None]:
        if file := self._option.file:
            lines = split_lines(read_text(file))
            if unlisted := self._unlisted(lines, items):
                self._option.replace(text_of([*lines, *unlisted]))
        return (yield)

    def _unlisted(self, lines: list[str], items: Items) -> list[str]:
        scopes = {line.removeprefix(SCOPE_COMMENT) for line in lines if line.startswith(SCOPE_COMMENT)}
        if not scopes:
            return []
        listed = {line.partition(" TIMEOUT ")[0] for line in lines}
        unlisted = []
        for item in items:
            name = self._inventory.name(item, item.nodeid)
            if item.nodeid not in listed and not scopes.isdisjoint(containers(name)):
                unlisted.append(item.nodeid)
        return unlisted
