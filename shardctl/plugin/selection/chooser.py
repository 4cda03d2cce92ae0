"""A chooser picks this shard's tests from all that pytest has collected. The plain one asks pytest-split."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pytest

from shardctl.digests import digest
from shardctl.plugin.internals import RunSplit
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.suite.grammar import Entry


class Chosen(NamedTuple):
    """What a chooser knows besides the items themselves."""

    #: Of all the tests that were split.
    suite_digest: str
    #: By `id(item)`, the line of a test list that asked for it.
    entries: Mapping[int, Entry] = {}
    #: For the summary at the end of the run.
    notes: Sequence[str] = ()
    #: The lines of the list that waive a test, in any shard.
    list_waivers: Sequence[Entry] = ()


class Pinned(NamedTuple):
    """What a plan settles before pytest collects anything."""

    split_digest: str
    suite_digest: str
    #: The plan has put the tests in their final order.
    keeps_order: bool


class Chooser(ABC):
    pinned: Pinned | None = None
    #: Whether lines of a test list, with their markers, may come with the tests.
    may_have_list = True

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return True

    @abstractmethod
    def choose(self, items: Items, run_split: RunSplit) -> Chosen:
        """Reduce `items` to this shard's, in place. Raise `ShardctlError` to refuse the run."""


class SplitChooser(Chooser):
    may_have_list = False

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    def choose(self, items: Items, run_split: RunSplit) -> Chosen:
        suite_digest = self._digest(items)
        run_split()
        return Chosen(suite_digest)

    def _digest(self, items: Items) -> str:
        return digest(self._inventory.id_now(item) for item in items)


def keep_only(config: pytest.Config, items: Items, kept: Items) -> None:
    """Replace `items` with `kept`, and tell pytest that the others are deselected."""
    kept_ids = {id(item) for item in kept}
    config.hook.pytest_deselected(items=[item for item in items if id(item) not in kept_ids])
    items[:] = kept
