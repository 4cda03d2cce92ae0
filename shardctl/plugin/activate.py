"""Puts together the parts of the plugin that a run needs."""

from pathlib import Path

import pytest

from shardctl.config.project import Project
from shardctl.config.shards import split_tags
from shardctl.plugin import TESTIMONY, runs_tests
from shardctl.plugin.listing import Listing
from shardctl.plugin.pinned import Pinned
from shardctl.plugin.recorder import Recorder
from shardctl.plugin.shard import Shard
from shardctl.plugin.testimony import Testimony, worker_record
from shardctl.plugin.timeouts import HardTimeouts
from shardctl.plugin.tries import Tries
from shardctl.plugin.waiving import Waiving


def _project(config: pytest.Config, start: Path) -> Project:
    named = config.option.shardctl_waives_file
    project = Project(start, named and config.invocation_params.dir / named)
    testimony: Testimony | None = config.pluginmanager.get_plugin(TESTIMONY)
    if testimony and testimony.project.root == project.root:
        return testimony.project  # it has looked at the checkout before any conftest could change it
    return project


def _witness(config: pytest.Config, project: Project, shard: Shard) -> None:
    """Registers what writes the record, and what adds to the JUnit XML."""

    plugins, workerinput = config.pluginmanager, getattr(config, "workerinput", None)
    if workerinput is None:
        testimony = plugins.get_plugin(TESTIMONY) or Testimony(config, config.option, project)
        record, began = testimony.record, testimony.began
    else:
        record, began = worker_record(config, workerinput) if config.option.shardctl_record else (None, 0.0)
    if not plugins.hasplugin("dsession"):  # xdist's controller runs no test
        tries = Tries(config, project.secrets)
        plugins.register(tries, "shardctl-tries")
        if record:
            plugins.register(Recorder(shard, tries, record, began), "shardctl-recorder")


def activate(config: pytest.Config, start: Path, is_asked: bool) -> None:
    """`is_asked`: the command has one of shardctl's options. Otherwise only waivers are applied."""
    option, register = config.option, config.pluginmanager.register
    project = _project(config, start)
    tags = project.machine_platforms.union(split_tags(*option.shardctl_platform))
    shard = Shard(config, project)
    register(shard, "shardctl-shard")
    is_witnessed = is_asked and bool(option.shardctl_record or getattr(option, "xmlpath", None))
    if is_witnessed and runs_tests(option):
        _witness(config, project, shard)
    if option.shardctl_plan:
        shard.chooser = Pinned(shard, project, option.shardctl_plan)
        register(shard.chooser, "shardctl-pinned")
    elif option.shardctl_test_list:
        shard.chooser = Listing(shard, project, option.shardctl_test_list, tags)
    if shard.chooser:
        register(HardTimeouts(config), "shardctl-timeouts")
    if project.has_waivers or shard.chooser or option.shardctl_run_bug:
        register(Waiving(shard, project, tags, is_witnessed), "shardctl-waiving")
