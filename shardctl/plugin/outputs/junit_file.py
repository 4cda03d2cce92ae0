"""Has pytest write a shard's JUnit XML beside its record."""

from pathlib import Path

import pytest

from shardctl.files import write_atomic
from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.recording.testimony import Testimony
from shardctl.suite.pytest_args import junit_path


def use_own_junit_file(config: pytest.Config, testimony: Testimony, record_folder: Path) -> None:
    options = PytestOptions(config)
    if options.junit_file is None:
        return
    asked_for = junit_path(config.invocation_params.dir, options.junit_file)
    own = record_folder / f"{testimony.session}.xml"
    options.use_junit_file(own)

    def copy() -> None:
        if own.is_file():
            write_atomic(asked_for, own.read_bytes())

    testimony.at_end.append(copy)  # only then does the file hold the exit status
