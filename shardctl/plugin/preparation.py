"""What a recording run does before any conftest is imported, and before other plugins read their options."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from shardctl.config.project import Project
from shardctl.config.shards import shard_name
from shardctl.errors import ShardctlError
from shardctl.plugin import internals
from shardctl.plugin.internals import MissingName, PytestOptions
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.outputs.junit_file import use_own_junit_file
from shardctl.plugin.outputs.temp_folder import use_own_basetemp, use_own_temp_folder
from shardctl.plugin.recording import TESTIMONY
from shardctl.plugin.recording.testimony import Testimony
from shardctl.results.coverage.session_data import SessionCoverage

if TYPE_CHECKING:
    from shardctl.plugin.outputs.coverage_data import CoverageKeeper


def prepare_recording(
    config: pytest.Config, namespace: Namespace, options: PluginOptions, start: Path
) -> None:
    """The record begins now, or an older one would vouch for a shard that dies as it starts."""
    assert options.record
    others = PytestOptions(config, namespace)
    with suppress(ShardctlError, MissingName):  # `activate` meets the same error, and can report it
        if not others.runs_tests or internals.may_be_worker():
            return
        project = Project(start, options.waives_file)
        keeper = _coverage_keeper(config, namespace, options, project)
        minimum_coverage = keeper.minimum if keeper and options.combine else 0.0
        testimony = Testimony(config, options, others, project, minimum_coverage)
        config.pluginmanager.register(testimony, TESTIMONY)
        if keeper:
            keeper.begin(SessionCoverage.in_folder(options.record, testimony.session))
            config.pluginmanager.register(keeper, "shardctl-coverage")
            if options.combine:  # only now that the record holds the minimum
                internals.leave_coverage_report_to_verify(namespace)
        if options.own_temp:
            use_own_temp_folder(shard_name(options.stage, others.group))


def redirect_outputs(config: pytest.Config, options: PluginOptions) -> None:
    """Those that pytest itself writes. Its final options are there only once the conftests are imported."""
    testimony: Testimony | None = config.pluginmanager.get_plugin(TESTIMONY)
    if testimony is None or options.record is None:
        return
    if options.own_files:
        use_own_junit_file(config, testimony, options.record)
    if options.own_temp:
        use_own_basetemp(config, shard_name(options.stage, PytestOptions(config).group))


def _coverage_keeper(
    config: pytest.Config, namespace: Namespace, options: PluginOptions, project: Project
) -> "CoverageKeeper | None":
    if not options.own_files:
        return None
    coverage_options = internals.coverage_options(namespace)
    if coverage_options is None:
        return None
    from shardctl.plugin.outputs.coverage_data import CoverageKeeper  # it needs coverage.py

    return CoverageKeeper(coverage_options, config.invocation_params.dir, project.root)
