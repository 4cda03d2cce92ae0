"""Applies a test list: filters the collection, and puts it in the list's order, before it is split."""

from collections.abc import Collection, Iterable, Sequence

import pytest

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, nearest
from shardctl.plugin.internals import RunSplit
from shardctl.plugin.selection.chooser import Chooser, Chosen, keep_only
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.plugin.selection.order_of_hooks import order_of_hooks
from shardctl.plugin.selection.stand_in import stand_ins
from shardctl.suite.entries import Mention, joint_entry, match_entries, no_match, wanted_entries
from shardctl.suite.ids import containers, path_of, rebase
from shardctl.suite.list_files import read_test_list


class ListChooser(Chooser):
    def __init__(
        self, inventory: Inventory, project: Project, path: str, tags: Collection[str], then: Chooser
    ) -> None:
        """`then` picks the shard from the list's tests."""
        self._inventory = inventory
        self._then = then
        self._project = project
        self._list = read_test_list(path, inventory.config.invocation_params.dir, project.secrets)
        self._entries = wanted_entries(project, self._list, tags)
        if not self._entries:
            raise ShardctlError(f"there is no test at all in {self._list.name}.")
        self._paths = {path_of(name) for name in self._entries}

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return not self._paths.isdisjoint((*containers(name), *containers(file.nodeid)))

    def choose(self, items: Items, run_split: RunSplit) -> Chosen:
        items += self._stand_ins()
        selected = {id(item) for item in items}
        listed: Items = []
        mentions: dict[int, list[Mention]] = {}
        for name, matches in self._match(items).items():
            mention = Mention(name, self._entries[name])
            for item in matches:
                if id(item) in mentions:
                    mentions[id(item)].append(mention)
                elif id(item) in selected:
                    listed.append(item)
                    mentions[id(item)] = [mention]
        entries = {item: joint_entry(own) for item, own in mentions.items()}
        waivers = [entry for entry in self._entries.values() if entry.marker]
        config = self._inventory.config
        with order_of_hooks(config, self._project, items, map(self._inventory.id_now, items)).kept(items):
            keep_only(config, items, listed)
            return self._then.choose(items, run_split)._replace(entries=entries, list_waivers=waivers)

    def _stand_ins(self) -> Items:
        inventory = self._inventory
        if not inventory.waived_files:
            return []
        base, rootdir = inventory.base, inventory.config.rootpath
        if self._list.printed:
            return stand_ins(inventory, {rebase(one, rootdir, base): one for one in self._entries})
        return stand_ins(inventory, {one: rebase(one, base, rootdir) for one in self._entries})

    def _match(self, items: Items) -> dict[str, Items]:
        """The items that each entry stands for, even those that `-k`, `-m` or a hook has deselected."""
        inventory = self._inventory
        known = list({id(item): item for item in (*inventory.items, *items)}.values())
        ids = [inventory.id_now(item) for item in known]
        names = [inventory.name(item, test_id) for item, test_id in zip(known, ids, strict=True)]
        if self._list.printed:
            found = match_entries(self._entries, ids, names)
        else:
            found = match_entries(self._entries, names, ids)
        self._refuse_dead([name for name, positions in found.items() if not positions], names)
        return {name: [known[position] for position in positions] for name, positions in found.items()}

    def _refuse_dead(self, unmatched: Iterable[str], test_names: Sequence[str]) -> None:
        # The tests of a module or folder that skipped itself are unknown, not gone.
        unknown = self._inventory.unreadable_files()
        dead = {self._entries[name]: name for name in unmatched if unknown.isdisjoint(containers(name))}
        if dead:
            raise no_match(self._list.name, dead, lambda name: nearest(name, test_names))
