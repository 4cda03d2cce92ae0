"""Loads what splits are made from. Stages often share a file or a collection, which is loaded only once."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from shardctl.config.project import Project
from shardctl.durations.file import load_durations, setups_path
from shardctl.durations.setups import LearnedSetup, load_setups
from shardctl.sharding.options import Options
from shardctl.suite.setups import Setup
from shardctl.suite.tests import Suite
from shardctl.waivers.matching import Waivers, waivers_of


class Durations:
    """A durations file, and the set-ups that were learned beside it."""

    def __init__(self, path: Path, seconds: Mapping[str, float]) -> None:
        self.path = path
        self.seconds = seconds

    @property
    def knows_setups(self) -> bool:
        return setups_path(self.path).exists()

    @cached_property
    def setups(self) -> Mapping[Setup, LearnedSetup]:
        return load_setups(self.path).setups


class Loader:
    def __init__(self, project: Project, waivers: Waivers | None = None) -> None:
        """`waivers` stand in for the project's file, as after an edit that is not written yet."""
        self._project = project
        self._waivers = waivers
        self._durations: dict[Path, Durations] = {}
        self._suites: dict[str, Suite] = {}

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
        if key not in self._suites:
            self._suites[key] = options.collector.collect()
        return self._suites[key]
