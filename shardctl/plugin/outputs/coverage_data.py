"""Has pytest-cov measure a shard into a folder beside its record."""

import os
import tempfile
from pathlib import Path

import coverage
import pytest

from shardctl.files import relative, write_atomic
from shardctl.plugin.internals import CoverageOptions
from shardctl.results.coverage.session_data import (
    CoverageReport,
    CoverageSettings,
    Description,
    SessionCoverage,
)


class CoverageKeeper:
    """It must be made and begun before pytest-cov starts, which is before any conftest is imported."""

    def __init__(self, options: CoverageOptions, cwd: Path, root: Path) -> None:
        self._options = options
        self._cwd = cwd
        self._root = root
        configured = coverage.Coverage(config_file=options.config_file)
        self._configured_data_file = cwd / str(configured.get_option("run:data_file"))
        #: In percent. As in pytest-cov, an option beats coverage's configuration.
        self.minimum = float(str(configured.get_option("report:fail_under")))
        if options.minimum is not None:
            self.minimum = options.minimum
        self._reports = [CoverageReport(kind, target) for kind, target in options.reports.items()]
        self._own: SessionCoverage | None = None

    def begin(self, session_coverage: SessionCoverage) -> None:
        self._own = session_coverage
        session_coverage.folder.mkdir()
        if self._options.appends and self._configured_data_file.is_file():
            write_atomic(session_coverage.data_file, self._configured_data_file.read_bytes())
        os.environ["COVERAGE_FILE"] = str(
            session_coverage.data_file
        )  # xdist's workers and subprocesses inherit it

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """pytest-cov has saved its data by now, unless the session was cut short."""
        if self._own is None or not self._own.data_file.is_file():
            return
        data = coverage.CoverageData(str(self._own.data_file))
        data.read()
        settings = CoverageSettings(
            folder=relative(self._cwd, self._root),
            sources=self._options.sources,
            config_file=self._options.config_file,
            precision=self._options.precision,
            has_branches=data.has_arcs(),
        )
        files = sorted(filter(self._lasts, data.measured_files()))
        content = self._own.data_file.read_bytes()
        self._own.describe(Description(settings, self._reports, str(self._root), files, size=len(content)))
        write_atomic(self._configured_data_file, content)

    def _lasts(self, file: str) -> bool:
        """Whether another machine can be expected to have a file that was measured here."""
        path = self._cwd / file
        is_temporary = path.is_relative_to(os.path.realpath(tempfile.gettempdir()))
        return path.is_file() and (path.is_relative_to(self._root) or not is_temporary)
