"""Puts together the few parts that a run without any of shardctl's options needs."""

from pathlib import Path

import pytest

from shardctl.config.project import Project
from shardctl.plugin.announcer import Announcer
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.selection.chooser import SplitChooser
from shardctl.plugin.selection.inventory import Inventory
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.waiving.waiving import register_waiving


def activate_waivers(session: pytest.Session, options: PluginOptions, start: Path) -> None:
    plugins = session.config.pluginmanager
    project = Project(start)
    tags = project.machine_tags
    inventory = Inventory(session.config, project.base, project.secrets)
    plugins.register(inventory, "shardctl-inventory")
    selector = ShardSelector(session, options, project, inventory, SplitChooser(inventory))
    plugins.register(selector, ShardSelector.NAME)
    if project.has_waivers:
        waiving = register_waiving(selector, options, tags)
        plugins.register(Announcer(selector, waiving), Announcer.NAME)
