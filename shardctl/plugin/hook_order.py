"""Tells whether plugins or conftests have imposed an order on the tests. shardctl then keeps to it.

An order is imposed if a hook has moved a test. pytest's own grouping by the parameters of fixtures does not
count, since it only saves time.

Tests that are written in the right order do not move, and still must not be moved. So an order is imposed
too wherever a known plugin is at work, or the project has a hook that sorts.
"""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pytest

from shardctl.plugin import COLLECTED, internals
from shardctl.plugin.markers import marked_items
from shardctl.suite.ordering_plugins import ORDERING_PLUGINS

#: pluggy passes arguments by name, so every hook calls them `items`.
_SORTS = r"\bitems\.(?:sort|reverse)\(|\bitems\[:\]\s*=\s*(?:sorted\(|reversed\(|\w+\s*\+|\[\s*\*)"
_KEY = pytest.StashKey["HookOrder"]()


class HookOrder:
    def __init__(self, config: pytest.Config) -> None:
        internals.check_hook_order(config)
        self._config = config
        #: The items as pytest collected them, or as shardctl last left them.
        self._unmoved: Sequence[pytest.Item] = config.stash.get(COLLECTED, [])
        self._was_imposed = False
        self._is_from_own_list = False

    @classmethod
    def of(cls, config: pytest.Config) -> "HookOrder":
        """Once pytest has collected its items."""
        return config.stash.setdefault(_KEY, cls(config))

    def note_own_list(self, items: Sequence[pytest.Item]) -> None:
        """A conftest has put the items in this order only because a test list has it."""
        self._unmoved = list(items)
        self._is_from_own_list = True

    def is_imposed(self, items: Sequence[pytest.Item]) -> bool:
        if not self._was_imposed:
            self._was_imposed = self._have_moved(items) or self._is_ruled(items)
        return self._was_imposed

    @contextmanager
    def kept(self, items: list[pytest.Item], is_known: bool = False) -> Iterator[None]:
        """The block may drop and move items. An order that is imposed, or known to be, is restored."""
        before = list(items)
        is_imposed = is_known or self.is_imposed(before)
        yield
        if is_imposed:
            items[:] = _among(before, items)
        self._unmoved = list(items)

    def _have_moved(self, items: Sequence[pytest.Item]) -> bool:
        unmoved = _among(self._unmoved, items)
        known = _among(items, unmoved)  # a hook may have added some
        if known == unmoved:
            return False
        # A hook may deselect tests before pytest groups them, or after.
        if known == internals.grouped_by_parameters(self._config, unmoved):
            return False
        return known != _among(internals.grouped_by_parameters(self._config, self._unmoved), items)

    def _is_ruled(self, items: Sequence[pytest.Item]) -> bool:
        if _django_is_at_work() or _has_ordering_marker(items):
            return True
        if self._is_from_own_list:
            return False
        hooks = internals.item_modifiers(self._config)
        return any(_is_own_and_sorts(hook, self._config.rootpath) for hook in hooks)


def _among(ordered: Sequence[pytest.Item], wanted: Sequence[pytest.Item]) -> list[pytest.Item]:
    wanted_ids = {id(item) for item in wanted}
    return [item for item in ordered if id(item) in wanted_ids]


def _django_is_at_work() -> bool:
    """pytest-django runs the tests that flush the database after those that need its rows."""
    conf = sys.modules.get("django.conf")
    return "pytest_django" in sys.modules and conf is not None and conf.settings.configured


def _has_ordering_marker(items: Sequence[pytest.Item]) -> bool:
    loaded = [known for known in ORDERING_PLUGINS if known.plugin.module in sys.modules]
    names = {name for known in loaded for name in known.markers}
    return bool(names) and any(marked_items(items, names))


def _is_own_and_sorts(hook: Callable[..., object], root: Path) -> bool:
    """An installed plugin that can sort usually does so only when it is asked to."""
    try:
        file = Path(inspect.getfile(hook))
        is_own = file.is_relative_to(root) and "site-packages" not in file.parts
        return is_own and bool(re.search(_SORTS, inspect.getsource(hook)))
    except (OSError, TypeError):  # it has no source
        return False
