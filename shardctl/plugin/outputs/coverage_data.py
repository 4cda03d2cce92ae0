"""Has pytest-cov measure a shard apart from others, and leaves the data beside its record."""

import os
import posixpath
import shutil
import sqlite3
import tempfile
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path

import coverage
import pytest

from shardctl.config.project import Project
from shardctl.files import relative, write_atomic
from shardctl.masking import Secrets
from shardctl.plugin.internals import CoverageOptions
from shardctl.results.coverage.session_data import (
    CoverageReport,
    CoverageSettings,
    Description,
    SessionCoverage,
)


def minimum_of(options: CoverageOptions) -> float:
    """In percent. As in pytest-cov, an option beats coverage's configuration."""
    if options.minimum is not None:
        return options.minimum
    return float(str(coverage.Coverage(config_file=options.config_file).get_option("report:fail_under")))


class CoverageKeeper:
    """It must be made before pytest-cov starts, which is before any conftest is imported."""

    def __init__(
        self, config: pytest.Config, options: CoverageOptions, project: Project, own: SessionCoverage
    ) -> None:
        self._cwd = config.invocation_params.dir
        self._options = options
        self._project = project
        self._own = own
        configured = coverage.Coverage(config_file=options.config_file).get_option("run:data_file")
        self._configured_data_file = self._cwd / str(configured)
        self._files_before = self._files_of_subprocesses()

        # Not beside the record, where a shard that is killed would leave data with its secrets unmasked.
        scratch = tempfile.TemporaryDirectory(prefix="shardctl-", ignore_cleanup_errors=True)
        config.add_cleanup(scratch.cleanup)
        self._data_file = Path(scratch.name, ".coverage")
        if options.appends and self._configured_data_file.is_file():
            self._data_file.write_bytes(self._configured_data_file.read_bytes())
        os.environ["COVERAGE_FILE"] = str(self._data_file)  # xdist's workers and subprocesses inherit it

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        """A subprocess with an environment of its own leaves its data in the usual place.

        pytest-cov would add that at the end of this hook, and now looks for it beside this shard's file.
        """
        answer = yield
        for file in self._files_of_subprocesses() - self._files_before:
            with suppress(FileNotFoundError):  # another shard has taken it
                shutil.move(file, f"{self._data_file}.{file.name}")
        return answer

    def _files_of_subprocesses(self) -> set[Path]:
        """coverage.py ends their names with a host, a process and a random number."""
        usual = self._configured_data_file
        return {
            file for file in usual.parent.glob(f"{usual.name}.*.*.*") if not file.name.endswith("-journal")
        }

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """pytest-cov has saved its data by now, unless the session was cut short."""
        if not self._data_file.is_file():
            return
        if self._project.secrets.names:
            _mask_contexts(self._data_file, self._project.secrets)
        content = self._data_file.read_bytes()
        write_atomic(self._own.data_file, content)
        self._own.describe(self._description(size=len(content)))
        write_atomic(self._configured_data_file, content)

    def _description(self, size: int) -> Description:
        options, root = self._options, self._project.root
        data = coverage.CoverageData(str(self._data_file))
        data.read()
        sources = None
        if options.sources is not None:  # however they are spelt
            sources = tuple(sorted(source and posixpath.normpath(source) for source in options.sources))
        settings = CoverageSettings(
            folder=relative(self._cwd, root),
            sources=sources,
            config_file=options.config_file,
            precision=options.precision,
            has_branches=data.has_arcs(),
        )
        reports = [CoverageReport(kind, target) for kind, target in options.reports.items()]
        files = sorted(file for file in data.measured_files() if (self._cwd / file).is_file())
        return Description(settings, reports, str(root), files, size)


def _mask_contexts(data_file: Path, secrets: Secrets) -> None:
    """Under --cov-context, the data names each test. coverage.py documents its tables, but cannot rename."""
    with closing(sqlite3.connect(data_file, isolation_level=None)) as database:
        database.create_function("masked", 1, secrets.hide_in_output)
        database.execute("UPDATE context SET context = masked(context)")
        database.execute("VACUUM")  # or the old text stays in the file's free pages
