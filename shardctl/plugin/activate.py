"""Puts together the parts of the plugin that a command's options ask for.

Each part is a pytest plugin of its own, and reads only from those that were made before it:

    Testimony      begins and ends the record, and stamps the JUnit XML
    Inventory      knows what pytest collected
    ShardSelector  has a `Chooser` pick this shard's tests, and holds them against the prediction
    Timekeeper     holds each test to its limit, with a `Watchdog` for those that do not react
    Parent         has a child run each ISOLATION test. In that child, an `Errand` says which.
    Waiving        marks the waived ones
    Announcer      tells the user of a refusal, and of the waivers
    Recorder       records each test, from what `Tries` and `Meter` saw

The parts for results are imported only by a run that writes them. They load msgspec, and Python takes longer
to exit with that: a second more after collecting 60,000 tests.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from shardctl import masking
from shardctl.config.project import Project, find_root
from shardctl.plugin.announcer import Announcer
from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.isolation.messages import CHILD, Errand
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.recording import TESTIMONY
from shardctl.plugin.selection.chooser import Chooser, SplitChooser
from shardctl.plugin.selection.conftest_list import ConftestList
from shardctl.plugin.selection.errand_chooser import ErrandChooser
from shardctl.plugin.selection.inventory import Inventory
from shardctl.plugin.selection.list_chooser import ListChooser
from shardctl.plugin.selection.plan_chooser import PlanChooser
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.timeouts.limits import Timekeeper
from shardctl.plugin.timeouts.watchdog import Watchdog

if TYPE_CHECKING:
    from shardctl.plugin.recording.testimony import Testimony


def activate(session: pytest.Session, options: PluginOptions, start: Path) -> None:
    config = session.config
    plugins = config.pluginmanager
    others = PytestOptions(config)
    project = _open_project(config, options, start)
    tags = project.machine_tags | options.tags
    errand = _errand(config)
    has_result_files = any((others.junit_file, options.record, errand and errand.record))
    writes_results = has_result_files and others.runs_tests

    record = None
    if writes_results:
        from shardctl.plugin.recording import wiring

        record = wiring.begin_results(session, options, project, errand)

    inventory = Inventory(config, project.base, project.secrets)
    plugins.register(inventory, "shardctl-inventory")
    chooser: Chooser
    if errand:
        chooser = ErrandChooser(inventory, errand)
    else:
        chooser = _chooser(options, project, inventory, tags)
    selector = ShardSelector(session, options, project, inventory, chooser)
    plugins.register(selector, ShardSelector.NAME)
    watchdog = Watchdog(config)
    plugins.register(Timekeeper(selector, options.timeout, watchdog), "shardctl-time-limits")
    if errand is None:
        _isolate(selector, options)

    if project.settings.pytest.list_option:
        plugins.register(ConftestList(inventory, project), "shardctl-conftest-list")

    waiving = None
    if _may_waive(project, options, chooser):
        from shardctl.plugin.waiving.waiving import register_waiving

        waiving = register_waiving(selector, options, tags)
    announcer = Announcer(selector, waiving)
    plugins.register(announcer, Announcer.NAME)

    if writes_results:
        wiring.follow_tests(selector, announcer, watchdog, record)


def _errand(config: pytest.Config) -> Errand | None:
    """None unless this process is the child for an ISOLATION test."""
    child = config.pluginmanager.get_plugin(CHILD)
    if child is None:
        return None
    errand: Errand = child.errand
    return errand


def _isolate(selector: ShardSelector, options: PluginOptions) -> None:
    if options.may_isolate and PytestOptions(selector.config).runs_tests:
        from shardctl.plugin.isolation.parent import Parent

        selector.config.pluginmanager.register(Parent(selector, options), "shardctl-parent")


def _may_waive(project: Project, options: PluginOptions, chooser: Chooser) -> bool:
    settings = project.settings.pytest
    has_own_conftest = settings.list_option or settings.waives_option
    return bool(project.has_waivers or chooser.may_have_list or options.run_bug or has_own_conftest)


def _open_project(config: pytest.Config, options: PluginOptions, start: Path) -> Project:
    """The testimony's, if it is the same one: that saw the checkout before a conftest could change it."""
    testimony: Testimony | None = config.pluginmanager.get_plugin(TESTIMONY)
    folder = start.resolve()
    if testimony is None or testimony.project.root != (find_root(folder) or folder):
        return Project(start, options.waives_file)
    masking.in_force = masking.Secrets(testimony.project.secrets.names)  # a conftest may have set some
    return testimony.project


def _chooser(options: PluginOptions, project: Project, inventory: Inventory, tags: frozenset[str]) -> Chooser:
    if options.plan:
        plan_chooser = PlanChooser(inventory, project, options.plan, options)
        inventory.config.pluginmanager.register(plan_chooser, "shardctl-plan")
        return plan_chooser
    chooser: Chooser = SplitChooser(inventory)
    if options.expect and options.record:
        from shardctl.plugin.selection.repeat_chooser import RepeatChooser

        chooser = RepeatChooser(inventory, options.expect, options.record, options.stage)
    if options.test_list:
        chooser = ListChooser(inventory, project, options.test_list, tags, then=chooser)
    return chooser
