"""Has pytest-cov measure a shard into a folder beside its record."""

import os
import tempfile
from pathlib import Path

import coverage
import pytest

from shardctl.files import relative, write_atomic
from shardctl.plugin.internals import CoverageOptions
from shardctl.results.coverage.kept import CoverageReport, KeptCoverage, Measured, Terms


class CoverageKeeper:
    """It must be made and begun before pytest-cov starts, which is before any conftest is imported."""

    def __init__(self, options: CoverageOptions, cwd: Path, root: Path) -> None:
        self._options = options
        self._cwd = cwd
        self._root = root
        settings = coverage.Coverage(config_file=options.config_file)
        self._asked_for = cwd / str(settings.get_option("run:data_file"))
        #: In percent. As in pytest-cov, an option beats coverage's configuration.
        self.minimum = float(str(settings.get_option("report:fail_under")))
        if options.minimum is not None:
            self.minimum = options.minimum
        self._reports = [CoverageReport(kind, target) for kind, target in options.reports.items()]
        self._kept: KeptCoverage | None = None

    def begin(self, kept: KeptCoverage) -> None:
        self._kept = kept
        kept.folder.mkdir()
        if self._options.appends and self._asked_for.is_file():
            write_atomic(kept.data_file, self._asked_for.read_bytes())
        os.environ["COVERAGE_FILE"] = str(kept.data_file)  # xdist's workers and subprocesses inherit it

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """pytest-cov has saved its data by now, unless the session was cut short."""
        if self._kept is None or not self._kept.data_file.is_file():
            return
        data = coverage.CoverageData(str(self._kept.data_file))
        data.read()
        terms = Terms(
            folder=relative(self._cwd, self._root),
            sources=self._options.sources,
            config_file=self._options.config_file,
            precision=self._options.precision,
            has_branches=data.has_arcs(),
        )
        files = sorted(filter(self._lasts, data.measured_files()))
        content = self._kept.data_file.read_bytes()
        self._kept.describe(Measured(terms, self._reports, str(self._root), files, size=len(content)))
        write_atomic(self._asked_for, content)

    def _lasts(self, file: str) -> bool:
        """Whether another machine can be expected to have a file that was measured here."""
        path = self._cwd / file
        is_temporary = path.is_relative_to(os.path.realpath(tempfile.gettempdir()))
        return path.is_file() and (path.is_relative_to(self._root) or not is_temporary)
