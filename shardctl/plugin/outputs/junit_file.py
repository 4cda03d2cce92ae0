"""Has pytest write a shard's JUnit XML beside its record."""

from pathlib import Path

import pytest

from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.recording.testimony import Testimony
from shardctl.suite.pytest_args import junit_path


def use_own_junit_file(config: pytest.Config, testimony: Testimony, record_folder: Path) -> None:
    options = PytestOptions(config)
    if options.junit_file is None:
        return
    testimony.junit_copy = junit_path(config.invocation_params.dir, options.junit_file)
    options.use_junit_file(record_folder / f"{testimony.session}.xml")
