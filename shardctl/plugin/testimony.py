"""What a session says about itself: its header when it starts, and its exit status when it ends.

Both go into its record, and onto its JUnit XML. The record is begun before any conftest is imported, or an
older one would vouch for a shard that dies while it starts.
"""

import json
import os
import platform
import re
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from shardctl.checkout.source import Source, checkout_of
from shardctl.config.project import Project
from shardctl.config.shards import shard_name, split_tags
from shardctl.errors import ShardctlError
from shardctl.files import relative
from shardctl.plugin import TESTIMONY
from shardctl.plugin.exits import after_atexit_handlers, before_os_exit
from shardctl.plugin.launch import this_launch
from shardctl.plugin.meter import clock, date
from shardctl.results import roster, stamp
from shardctl.results.fields import from_data, to_data
from shardctl.results.record import RecordWriter, state_of
from shardctl.results.session import (
    ALL_BUGS,
    Environment,
    Exit,
    Found,
    Header,
    Machine,
    Selection,
    shard_of_record,
)

#: Of other shards' records, which matter only if a test has moved between shards.
_MAX_OTHERS_FOUND = 500


def _found(folder: Path, own_shard: str) -> dict[str, Found]:
    """The state of the stage's other sessions in the folder. A worker's record has a longer name."""
    pattern = re.compile(re.escape(own_shard.rpartition("-")[0]) + r"-\d+-[0-9a-f]{12}")
    records = [path for path in folder.rglob("*.jsonl") if pattern.fullmatch(path.stem)]
    own = [path for path in records if shard_of_record(path.stem) == own_shard]
    others = [path for path in records if shard_of_record(path.stem) != own_shard]
    return {path.stem: state_of(path) for path in (*own, *others[:_MAX_OTHERS_FOUND])}


def _header(config: pytest.Config, option: Any, project: Project, source: Source) -> Header:
    group, stage = getattr(option, "group", None) or 1, option.shardctl_stage
    shard = shard_name(stage, group)
    given = set(split_tags(*option.shardctl_platform)) - {shard}
    return Header(
        session=f"{shard}-{os.urandom(6).hex()}",
        started=date(),
        source=source,
        environment=Environment(
            stage=stage,
            rootdir=relative(config.rootpath, project.base),
            python=f"{sys.version_info.major}.{sys.version_info.minor}",
            system=sys.platform,
            tags=tuple(sorted(given)),
            lifted_bugs=(ALL_BUGS,) if option.shardctl_run_waived else tuple(sorted(option.shardctl_run_bug)),
        ),
        machine=Machine(
            platform.node(), platform.machine(), tuple(sorted(project.machine_platforms - given))
        ),
        launch=this_launch(),
        group=group,
        splits=max(group, getattr(option, "splits", None) or 1),
        roster=roster.from_option(option.shardctl_roster) if option.shardctl_roster else None,
        arguments=tuple(map(project.secrets.hide, config.invocation_params.args)),
    )


def _new_record(folder: Path, name: str) -> RecordWriter:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return RecordWriter(folder / f"{name}.jsonl")
    except OSError as error:
        raise ShardctlError(f"cannot record into {folder}: {error.strerror}.") from None


def worker_record(config: pytest.Config, workerinput: dict[str, Any]) -> tuple[RecordWriter, float]:
    """An xdist worker's own record, and the session's start by this process's clock."""
    header, process = from_data(Header, json.loads(workerinput["shardctl_header"])), os.urandom(4).hex()
    folder = config.invocation_params.dir / config.option.shardctl_record
    record = _new_record(folder, f"{header.session}.{process}")
    record.header(header, process)
    config.add_cleanup(record.close)
    return record, clock() - (date() - header.started)


class Testimony:
    def __init__(self, config: pytest.Config, option: Any, project: Project) -> None:
        """`option` holds pytest's options, as far as they are parsed yet."""
        self._config, self._running = config, ExitStack()
        self.project = project
        source = self._running.enter_context(checkout_of(project, option.shardctl_source).running_tests())
        self._header = _header(config, option, project, source)
        self.began = clock()
        self.record: RecordWriter | None = None
        if option.shardctl_record:
            self._begin_record(config.invocation_params.dir / option.shardctl_record)
        self._junit: Path | None = None
        self._is_over = False
        before_os_exit(self._exit)
        config.pluginmanager.register(self, TESTIMONY)

    def _begin_record(self, folder: Path) -> None:
        # Its own record comes first, so that of two ranks at least one finds the other.
        header = self._header
        self.record = _new_record(folder, header.session)
        found = _found(folder, shard_of_record(header.session))
        found.pop(header.session, None)
        self.record.header(replace(header, found=found), "main")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["shardctl_header"] = json.dumps(to_data(self._header))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        """pytest has just written its JUnit XML."""
        path = getattr(self._config.option, "xmlpath", None)
        file = self._config.invocation_params.dir / os.path.expanduser(os.path.expandvars(path or ""))
        if file.is_file():
            if self.project.secrets.names:
                stamp.hide_secrets(file, self.project.secrets)
            stamp.append(file, self._header)
            shard = self._config.pluginmanager.get_plugin("shardctl-shard")
            if shard and shard.lifted:
                stamp.append(file, Selection(lifted_tests=tuple(shard.lifted)))
            self._junit = file

    def note_return(self, status: int) -> None:
        """pytest's main function has returned, but its process may yet crash."""
        self._running.close()
        if list(self._config.invocation_params.args) == sys.argv[1:]:
            after_atexit_handlers(lambda: self._exit(status))
        else:  # a program that called pytest.main() goes on, and may verify the results itself
            self._exit(status)

    def _exit(self, status: int) -> None:
        if self._is_over:
            return
        self._is_over = True
        self._running.close()
        ending = Exit(status, round(clock() - self.began, 3))
        if self.record:
            self.record.close(ending)
        if self._junit:
            with suppress(OSError):
                stamp.append(self._junit, ending)
