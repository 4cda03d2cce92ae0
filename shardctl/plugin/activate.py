"""Puts together the parts of the plugin that a command's options ask for.

Each part is a pytest plugin of its own, and reads only from those that were made before it:

    Testimony      begins and ends the record, and stamps the JUnit XML
    Inventory      knows what pytest collected
    ShardSelector  has a `Chooser` pick this shard's tests, and holds them against the prediction
    Waiving        marks the waived ones
    Announcer      tells the user of a refusal, and of the waivers
    Recorder       records each test, from what `Tries` and `Meter` saw
"""

from contextlib import suppress
from pathlib import Path

import pytest

from shardctl import masking
from shardctl.config.project import Project, find_root
from shardctl.errors import ShardctlError
from shardctl.plugin import internals
from shardctl.plugin.announcer import Announcer
from shardctl.plugin.internals import MissingName, PytestOptions
from shardctl.plugin.meter import Meter
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.recording import TESTIMONY
from shardctl.plugin.recording.junit import WaiverProperties
from shardctl.plugin.recording.recorder import Recorder
from shardctl.plugin.recording.testimony import OpenRecord, Testimony, open_worker_record
from shardctl.plugin.recording.tries import Tries
from shardctl.plugin.selection.chooser import Chooser, SplitChooser
from shardctl.plugin.selection.inventory import Inventory
from shardctl.plugin.selection.list_chooser import ListChooser
from shardctl.plugin.selection.plan_chooser import PlanChooser
from shardctl.plugin.selection.repeat_chooser import RepeatChooser
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.timeouts import EntryTimeouts, HardTimeouts
from shardctl.plugin.waiving.waiving import Waiving


def begin_record(config: pytest.Config, options: PluginOptions, others: PytestOptions, start: Path) -> None:
    """Before any conftest is imported, or an older record would vouch for a shard that dies as it starts."""
    with suppress(ShardctlError, MissingName):  # `activate` meets the same error, and can report it
        if others.runs_tests and not internals.may_be_worker():
            testimony = Testimony(config, options, others, Project(start, options.waives_file))
            config.pluginmanager.register(testimony, TESTIMONY)


def activate(session: pytest.Session, options: PluginOptions, start: Path) -> None:
    config = session.config
    plugins = config.pluginmanager
    others = PytestOptions(config)
    project = _open_project(config, options, start)
    tags = project.machine_tags | options.tags
    writes_junit = others.junit_file is not None
    has_result_files = writes_junit or options.record is not None
    writes_results = has_result_files and others.runs_tests

    record = None
    if writes_results:
        record = _begin_results(session, options, project)

    inventory = Inventory(config, project.base, project.secrets)
    plugins.register(inventory, "shardctl-inventory")
    chooser = _chooser(options, project, inventory, tags)
    selector = ShardSelector(session, options, project, inventory, chooser)
    plugins.register(selector, ShardSelector.NAME)
    if options.has_list_or_plan:
        plugins.register(EntryTimeouts(selector), "shardctl-entry-timeouts")
        plugins.register(HardTimeouts(config), "shardctl-hard-timeouts")

    waiving = None
    if project.has_waivers or options.has_list_or_plan or options.run_bug:
        waiving = Waiving(selector, options, tags, has_result_files)
        plugins.register(waiving, "shardctl-waiving")
        if writes_junit:
            plugins.register(WaiverProperties(), "shardctl-waiver-properties")
    announcer = Announcer(selector, waiving)
    plugins.register(announcer, Announcer.NAME)

    if writes_results:
        _follow_tests(selector, announcer, record)


def _open_project(config: pytest.Config, options: PluginOptions, start: Path) -> Project:
    """The testimony's, if it is the same one: that saw the checkout before a conftest could change it."""
    testimony: Testimony | None = config.pluginmanager.get_plugin(TESTIMONY)
    folder = start.resolve()
    if testimony is None or testimony.project.root != (find_root(folder) or folder):
        return Project(start, options.waives_file)
    masking.in_force = masking.Secrets(testimony.project.secrets.names)  # a conftest may have set some
    return testimony.project


def _begin_results(session: pytest.Session, options: PluginOptions, project: Project) -> OpenRecord | None:
    """See to it that the session has a testimony. Gives this process's record, if it is to write one."""
    config = session.config
    if options.record:
        internals.check_recording(session)
    if internals.is_worker(config):
        if options.record:
            return open_worker_record(config, options.record)
        return None
    testimony: Testimony | None = config.pluginmanager.get_plugin(TESTIMONY)
    if testimony is None:
        testimony = Testimony(config, options, PytestOptions(config), project)
        config.pluginmanager.register(testimony, TESTIMONY)
    return testimony.record


def _chooser(options: PluginOptions, project: Project, inventory: Inventory, tags: frozenset[str]) -> Chooser:
    if options.plan:
        plan_chooser = PlanChooser(inventory, project, options.plan, options)
        inventory.config.pluginmanager.register(plan_chooser, "shardctl-plan")
        return plan_chooser
    chooser: Chooser = SplitChooser(inventory)
    if options.expect and options.record:
        chooser = RepeatChooser(inventory, options.expect, options.record, options.stage)
    if options.test_list:
        chooser = ListChooser(inventory, project, options.test_list, tags, then=chooser)
    return chooser


def _follow_tests(selector: ShardSelector, announcer: Announcer, record: OpenRecord | None) -> None:
    """Register what writes each test into the record, and its earlier tries into the JUnit XML."""
    config = selector.config
    plugins = config.pluginmanager
    internals.check_tries(config)
    if internals.is_controller(config):
        return
    if record is None:
        plugins.register(Tries(config, selector.project.secrets), "shardctl-tries")
        return
    meter = Meter()
    tries = Tries(config, selector.project.secrets, on_retry=meter.note_retry)
    plugins.register(tries, "shardctl-tries")
    plugins.register(meter, Meter.NAME)
    plugins.register(Recorder(selector, announcer, tries, meter, record), "shardctl-recorder")
