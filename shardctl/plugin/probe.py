"""Answers `shardctl select`: which items reach pytest-split, and what later hooks do to them.

The probe notes each item at pytest-split's slot. When collection ends, it looks for those items among the
ones that pytest would run, and so learns which were dropped, renamed or moved.
"""

import json
from collections.abc import Callable, Generator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pytest

from shardctl import masking
from shardctl.config.project import Project
from shardctl.plugin import internals
from shardctl.plugin.depends import depends_bonds
from shardctl.plugin.hook_order import HookOrder
from shardctl.plugin.internals import PytestOptions, RunSplit
from shardctl.plugin.markers import BINDING, bonds_of, marked_items, resource_of
from shardctl.plugin.selection.interceptor import Interceptor
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.plugin.waiving.imports import WaivedImports
from shardctl.suite.ids import containers
from shardctl.suite.marker_names import RESOURCE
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
    project = cache(lambda: Project(Path(question.project_folder), question.waives_file))
    waived_imports = WaivedImports(inventory, partial(_skipping_bug, project))
    config.pluginmanager.register(waived_imports, WaivedImports.NAME)
    config.pluginmanager.register(_AsWorker(), "shardctl-as-worker")


class _AsWorker:
    """pytest starts no xdist worker merely to collect, so this takes a worker's place among the hooks."""

    def pytest_collection_modifyitems(self, config: pytest.Config, items: Items) -> None:
        if PytestOptions(config).distributes_by_group:
            internals.group_as_worker(config, items)


def _skipping_bug(project: Callable[[], Project], name: str) -> str | None:
    """Of a waiver for any platform, since one collection may serve many."""
    from shardctl.waivers.matching import waivers_of  # only a failed import leads here

    waivers = waivers_of(project())
    for waiver in waivers.covering(name):
        if waiver.skips:
            return waivers.bugs.label(waiver)
    return None


class _Arrival(NamedTuple):
    """An item as it was when it reached pytest-split. The other fields are those of `Test`."""

    item: pytest.Item
    id: str
    form: str
    unmasked: Unmasked | None = None
    suffix: str = ""


class Probe(Interceptor):
    def __init__(self, inventory: Inventory, question: ProbeQuestion) -> None:
        super().__init__(inventory)
        self._question = question
        self._wanted_files = set(question.files)
        self._arrivals: list[_Arrival] = []
        self._depends_bonds: dict[int, list[str]] = {}
        self._errors: list[str] = []

    def pytest_sessionstart(self) -> None:
        PytestOptions(self.config).check_only_look(self._question.split)

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return not self._wanted_files or not self._wanted_files.isdisjoint(containers(name))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._errors.append(report.longreprtext)

    def at_split(self, items: Items, run_split: RunSplit) -> None:
        self._arrivals = [self._arrival(item) for item in items]
        self._depends_bonds = depends_bonds(items)  # by the ids as they are before later hooks rename them
        if self._question.split:
            run_split()

    def _arrival(self, item: pytest.Item) -> _Arrival:
        test_id = self.inventory.id_now(item)
        form = str(item)
        if test_id == item.nodeid:
            return _Arrival(item, test_id, form)
        own_id = self.inventory.unmasked_id(item)
        suffix = self.inventory.group_suffix(item)
        if test_id == own_id:
            return _Arrival(item, test_id, form, suffix=suffix)
        return _Arrival(item, test_id, self.inventory.secrets.hide(form), Unmasked(own_id, form), suffix)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """A conftest may end the process as the session finishes, even before pytest has shown its errors."""
        print(*self._errors, sep="\n", flush=True)
        self._answer(session)
        return (yield)

    def _answer(self, session: pytest.Session) -> None:
        suite = Suite(
            tests=self._tests(session.items),
            files=self.inventory.files,
            addopts=with_files_read(self.config.invocation_params.dir, self.config.getini("addopts")),
            deselected=self._deselected(),
            has_imposed_order=HookOrder.of(self.config).is_imposed(session.items),
            waived_files={name: waived.error for name, waived in self.inventory.waived_files.items()},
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
            if id(item) in self._depends_bonds:
                test = test._replace(together=(*test.together, *self._depends_bonds[id(item)]))
            tests.append(test)
        return tests

    def _test(self, arrival: _Arrival, rank: int | None) -> Test:
        """`rank` is None if a hook has dropped the item."""
        name = self.inventory.name(arrival.item, arrival.id)
        test = Test(arrival.id, name, arrival.form, unmasked=arrival.unmasked, suffix=arrival.suffix)
        if rank is None:
            return test._replace(dropped=True)
        final_id = self.inventory.id_now(arrival.item)
        if final_id != arrival.id:
            test = test._replace(renamed=final_id)
        if rank:
            test = test._replace(rank=rank)
        return test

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
