"""What a recording run does before any conftest is imported, and before other plugins read their options."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import pytest

from shardctl.config.project import Project
from shardctl.config.shards import shard_name
from shardctl.errors import ShardctlError
from shardctl.plugin import internals
from shardctl.plugin.internals import CoverageOptions, MissingName, PytestOptions
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.outputs.junit_file import use_own_junit_file
from shardctl.plugin.outputs.temp_folder import use_own_basetemp, use_own_temp_folder
from shardctl.plugin.recording import TESTIMONY
from shardctl.plugin.recording.testimony import Testimony
from shardctl.results.coverage.session_data import SessionCoverage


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
        coverage = internals.coverage_options(namespace) if options.own_files else None
        testimony = Testimony(config, options, others, project, _minimum_left_to_verify(options, coverage))
        config.pluginmanager.register(testimony, TESTIMONY)
        if coverage:
            from shardctl.plugin.outputs.coverage_data import CoverageKeeper  # it needs coverage.py

            own = SessionCoverage.in_folder(options.record, testimony.session)
            config.pluginmanager.register(CoverageKeeper(config, coverage, project, own), "shardctl-coverage")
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


def _minimum_left_to_verify(options: PluginOptions, coverage: CoverageOptions | None) -> float:
    if coverage is None or not options.combine:
        return 0.0
    from shardctl.plugin.outputs.coverage_data import minimum_of

    return minimum_of(coverage)
