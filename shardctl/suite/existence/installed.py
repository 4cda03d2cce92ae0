"""The pytest plugins that are installed beside shardctl, read without importing any."""

import os
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

#: These plugins have a hook that makes tests, but keep each test's name.
_KEEP_NAMES = ("pytest_asyncio", "anyio", "pytest_trio", "pytest_aiohttp", "aiohttp", "pytest_twisted")


def is_pre_commits_environment() -> bool:
    """Whether pre-commit has installed this shardctl, apart from the project's packages and plugins."""
    return any(os.path.exists(Path(sys.prefix, f".install_state_v{number}")) for number in (1, 2))


def plugin_modules() -> list[str]:
    """The module of each plugin, less those that are known to name no tests."""
    from importlib.metadata import entry_points  # slow to import, and only a doubtful test needs it

    modules = [entry_point.module for entry_point in entry_points(group="pytest11")]
    return [module for module in modules if not module.startswith((*_KEEP_NAMES, "shardctl."))]


def any_plugin_mentions(pattern: bytes) -> bool:
    """A plugin may register hooks from anywhere in its package, so all of that is searched."""
    packages = {module.partition(".")[0] for module in plugin_modules()}
    return any(re.search(pattern, file.read_bytes()) for package in packages for file in _files_of(package))


def _files_of(package: str) -> Iterator[Path]:
    spec = find_spec(package)
    if spec is None:
        return
    if spec.submodule_search_locations:
        for folder in spec.submodule_search_locations:
            yield from filter(Path.is_file, Path(folder).rglob("*.py"))
    elif spec.origin and os.path.isfile(spec.origin):
        yield Path(spec.origin)
