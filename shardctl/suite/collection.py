"""Asks pytest for the tests that pytest-split would see."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.suite.invocation import Invocation
from shardctl.suite.testlist import TestList
from shardctl.suite.tests import Suite


class Collector(NamedTuple):
    pytest: Invocation
    #: For the placeholders in shardctl.yaml, which are filled in as for the first shard.
    stage: str | None = None
    splits: int = 1
    #: A conftest with its own list option may make tests from the list.
    test_list: TestList | None = None

    def collect(self, files: Sequence[str] = (), split: Mapping[str, object] | None = None) -> Suite:
        """Collect everything, or only the named files. With `split`, pytest-split really splits."""
        from shardctl.suite.probe_process import ProbeProcess  # subprocess, tempfile and pickle

        process = ProbeProcess(self.pytest, self.stage, self.splits, self.test_list)
        if self.pytest.launcher and self.pytest.launcher[-1] == "-m":
            return process.run(files, split, as_module=True)
        try:
            return process.run(files, split, as_module=False)
        except ShardctlError as error:
            if not re.search("ModuleNotFoundError|ImportError", str(error)):
                raise
        # Some projects can be imported only from the working directory.
        return process.run(files, split, as_module=True)._replace(as_module=True)
