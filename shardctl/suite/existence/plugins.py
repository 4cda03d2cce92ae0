"""Finds the conftests and plugins that could act on a test file, without importing any."""

import os
import posixpath
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from shardctl.suite.existence import installed
from shardctl.suite.ids import containers
from shardctl.suite.pytest_args import filters, ignores, shaping, values_of
from shardctl.suite.pytest_config import PytestConfig, predict_config

#: A hook or a fixture that gives cases to tests whose own text shows none.
GIVES_CASES = rb"pytest_generate_tests|(?s:fixture\(.{0,200}?\bparams\s*=)"
#: The hooks that can make tests, under names of their own choice.
_MAKES_TESTS = rb"pytest_pycollect_make|pytest_collect_file|pytest_collectstart"
#: The hooks by which a plugin finds tests in files where pytest sees none.
_COLLECTS = rb"pytest_pycollect_make|pytest_collect_file|pytest_collect_directory"
#: How a conftest brings in hooks that its text does not show.
_REGISTERS = rb"\.(?:register|import_plugin)\("
#: pytest's settings that widen what it collects, or that tell of a plugin.
_WIDENING_SETTINGS = rb"python_(?:files|classes|functions)|required_plugins"

_STAR_IMPORT = r"(?m)^\s*from ([\w.]+) import \*"
#: The value of `pytest_plugins`: a list, a tuple, or else the rest of the line.
_PLUGIN_LIST = r"(?m)^\s*pytest_plugins\b[^=\n]*=\s*(\[[^\]]*\]|\([^)]*\)|.*)"
_QUOTED_MODULE = r"[\"']([\w.]+)[\"']"
#: Stands for plugins whose names are computed. No module is found under it.
_COMPUTED = "?"
#: With more plugins than this, a file's plugins count as unknown.
_MAX_MODULES = 200


class PluginSources:
    """The text of a project's conftests and plugins. Test files are named from the folder `base`."""

    def __init__(self, base: Path, pytest_args: Sequence[str]) -> None:
        self._base = base
        self._pytest_args = pytest_args
        self._sources: dict[Path, bytes] = {}
        self._makes_tests_in: dict[str, bool] = {}
        self._collects_in: dict[str, bool] = {}

    def conftests(self, path: str) -> list[bytes]:
        """Those in the folders above a test file."""
        sources = [self._read(folder / "conftest.py") for folder in self._folders_above(path)]
        return [source for source in sources if source]

    def loaded(self, path: str) -> list[bytes] | None:
        """The conftests, and the plugins that they or `-p` name, at any remove. None if one is not found."""
        sources = self.conftests(path)
        folders = self._folders_above(path)
        pending = self._named_by_options()
        for conftest in sources:
            pending += _modules_brought_in(conftest)
        seen = {"pytester"}  # part of pytest, which has no module of that name
        while pending:
            name = pending.pop()
            if name in seen:
                continue
            seen.add(name)
            source = self._find_module(name, folders)
            if source is None or len(seen) > _MAX_MODULES:
                return None
            sources.append(source)
            pending += _modules_brought_in(source)
        return sources

    def may_make_tests(self, path: str) -> bool:
        """Whether a file's tests may have names that its text does not show."""
        folder = path.rpartition("/")[0]
        if folder not in self._makes_tests_in:
            sources = self.loaded(path)
            may_have_hook = sources is None or any(re.search(_MAKES_TESTS, source) for source in sources)
            self._makes_tests_in[folder] = may_have_hook or self._installed_plugin_makes_tests
        return self._makes_tests_in[folder]

    def may_collect(self, path: str) -> bool:
        """Whether a plugin or a setting could find tests in a file where pytest's defaults find none."""
        folder = path.rpartition("/")[0]
        if folder not in self._collects_in:
            self._collects_in[folder] = self._may_widen_in(folder) or self._unseen_plugin_may_collect
        return self._collects_in[folder]

    @property
    def uses_xdist_groups(self) -> bool:
        return any(word.endswith("loadgroup") for word in (*self._config.addopts, *self._pytest_args))

    def _may_widen_in(self, folder: str) -> bool:
        sources = self.loaded(posixpath.join(folder, "conftest.py"))
        if sources is None or any(re.search(_COLLECTS + b"|" + _REGISTERS, source) for source in sources):
            return True
        for config in (self._config, predict_config(self._base / folder)):
            if config.file and re.search(_WIDENING_SETTINGS, self._read(config.file)):
                return True
            if _has_unknown_option([*config.addopts, *self._pytest_args]):
                return True
        return False

    @cached_property
    def _unseen_plugin_may_collect(self) -> bool:
        if os.environ.get("PYTEST_PLUGINS") or installed.is_pre_commits_environment():
            return True
        return installed.any_plugin_mentions(_COLLECTS)

    @cached_property
    def _installed_plugin_makes_tests(self) -> bool:
        sources = (self._find_module(module, []) for module in installed.plugin_modules())
        return any(source and b"pytest_pycollect_make" in source for source in sources)

    @cached_property
    def _config(self) -> PytestConfig:
        return predict_config(self._base)

    def _named_by_options(self) -> list[str]:
        values = values_of([*self._config.addopts, *self._pytest_args], "-p")
        return [value for value in values if not value.startswith("no:")]

    def _folders_above(self, path: str) -> list[Path]:
        """Nearest first, as far as the one that pytest takes for the root."""
        _, *folders = containers(path)
        below_base = [self._base / folder for folder in folders]
        above_base = [folder for folder in self._base.parents if folder.is_relative_to(self._config.rootdir)]
        return [*below_base, self._base, *above_base]

    def _find_module(self, name: str, folders: Sequence[Path]) -> bytes | None:
        """The source of a module, looked for in these folders and then where Python would look."""
        stem = name.lstrip(".").replace(".", "/")
        for folder in (*folders, *map(Path, sys.path)):
            for file in (folder / f"{stem}.py", folder / stem / "__init__.py"):
                if os.path.isfile(file):
                    return self._read(file)
        return None

    def _read(self, file: Path) -> bytes:
        """Empty if there is no such file."""
        if file not in self._sources:
            self._sources[file] = file.read_bytes() if os.path.isfile(file) else b""
        return self._sources[file]


def _has_unknown_option(words: Sequence[str]) -> bool:
    """Such as `--mypy`, whose plugin may be installed on other machines only."""
    options = [argument for argument in shaping(words) if argument.option not in (None, "-p")]
    return any(not filters(option.words) and not ignores(option.words) for option in options)


def _modules_brought_in(source: bytes) -> list[str]:
    """The modules whose hooks a conftest or plugin takes as its own."""
    text = source.decode(errors="replace")
    modules: list[str] = re.findall(_STAR_IMPORT, text)
    for plugin_list in re.findall(_PLUGIN_LIST, text):
        if names := re.findall(_QUOTED_MODULE, plugin_list):
            modules += names
        elif plugin_list not in ("[]", "()"):
            modules.append(_COMPUTED)
    return modules
