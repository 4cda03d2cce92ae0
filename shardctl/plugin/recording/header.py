"""What a session says about itself when it starts."""

import os
import platform
import re
import sys
from pathlib import Path

import pytest

from shardctl.checkout.source import Source
from shardctl.config.file_names import escaped
from shardctl.config.project import Project
from shardctl.config.shards import shard_name
from shardctl.files import relative
from shardctl.plugin.clocks import date
from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.recording.launch import this_launch
from shardctl.plugin.recording.process_age import process_age
from shardctl.results import roster
from shardctl.results.record import RECORD_SUFFIX, state_of
from shardctl.results.session import (
    ALL_BUGS,
    THIS_PYTHON,
    Environment,
    Header,
    Machine,
    RecordState,
    shard_of_record,
)

#: A session is named STAGE-GROUP-RANDOM, where RANDOM has this many hexadecimal digits.
_RANDOM_DIGITS = 12
#: Of other shards' records, which matter only if a test has moved between shards.
_MAX_OTHERS_FOUND = 500


def new_header(
    config: pytest.Config, options: PluginOptions, others: PytestOptions, project: Project, source: Source
) -> Header:
    shard = shard_name(options.stage, others.group)
    # A shard's name is a tag for waivers, but all shards of a stage share one environment.
    given_tags = options.tags - {shard}
    machine_tags = project.machine_tags - given_tags
    return Header(
        session=f"{escaped(shard)}-{os.urandom(_RANDOM_DIGITS // 2).hex()}",
        started=date(),
        source=source,
        environment=Environment(
            stage=options.stage,
            rootdir=relative(config.rootpath, project.base),
            python=THIS_PYTHON,
            system=sys.platform,
            tags=tuple(sorted(given_tags)),
            lifted_bugs=_lifted_bugs(options),
        ),
        machine=Machine(platform.node(), platform.machine(), tuple(sorted(machine_tags))),
        launch=this_launch(),
        group=others.group,
        splits=max(others.group, others.splits),
        roster=roster.from_option(options.roster) if options.roster else None,
        arguments=tuple(project.secrets.hide(arg) for arg in config.invocation_params.args),
        process_age=round(process_age(), 3) if is_whole_program(config) else 0.0,
    )


def is_whole_program(config: pytest.Config) -> bool:
    """As against one call of `pytest.main()` in a program that does other things too."""
    return list(config.invocation_params.args) == sys.argv[1:]


def _lifted_bugs(options: PluginOptions) -> tuple[str, ...]:
    if options.run_waived:
        return (ALL_BUGS,)
    return tuple(sorted(options.run_bug))


def other_sessions(folder: Path, session: str) -> dict[str, RecordState]:
    """The state of each other session of this session's stage that has a record in the folder."""
    shard = shard_of_record(session)
    stage = escaped(shard.rpartition("-")[0])
    # The record of an xdist worker has a longer name.
    session_of_stage = re.compile(rf"{re.escape(stage)}-\d+-[0-9a-f]{{{_RANDOM_DIGITS}}}")
    of_this_shard = []
    of_other_shards = []
    for path in folder.rglob(f"*{RECORD_SUFFIX}"):
        if path.stem == session or not session_of_stage.fullmatch(path.stem):
            continue
        if shard_of_record(path.stem) == shard:
            of_this_shard.append(path)
        else:
            of_other_shards.append(path)
    return {path.stem: state_of(path) for path in of_this_shard + of_other_shards[:_MAX_OTHERS_FOUND]}
