"""Puts together the parts of the plugin that a run needs."""

from pathlib import Path

import pytest

from shardctl.plugin.shard import Shard
from shardctl.project import Project, split_tags


def activate(config: pytest.Config, start: Path) -> None:
    option, cwd, register = config.option, config.invocation_params.dir, config.pluginmanager.register
    project = Project(start, option.shardctl_waives_file and cwd / option.shardctl_waives_file)
    tags = project.machine_platforms.union(split_tags(*option.shardctl_platform))
    shard = Shard(config, project.base, project.settings.get("together", ()))
    register(shard, "shardctl-shard")
    if option.shardctl_plan:
        from shardctl.plugin.pinned import Pinned

        shard.source = Pinned(shard, project, option.shardctl_plan)
    elif option.shardctl_test_list:
        from shardctl.plugin.listing import Listing

        shard.source = Listing(shard, project, option.shardctl_test_list, tags)
    if shard.source:
        from shardctl.plugin.timeouts import HardTimeouts

        register(HardTimeouts(config), "shardctl-timeouts")
    if option.shardctl_record:
        from shardctl.plugin.recorder import Recorder, withdraw

        # Under xdist, each worker records. With the others, no test really runs.
        if config.pluginmanager.hasplugin("dsession") or option.collectonly or option.setuponly:
            withdraw(config)
        else:
            register(Recorder(shard, project, tags), "shardctl-recorder")
    if project.has_waivers or shard.source or option.shardctl_run_bug:
        from shardctl.plugin.waiving import Waiving

        register(Waiving(shard, project, tags), "shardctl-waiving")
