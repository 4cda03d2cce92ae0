"""Puts together the parts that write a record, or add to the JUnit XML."""

import pytest

from shardctl.config.project import Project
from shardctl.plugin import internals
from shardctl.plugin.announcer import Announcer
from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.isolation.messages import Errand
from shardctl.plugin.meter import Meter
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.recording import TESTIMONY
from shardctl.plugin.recording.import_meter import ImportMeter
from shardctl.plugin.recording.junit import WaiverProperties
from shardctl.plugin.recording.recorder import Recorder
from shardctl.plugin.recording.testimony import OpenRecord, Testimony, open_childs_record, open_worker_record
from shardctl.plugin.recording.tries import Tries
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.timeouts.watchdog import Watchdog


def begin_results(
    session: pytest.Session, options: PluginOptions, project: Project, errand: Errand | None
) -> OpenRecord | None:
    """See to it that the session has a testimony. Gives this process's record, if it is to write one."""
    config = session.config
    if errand:  # the parent testifies
        return open_childs_record(config, errand.record)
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


def follow_tests(
    selector: ShardSelector, announcer: Announcer, watchdog: Watchdog, record: OpenRecord | None
) -> None:
    """Register what writes each test into the record, and its waiver and earlier tries into the JUnit XML."""
    config = selector.config
    plugins = config.pluginmanager
    internals.check_tries(config)
    if PytestOptions(config).junit_file is not None:
        plugins.register(WaiverProperties(), "shardctl-waiver-properties")
    if internals.is_controller(config):
        return
    if record is None:
        plugins.register(Tries(config, selector.project.secrets), "shardctl-tries")
        return
    meter = Meter()
    tries = Tries(config, selector.project.secrets, on_retry=meter.note_retry)
    plugins.register(tries, "shardctl-tries")
    plugins.register(meter, Meter.NAME)
    plugins.register(ImportMeter(record.writer), "shardctl-import-meter")
    recorder = Recorder(selector, announcer, tries, meter, record)
    plugins.register(recorder, "shardctl-recorder")
    watchdog.listeners.append(recorder.note_hard_timeout)
