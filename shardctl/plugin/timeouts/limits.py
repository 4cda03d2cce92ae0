"""Settles each test's time limit, and who keeps it.

A list's TIMEOUT comes first, then pytest-timeout's marker, the stage's `test-timeout`, and last
pytest-timeout's own default. Where that plugin is active, it is handed every limit and runs the only timer.
"""

from typing import Any

import pytest

from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.timeouts.phases import LIMIT, Limit, Phases
from shardctl.plugin.timeouts.watchdog import Watchdog

#: True for an item that another process runs, and times.
RUNS_ELSEWHERE = pytest.StashKey[bool]()
#: On an item whose pytest-timeout marker holds a list's or a stage's limit.
_HANDED_OVER = pytest.StashKey[bool]()


def _has_pytest_timeout(config: pytest.Config) -> bool:
    return bool(config.hook.pytest_timeout_set_timer.has_spec())


def _mark(item: pytest.Item, listed: float | None, default: float | None) -> None:
    """The test's own marker keeps its other settings, such as the method."""
    own = item.get_closest_marker("timeout") or pytest.mark.timeout.mark
    has_own_limit = bool(own.args) or "timeout" in own.kwargs
    if listed or not has_own_limit:
        settings = {name: value for name, value in own.kwargs.items() if name != "timeout"}
        item.add_marker(pytest.mark.timeout(listed or default, *own.args[1:], **settings), append=False)
        item.stash[_HANDED_OVER] = True


class Timekeeper:
    def __init__(self, selector: ShardSelector, default: float | None, watchdog: Watchdog) -> None:
        """`default` is the stage's limit, in seconds."""
        self._selector = selector
        self._default = default
        self._phases = Phases(watchdog)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        has_pytest_timeout = _has_pytest_timeout(session.config)
        for item in session.items:
            listed = self._listed_seconds(item)
            seconds = listed or self._default
            if seconds and has_pytest_timeout:
                _mark(item, listed, self._default)
                self._register_phases(session.config)
            elif seconds:
                self._give(item, Limit(seconds))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item, settings: Any) -> bool | None:
        """An answer other than None keeps pytest-timeout from starting its timer."""
        limit = Limit(settings.timeout, settings, is_ours=_HANDED_OVER in item.stash)
        if item.stash.get(RUNS_ELSEWHERE, False):
            item.stash[LIMIT] = limit
            return True
        if settings.func_only:
            self._phases.begin_call(limit)
        else:
            self._phases.begin()
            self._give(item, limit)
        return None

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_cancel_timer(self, item: pytest.Item) -> None:
        if LIMIT not in item.stash:  # the limit was for its function only
            self._phases.stop()

    def pytest_enter_pdb(self) -> None:
        self._phases.stop_for_good()

    def _listed_seconds(self, item: pytest.Item) -> float | None:
        entry = self._selector.entry_of(item)
        if entry is None:
            return None
        return entry.timeout_seconds

    def _give(self, item: pytest.Item, limit: Limit) -> None:
        item.stash[LIMIT] = limit
        self._register_phases(item.config)

    def _register_phases(self, config: pytest.Config) -> None:
        plugins = config.pluginmanager
        if not plugins.has_plugin(Phases.NAME):  # a run without limits is spared its hooks
            plugins.register(self._phases, Phases.NAME)
