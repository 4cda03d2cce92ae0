"""The public suites that real_suite.py measures. None of their chosen tests uses the network."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

#: Installed for every suite.
PYTEST = ("pytest==9.2.0", "pytest-split==0.11.0")


class Suite(NamedTuple):
    name: str
    version: str
    #: What the tests need, besides the package's own dependencies.
    needs: Sequence[str] = ()
    pytest_args: Sequence[str] = ()
    #: The `together` rules of its shardctl.yaml.
    together: Sequence[str] = ()
    #: The tests come from the wheel, and not from the source distribution.
    from_wheel: bool = False
    #: Files to write over the unpacked ones. None removes a file.
    patches: Mapping[str, str | None] = {}
    #: The most that setup_aware may take, as a multiple of the bound.
    bound_target: float | None = None
    #: pytest-split is also timed on the file that `durations update` writes.
    compares_files: bool = False


#: A wheel has no configuration, and pytest would look for one above the suite's folder.
EMPTY_CONFIGURATION = {"pytest.ini": "[pytest]\n"}

SUITES = [
    Suite(
        "statsmodels",
        "0.15.0",
        needs=["numpy==2.4.6", "pandas==3.1.2", "scipy==1.17.1"],
        pytest_args=[
            "statsmodels/discrete/tests/test_count_model.py",
            "statsmodels/discrete/tests/test_truncated_model.py",
            "statsmodels/discrete/tests/test_predict.py",
            "statsmodels/gam/tests/test_penalized.py",
            "statsmodels/base/tests/test_penalized.py",
        ],
        from_wheel=True,
        patches={**EMPTY_CONFIGURATION, "statsmodels/pyproject.toml": None},
        bound_target=1.1,
        compares_files=True,
    ),
    Suite(
        "sphinx",
        "9.0.4",
        needs=["defusedxml==0.7.1", "docutils==0.22.4", "typing-extensions==4.16.0"],
        pytest_args=[
            "tests/test_builders/test_build_html_numfig.py",
            "tests/test_builders/test_build_html_tocdepth.py",
        ],
    ),
    Suite(
        "sybil",
        "10.2.0",
        needs=["myst-parser==5.2.1", "seedir==0.5.1", "testfixtures==12.5.0"],
        together=["*.rst"],
    ),
    Suite(
        "djangorestframework",
        "3.18.3",
        needs=["django==5.2.20", "dj-database-url==3.2.0", "pytest-django==4.14.0", "pytz==2026.6"],
    ),
    Suite(
        "alembic",
        "1.20.1",
        needs=["sqlalchemy==2.1.10", "tzdata==2026.6", "black==26.5.1"],
        together=["tests/test_command.py::CommandLineTest"],
    ),
    # Fixtures of every scope build unit registries.
    Suite(
        "pint",
        "0.25.3",
        pytest_args=["pint/testsuite", "--ignore=pint/testsuite/benchmarks"],
        together=["pint/testsuite/test_issues.py"],
    ),
    # Class fixtures build documentation.
    Suite(
        "sphinx-autoapi",
        "3.9.0",
        needs=["astroid==4.4.2", "beautifulsoup4==4.15.0", "sphinx==9.0.4"],
        pytest_args=["tests", "-m", "not network"],
    ),
    Suite("click", "8.5.1"),
    Suite("more-itertools", "11.2.1", pytest_args=["--doctest-modules", "more_itertools", "tests"]),
    Suite(
        "packaging",
        "26.4",
        needs=["hypothesis==6.179.0", "pretend==1.0.9", "tomli-w==1.2.0"],
        together=["tests/test_tags.py"],
    ),
    Suite("networkx", "3.6.1", pytest_args=["networkx"], from_wheel=True, patches=EMPTY_CONFIGURATION),
]
