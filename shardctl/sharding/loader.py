"""Loads what splits are made from. Stages often share a file or a collection, which is loaded only once."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from shardctl.config.project import Project
from shardctl.durations.file import load_durations, setups_path, with_plain_ids
from shardctl.errors import ShardctlError
from shardctl.sharding.options import Options
from shardctl.suite.tests import Suite
from shardctl.waivers.matching import Waivers, waivers_of

if TYPE_CHECKING:
    from shardctl.durations.setups import SetupsFile


class Durations:
    """A durations file. The set-ups file beside it is read only if it is asked for."""

    def __init__(self, path: Path, seconds: Mapping[str, float]) -> None:
        self.path = path
        #: As pytest-split reads them, so with shares of set-ups.
        self.seconds = seconds

    @property
    def knows_setups(self) -> bool:
        """Whether shared set-ups have been learned beside this file."""
        return setups_path(self.path).exists()

    @cached_property
    def learned(self) -> "SetupsFile":
        from shardctl.durations.setups import load_setups, with_plain_tests

        return with_plain_tests(load_setups(self.path))

    @cached_property
    def own_seconds(self) -> Mapping[str, float]:
        """By each test's plain id, and without the set-ups of `learned`."""
        from shardctl.durations.shares import without_shares

        return without_shares(with_plain_ids(self.seconds), self.learned.setups.values())


class Loader:
    def __init__(self, project: Project, waivers: Waivers | None = None) -> None:
        """`waivers` stand in for the project's file, as after an edit that is not written yet."""
        self._project = project
        self._waivers = waivers
        self._durations: dict[Path, Durations] = {}
        self._suites: dict[str, Suite] = {}
        self._failures: dict[str, ShardctlError] = {}

    @property
    def waivers(self) -> Waivers:
        return self._waivers or waivers_of(self._project)

    def durations(self, options: Options) -> Durations:
        path = options.durations_file
        if not options.split_options.durations:
            return Durations(path, {})
        if path not in self._durations:
            self._durations[path] = Durations(path, load_durations(path))
        return self._durations[path]

    def collected(self, options: Options) -> Suite:
        """All that pytest collects with these options."""
        pytest = options.pytest
        key = repr([pytest.cwd, pytest.args, pytest.env])
        if key in self._failures:
            raise self._failures[key]
        if key not in self._suites:
            try:
                self._suites[key] = options.collector.collect()
            except ShardctlError as error:
                self._failures[key] = error
                raise
        return self._require_waivers_for_unimported(self._suites[key], options)

    def _require_waivers_for_unimported(self, suite: Suite, options: Options) -> Suite:
        """The collection has passed over a file that any platform skips. These shards must skip it too."""
        for name, error in suite.waived_files.items():
            waiver = self.waivers.find(name, options.destination.tags())
            if not (waiver and waiver.skips):
                raise ShardctlError(f"{name} cannot be imported, and is not waived for these shards: {error}")
            suite = suite.with_note(f"{name} is waived, and has no tests until it can be imported: {error}")
        return suite
