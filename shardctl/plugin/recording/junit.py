"""Adds to pytest's JUnit XML what `verify` needs, and pytest does not write."""

from pathlib import Path

import pytest

from shardctl.masking import Secrets
from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.waiving.waiving import WAIVED
from shardctl.results import stamp
from shardctl.results.result import UsedWaiver
from shardctl.results.session import Header, Selection
from shardctl.suite.pytest_args import junit_path


def used_waiver(item: pytest.Item) -> UsedWaiver:
    """Of an item that has one."""
    return UsedWaiver(**item.stash[WAIVED]._asdict())


class WaiverProperties:
    """Has the XML say which waiver each test had."""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            if WAIVED in item.stash:
                item.user_properties.append(stamp.waiver_property(used_waiver(item)))


def written_junit_file(config: pytest.Config) -> Path | None:
    """Where pytest has written its XML, if it has."""
    given = PytestOptions(config).junit_file
    if given is None:
        return None
    file = junit_path(config.invocation_params.dir, given)
    if not file.is_file():
        return None
    return file


def stamp_junit(file: Path, header: Header, waived: Selection, secrets: Secrets) -> None:
    """`waived` holds only what waivers did at collection."""
    if secrets.names:
        stamp.hide_secrets(file, secrets)
    stamp.append(file, header)
    if waived != Selection():
        stamp.append(file, waived)
