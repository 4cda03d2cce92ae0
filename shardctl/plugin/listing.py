"""Applies a test list: filters the collection, and puts it in the list's order."""

from collections.abc import Callable, Collection

import pytest

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, nearest
from shardctl.plugin.shard import Shard
from shardctl.plugin.watch import Items
from shardctl.suite.entries import match_entries, no_match, wanted_entries
from shardctl.suite.ids import containers, path_of
from shardctl.suite.list_files import read_test_list


class Listing:
    def __init__(self, shard: Shard, project: Project, path: str, tags: Collection[str]) -> None:
        self._shard = shard
        self._list = read_test_list(path, shard.config.invocation_params.dir, project.secrets)
        self._entries = wanted_entries(project, self._list, tags)
        self._paths = set(map(path_of, self._entries))
        if not self._entries:
            raise ShardctlError(f"there is no test at all in {self._list.name}.")

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return not self._paths.isdisjoint((*containers(name), *containers(file.nodeid)))

    def choose(self, items: Items, split: Callable[[], object]) -> None:
        shard = self._shard
        collected = list({id(item): item for item in (*shard.collected, *items)}.values())
        ids = list(map(shard.id_now, collected))
        names = list(map(shard.name, collected, ids))
        found = match_entries(self._entries, *((ids, names) if self._list.printed else (names, ids)))
        # The tests of a module or folder that skipped itself are unknown, not gone.
        unknown = {path for path, imported in shard.files.items() if not imported}
        dead = [name for name, tests in found.items() if not tests and unknown.isdisjoint(containers(name))]
        if dead:
            raise no_match(
                self._list.name, {self._entries[name]: name for name in dead}, lambda n: nearest(n, names)
            )
        selected, ordered = set(map(id, items)), []
        for name, tests in found.items():
            for item in map(collected.__getitem__, tests):
                if id(item) in selected and id(item) not in shard.entries:
                    shard.entries[id(item)] = self._entries[name]
                    ordered.append(item)
        shard.deselect(items, ordered)
        shard.split_as_usual(items, split)
