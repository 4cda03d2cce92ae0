"""Guesses the commands that install a project with its tests' dependencies, into an active environment."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from shardctl.files import read_toml
from shardctl.shell import quote
from shardctl.suite.pytest_args import measures_coverage
from shardctl.tasks.init.old_job import OldJob

#: What projects call their tests' dependencies, the likeliest first.
_NAMES = ("test", "tests", "testing", "dev")
_REQUIREMENTS_FILES = (
    "requirements-{}.txt",
    "requirements_{}.txt",
    "{}-requirements.txt",
    "{}_requirements.txt",
    "requirements/{}.txt",
    "{}/requirements.txt",
)


def install_commands(top: Path, folder: Path, old: OldJob, pytest_args: Sequence[str]) -> list[str]:
    """Those of the old job, as far as they go. `top` is the repository's folder."""
    commands = []
    if (top / ".gitmodules").is_file():
        commands.append("git submodule update --init --recursive")
    if not old.installs_the_project:
        commands += _as_declared(folder)
        if measures_coverage(pytest_args):
            commands.append("pip install pytest-cov")
    return [*commands, *old.install]


def _as_declared(folder: Path) -> list[str]:
    pyproject: Mapping[str, Any] = {}
    if (folder / "pyproject.toml").is_file():
        pyproject = read_toml(folder / "pyproject.toml")
    extra = _for_tests(pyproject.get("project", {}).get("optional-dependencies", {}))
    group = _for_tests(pyproject.get("dependency-groups", {}))
    if (folder / "uv.lock").is_file():
        return _by_uv(extra, group)
    if (folder / "poetry.lock").is_file():
        return ["pip install poetry", "poetry install --all-extras --all-groups"]
    return _by_pip(folder, pyproject, extra, group)


def _for_tests(names: Collection[str]) -> str | None:
    return next((name for name in _NAMES if name in names), None)


def _by_uv(extra: str | None, group: str | None) -> list[str]:
    sync = "uv sync --active --inexact --frozen"
    if extra:
        sync += f" --extra {extra}"
    if group:
        sync += f" --group {group}"
    return ["pip install uv", sync]


def _by_pip(folder: Path, pyproject: Mapping[str, Any], extra: str | None, group: str | None) -> list[str]:
    words = []
    if "project" in pyproject or "build-system" in pyproject or (folder / "setup.py").is_file():
        words += ["-e", quote(f".[{extra}]") if extra else "."]
    for file in _requirements_files(folder):
        words += ["-r", file]
    commands = []
    if group:
        commands.append("python -m pip install 'pip>=25.1'")  # the first with --group
        words += ["--group", group]
    if words:
        commands.append(" ".join(["pip install", *words]))
    return commands


def _requirements_files(folder: Path) -> list[str]:
    """The project's own, and the likeliest for its tests."""
    own = [name for name in ["requirements.txt"] if (folder / name).is_file()]
    candidates = [pattern.format(name) for name in _NAMES for pattern in _REQUIREMENTS_FILES]
    for_tests = [name for name in candidates if (folder / name).is_file()]
    return own + for_tests[:1]
