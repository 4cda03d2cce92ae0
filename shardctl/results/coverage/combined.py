"""Several sessions' coverage as one, which coverage.py then reports on as pytest-cov would have it do."""

import io
import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from shardctl.errors import ShardctlError, some
from shardctl.files import shown, write_atomic
from shardctl.results.coverage.gathering import Part
from shardctl.results.coverage.session_data import CoverageReport, Total

try:
    import coverage
    from coverage.results import display_covered, should_fail_under
except ImportError:
    raise ShardctlError("combining the shards' coverage needs the package `coverage` here too.") from None


class Combined:
    """Use it only inside `combined`, since coverage.py takes its paths from the working directory."""

    def __init__(self, measurement: coverage.Coverage, configured_data_file: Path, precision: int) -> None:
        self._measurement = measurement
        self._configured_data_file = configured_data_file
        self._precision = precision

    @cached_property
    def total(self) -> Total:
        percent = self._measurement.report(ignore_errors=True, output_format="total", file=io.StringIO())
        return Total(percent, f"{display_covered(percent, self._precision)}%")

    def refuse_unreadable_files(self) -> None:
        """A total leaves out the files that this Python cannot parse, though the shards' may have."""
        self._measurement.report(ignore_errors=False, output_format="total", file=io.StringIO())

    def is_under(self, minimum: float) -> bool:
        return should_fail_under(self.total.percent, minimum, self._precision)

    def save(self) -> Path:
        data_file = Path(self._measurement.get_data().data_filename())
        write_atomic(self._configured_data_file, data_file.read_bytes())
        return self._configured_data_file

    def table(self, report: CoverageReport) -> str:
        """For `term` and `term-missing`. None leaves a choice to coverage's configuration."""
        text = io.StringIO()
        self._measurement.report(
            ignore_errors=True,
            file=text,
            precision=self._precision,
            show_missing=report.kind == "term-missing" or None,
            skip_covered=report.target == "skip-covered" or None,
        )
        return text.getvalue().rstrip("\n")

    def write(self, report: CoverageReport) -> Path:
        """For the other kinds. Gives the file or folder that it wrote."""
        measurement = self._measurement
        target = report.target
        if report.kind == "html":
            target = target or str(measurement.get_option("html:directory"))
            measurement.html_report(ignore_errors=True, directory=target)
        elif report.kind == "annotate":
            measurement.annotate(ignore_errors=True, directory=target)
        elif report.kind in ("markdown", "markdown-append"):
            mode = "a" if report.kind == "markdown-append" else "w"
            Path(str(target)).parent.mkdir(parents=True, exist_ok=True)
            with open(str(target), mode, encoding="utf-8") as file:
                measurement.report(ignore_errors=True, file=file, output_format="markdown")
        elif report.kind in ("xml", "json", "lcov"):
            target = target or str(measurement.get_option(f"{report.kind}:output"))
            getattr(measurement, f"{report.kind}_report")(ignore_errors=True, outfile=target)
        else:
            raise ShardctlError(f"shardctl cannot write a --cov-report of the kind '{report.kind}'.")
        return Path(target or ".").absolute()


@contextmanager
def combined(parts: Sequence[Part], root: Path) -> Iterator[Combined]:
    """`root` is the project's root here. The first part's settings hold for all."""
    settings = parts[0].description.settings
    with tempfile.TemporaryDirectory(prefix="shardctl-") as scratch, _as_pytest_ran(root / settings.folder):
        data_file = os.path.join(scratch, "data")
        _merge(parts, root, into=data_file)
        measurement = coverage.Coverage(data_file, source=settings.sources, config_file=settings.config_file)
        measurement.load()
        configured = coverage.Coverage(config_file=settings.config_file)
        precision = settings.precision
        if precision is None:
            precision = int(str(configured.get_option("report:precision")))
        yield Combined(measurement, Path(str(configured.get_option("run:data_file"))).absolute(), precision)


@contextmanager
def _as_pytest_ran(folder: Path) -> Iterator[None]:
    before = os.getcwd()
    try:
        os.chdir(folder)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the shards have given them already
            yield
    except coverage.CoverageException as error:
        raise ShardctlError(f"coverage.py says: {error}") from None
    except OSError as error:
        raise ShardctlError(f"cannot use {error.filename} for the coverage: {error.strerror}.") from None
    finally:
        os.chdir(before)


def _merge(parts: Sequence[Part], root: Path, into: str) -> None:
    whole = coverage.CoverageData(into)
    for part in parts:
        data = coverage.CoverageData(str(part.data_file))
        data.read()
        whole.update(data, map_path=partial(_moved, old_root=part.description.root, new_root=root))


def _moved(file: str, old_root: str, new_root: Path) -> str:
    """Each CI job may have its checkout in another folder."""
    if Path(file).is_relative_to(old_root):
        return str(new_root / Path(file).relative_to(old_root))
    return file


def refuse_absent_files(parts: Sequence[Part], root: Path) -> None:
    """coverage.py would leave them out of the total, and so could raise it."""
    files = set()
    for part in parts:
        description = part.description
        for file in description.files:
            files.add(root / description.settings.folder / _moved(file, description.root, root))
    if absent := sorted(shown(file) for file in files if not file.is_file()):
        raise ShardctlError(
            f"the shards measured files that are not here: {some(absent)}. "
            "Build and install the project as they did, or have coverage omit those files."
        )
