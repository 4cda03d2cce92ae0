"""Finds the conftests and plugins that could act on a test file, without importing any."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from shardctl.suite.ids import containers
from shardctl.suite.pytest_args import values_of
from shardctl.suite.pytest_config import PytestSetup, predict_setup

#: A hook or a fixture that gives cases to tests whose own text shows none.
GIVES_CASES = rb"pytest_generate_tests|(?s:fixture\(.{0,200}?\bparams\s*=)"
_MAKES_TESTS = rb"pytest_pycollect_make|pytest_collect_file|pytest_collectstart"
#: They have such a hook, but keep each test's name.
_KEEP_NAMES = ("pytest_asyncio", "anyio", "pytest_trio", "pytest_aiohttp", "aiohttp", "pytest_twisted")
_MAX_MODULES = 200
#: Stands for plugins whose names are computed. No module is found under it.
_COMPUTED = "?"


def _brought_in(source: bytes) -> Iterator[str]:
    """The modules whose hooks a conftest or plugin takes as its own."""
    text = source.decode(errors="replace")
    yield from re.findall(r"(?m)^\s*from ([\w.]+) import \*", text)
    for listed in re.findall(r"(?m)^\s*pytest_plugins\b[^=\n]*=\s*(\[[^\]]*\]|\([^)]*\)|.*)", text):
        names = re.findall(r"[\"']([\w.]+)[\"']", listed)
        if not names and listed not in ("[]", "()"):
            yield _COMPUTED
        yield from names


class Plugins:
    def __init__(self, base: Path, pytest_args: Sequence[str]) -> None:
        self._base, self._args = base, pytest_args
        self._sources: dict[Path, bytes] = {}
        self._makes_tests: dict[str, bool] = {}

    def _read(self, file: Path) -> bytes:
        if file not in self._sources:
            self._sources[file] = file.read_bytes() if os.path.isfile(file) else b""
        return self._sources[file]

    def _folders(self, path: str) -> list[Path]:
        """Those above a file, as far as the one that pytest takes for the root."""
        above = [folder for folder in self._base.parents if folder.is_relative_to(self._setup.rootdir)]
        return [*(self._base / folder for folder in list(containers(path))[1:]), self._base, *above]

    @cached_property
    def _setup(self) -> PytestSetup:
        return predict_setup(self._base)

    def conftests(self, path: str) -> list[bytes]:
        return list(filter(None, (self._read(folder / "conftest.py") for folder in self._folders(path))))

    def _module(self, name: str, near: list[Path]) -> bytes | None:
        stem = name.lstrip(".").replace(".", "/")
        for folder in (*near, *map(Path, sys.path)):
            for file in (folder / f"{stem}.py", folder / stem / "__init__.py"):
                if os.path.isfile(file):
                    return self._read(file)
        return None

    def loaded(self, path: str) -> list[bytes] | None:
        """The conftests, and the plugins that they or `-p` name. None if one cannot be found."""
        sources, near = self.conftests(path), self._folders(path)
        named = [
            name
            for name in values_of([*self._setup.addopts, *self._args], "-p")
            if not name.startswith("no:")
        ]
        pending, seen = [*named, *(name for source in sources for name in _brought_in(source))], {"pytester"}
        while pending:
            if (name := pending.pop()) not in seen:
                seen.add(name)
                source = self._module(name, near)
                if source is None or len(seen) > _MAX_MODULES:
                    return None
                sources.append(source)
                pending += _brought_in(source)
        return sources

    @cached_property
    def _installed_one_makes_tests(self) -> bool:
        from importlib.metadata import entry_points

        modules = [point.module for point in entry_points(group="pytest11")]
        sources = (self._module(name, []) for name in modules if not name.startswith(_KEEP_NAMES))
        return any(b"pytest_pycollect_make" in source for source in filter(None, sources))

    def may_make_tests(self, path: str) -> bool:
        """Whether a file's tests may have names that its text does not show."""
        folder = path.rpartition("/")[0]
        if folder not in self._makes_tests:
            loaded = self.loaded(path)
            has_hook = loaded is None or any(re.search(_MAKES_TESTS, source) for source in loaded)
            self._makes_tests[folder] = has_hook or self._installed_one_makes_tests
        return self._makes_tests[folder]
