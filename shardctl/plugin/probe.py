"""Answers `shardctl select`: which items reach pytest-split, and what later hooks do to them."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest

from shardctl import masking
from shardctl.ids import containers
from shardctl.plugin import RESOURCE
from shardctl.plugin.markers import BINDING, bonds_of, resource_of
from shardctl.plugin.watch import Items, Watch


class Probe(Watch):
    def __init__(self, config: pytest.Config) -> None:
        self._question = json.loads(Path(config.option.shardctl_probe).read_bytes())
        masking.in_force = masking.Secrets(self._question["secrets"])
        super().__init__(config, Path(self._question["base"]), masking.in_force)
        self._wanted = set(self._question["files"])
        self._input: Items = []
        self._ids: list[str] = []
        self._forms: list[str] = []
        self._unmasked: dict[int, tuple[str, str]] = {}
        # One group keeps pytest-split's slot in the hook order. Looking must not overwrite any report.
        quiet = {"store_durations": False, "xmlpath": None, "verbose": -2, "maxfail": 0}
        # Any JSON object will do as durations; it keeps pytest-split from reporting that there are none.
        whole = {"splits": 1, "group": 1, "durations_path": config.option.shardctl_probe}
        vars(config.option).update(quiet | (self._question["split"] or whole))

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return not self._wanted or not self._wanted.isdisjoint(containers(name))

    def at_split(self, items: Items, split: Callable[[], object]) -> None:
        self._input = list(items)
        self._ids = list(map(self.id_now, items))
        self._forms = list(map(str, items))
        for index, item in enumerate(items):
            if item.nodeid != self._ids[index]:
                self._unmasked[index] = item.nodeid, self._forms[index]
                self._forms[index] = self.secrets.hide(self._forms[index])
        if self._question["split"]:
            split()

    def _details(self, final: Items, names: list[str]) -> list[tuple[int, dict[str, object]]]:
        position = {id(item): at for at, item in enumerate(final)}
        kept = [position[id(item)] for item in self._input if id(item) in position]
        reordered = kept != sorted(kept)
        marked = {*BINDING, RESOURCE}
        inherited: dict[int, bool] = {}
        found = []
        for index, item in enumerate(self._input):
            details: dict[str, object] = {}
            if id(item) not in position:
                details["renamed"] = ""
            elif self.id_now(item) != self._ids[index]:
                details["renamed"] = self.id_now(item)
            if index in self._unmasked:
                details["unmasked"] = self._unmasked[index]
            if reordered:
                details["rank"] = position.get(id(item), 0)
            if id(item.parent) not in inherited:
                above = item.parent.iter_markers() if item.parent else ()
                inherited[id(item.parent)] = any(marker.name in marked for marker in above)
            if inherited[id(item.parent)] or any(marker.name in marked for marker in item.own_markers):
                details.update(together=bonds_of(item, names[index]), resource=resource_of(item))
            if details:
                found.append((index, details))
        return found

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        names = list(map(self.name, self._input, self._ids))
        reached = set(map(id, self._input))
        answer = {
            "ids": self._ids,
            "names": names,
            "forms": self._forms,
            "details": self._details(session.items, names),
            "deselected": [
                self.name(item, self.id_now(item)) for item in self.collected if id(item) not in reached
            ],
            "files": self.files,
            "follows_cache": any(getattr(self.config.option, name, False) for name in ("lf", "stepwise")),
            "addopts": self.config.getini("addopts"),
        }
        Path(self._question["answer"]).write_text(json.dumps(answer), encoding="utf-8")
