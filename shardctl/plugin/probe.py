"""Answers `shardctl select`: which items reach pytest-split, and what later hooks do to them.

The probe notes each item at pytest-split's slot. When the session ends, it looks for those items among the
ones that pytest would run, and so learns which were dropped, renamed or moved.
"""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from shardctl import masking
from shardctl.plugin.internals import PytestOptions, RunSplit
from shardctl.plugin.markers import BINDING, RESOURCE, bonds_of, marked_items, resource_of
from shardctl.plugin.selection.interceptor import Interceptor
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.suite.ids import containers
from shardctl.suite.probing import ProbeAnswer, ProbeQuestion
from shardctl.suite.pytest_args import with_files_read
from shardctl.suite.tests import Suite, Test, Unmasked


def register_probe(config: pytest.Config, question_file: str) -> None:
    question = ProbeQuestion(**json.loads(Path(question_file).read_bytes()))
    masking.in_force = masking.Secrets(question.secrets)
    PytestOptions(config).only_look(question.split, stand_in=question_file)
    inventory = Inventory(config, Path(question.base), masking.in_force)
    config.pluginmanager.register(inventory, "shardctl-inventory")
    config.pluginmanager.register(Probe(inventory, question), "shardctl-probe")


class _Arrival(NamedTuple):
    """An item as it was when it reached pytest-split. The other fields are those of `Test`."""

    item: pytest.Item
    id: str
    form: str
    unmasked: Unmasked | None = None


class Probe(Interceptor):
    def __init__(self, inventory: Inventory, question: ProbeQuestion) -> None:
        super().__init__(inventory)
        self._question = question
        self._wanted_files = set(question.files)
        self._arrivals: list[_Arrival] = []

    def pytest_sessionstart(self) -> None:
        PytestOptions(self.config).check_only_look(self._question.split)

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return not self._wanted_files or not self._wanted_files.isdisjoint(containers(name))

    def at_split(self, items: Items, run_split: RunSplit) -> None:
        self._arrivals = [self._arrival(item) for item in items]
        if self._question.split:
            run_split()

    def _arrival(self, item: pytest.Item) -> _Arrival:
        test_id = self.inventory.id_now(item)
        form = str(item)
        if test_id == item.nodeid:
            return _Arrival(item, test_id, form)
        return _Arrival(item, test_id, self.inventory.secrets.hide(form), Unmasked(item.nodeid, form))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        suite = Suite(
            tests=self._tests(session.items),
            files=self.inventory.files,
            addopts=with_files_read(self.config.invocation_params.dir, self.config.getini("addopts")),
            deselected=self._deselected(),
        )
        answer = ProbeAnswer(suite, PytestOptions(self.config).follows_cache)
        answer.write(Path(self._question.answer_file))

    def _tests(self, final: Items) -> list[Test]:
        arrived = [arrival.item for arrival in self._arrivals]
        ranks = _ranks(arrived, final)
        marked = {id(item) for item in marked_items(arrived, BINDING | {RESOURCE})}
        tests = []
        for arrival in self._arrivals:
            item = arrival.item
            test = self._test(arrival, ranks.get(id(item)))
            if id(item) in marked:
                test = test._replace(together=bonds_of(item, test.name), resource=resource_of(item))
            tests.append(test)
        return tests

    def _test(self, arrival: _Arrival, rank: int | None) -> Test:
        """`rank` is None if a hook has dropped the item."""
        name = self.inventory.name(arrival.item, arrival.id)
        if rank is None:
            return Test(arrival.id, name, arrival.form, dropped=True, unmasked=arrival.unmasked)
        final_id = self.inventory.id_now(arrival.item)
        renamed = final_id if final_id != arrival.id else None
        return Test(arrival.id, name, arrival.form, renamed=renamed, rank=rank, unmasked=arrival.unmasked)

    def _deselected(self) -> list[str]:
        """The names of the tests that were collected, but never reached pytest-split."""
        inventory = self.inventory
        arrived = {id(arrival.item) for arrival in self._arrivals}
        removed = [item for item in inventory.items if id(item) not in arrived]
        return [inventory.name(item, inventory.id_now(item)) for item in removed]


def _ranks(arrived: Items, final: Items) -> dict[int, int]:
    """By `id(item)`, the position of each final item. They are all 0 unless hooks have changed the order."""
    positions = {id(item): position for position, item in enumerate(final)}
    in_arrival_order = [positions[id(item)] for item in arrived if id(item) in positions]
    if in_arrival_order == sorted(in_arrival_order):
        return dict.fromkeys(positions, 0)
    return positions
