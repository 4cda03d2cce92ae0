"""Adds what a child has covered to the parent's measurement, under pytest-cov or `coverage run`."""

import sys
import warnings
from pathlib import Path
from typing import Any

_DATA_FILE = "coverage"


def _measurement() -> Any:
    """The `coverage.Coverage` that is running here, if there is one."""
    coverage = getattr(sys.modules.get("coverage"), "Coverage", None)
    if coverage is None:
        return None
    return coverage.current()


def childs_variables(folder: Path) -> dict[str, str]:
    """In the parent's data file, the child would erase what is there, or be overwritten."""
    if _measurement() is None:
        return {}
    return {"COVERAGE_FILE": str(folder / _DATA_FILE)}


def take_coverage(folder: Path) -> None:
    measurement = _measurement()
    if measurement is None:
        return
    for file in folder.glob(f"{_DATA_FILE}*"):
        childs = sys.modules["coverage"].CoverageData(str(file))
        childs.read()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as "no data was collected", which is too early to say
            measurement.get_data().update(childs)
