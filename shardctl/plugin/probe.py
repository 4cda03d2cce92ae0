"""Answers `shardctl select`: which items reach pytest-split, and what later hooks do to them."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest

from shardctl import masking
from shardctl.plugin import RESOURCE
from shardctl.plugin.markers import BINDING, bonds_of, resource_of
from shardctl.plugin.watch import Items, Watch
from shardctl.suite.ids import containers
from shardctl.suite.probing import ProbeAnswer, ProbeQuestion
from shardctl.suite.pytest_args import with_files_read
from shardctl.suite.tests import Suite, Test, Unmasked


class Probe(Watch):
    def __init__(self, config: pytest.Config) -> None:
        self._question = ProbeQuestion(**json.loads(Path(config.option.shardctl_probe).read_bytes()))
        masking.in_force = masking.Secrets(self._question.secrets)
        super().__init__(config, Path(self._question.base), masking.in_force)
        self._wanted = set(self._question.files)
        self._input: Items = []
        self._ids: list[str] = []
        self._forms: list[str] = []
        self._unmasked: dict[int, Unmasked] = {}
        # One group keeps pytest-split's slot in the hook order. Looking must not overwrite any report.
        quiet = {"store_durations": False, "xmlpath": None, "verbose": -2, "maxfail": 0}
        # Any JSON object will do as durations; it keeps pytest-split from reporting that there are none.
        whole = {"splits": 1, "group": 1, "durations_path": config.option.shardctl_probe}
        vars(config.option).update(quiet, **(self._question.split or whole))

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return not self._wanted or not self._wanted.isdisjoint(containers(name))

    def at_split(self, items: Items, split: Callable[[], object]) -> None:
        self._input = list(items)
        self._ids = list(map(self.id_now, items))
        self._forms = list(map(str, items))
        for index, item in enumerate(items):
            if item.nodeid != self._ids[index]:
                self._unmasked[index] = Unmasked(item.nodeid, self._forms[index])
                self._forms[index] = self.secrets.hide(self._forms[index])
        if self._question.split:
            split()

    def _tests(self, final: Items) -> list[Test]:
        position = {id(item): at for at, item in enumerate(final)}
        kept = [position[id(item)] for item in self._input if id(item) in position]
        reordered = kept != sorted(kept)
        marked = {*BINDING, RESOURCE}
        inherited: dict[int, bool] = {}
        tests = []
        for index, item in enumerate(self._input):
            test_id, dropped = self._ids[index], id(item) not in position
            name = self.name(item, test_id)
            if id(item.parent) not in inherited:
                above = item.parent.iter_markers() if item.parent else ()
                inherited[id(item.parent)] = any(marker.name in marked for marker in above)
            is_marked = inherited[id(item.parent)] or any(
                marker.name in marked for marker in item.own_markers
            )
            tests.append(
                Test(
                    test_id,
                    name,
                    self._forms[index],
                    dropped=dropped,
                    renamed=None if dropped or self.id_now(item) == test_id else self.id_now(item),
                    rank=position.get(id(item), 0) if reordered else 0,
                    together=bonds_of(item, name) if is_marked else (),
                    resource=resource_of(item) if is_marked else None,
                    unmasked=self._unmasked.get(index),
                )
            )
        return tests

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        reached = set(map(id, self._input))
        suite = Suite(
            tests=self._tests(session.items),
            files=self.files,
            addopts=with_files_read(self.config.invocation_params.dir, self.config.getini("addopts")),
            deselected=[
                self.name(item, self.id_now(item)) for item in self.collected if id(item) not in reached
            ],
        )
        follows_cache = any(getattr(self.config.option, name, False) for name in ("lf", "stepwise"))
        ProbeAnswer(suite, follows_cache).write(Path(self._question.answer_file))
