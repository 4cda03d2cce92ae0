"""Tells which plugins a pytest command will load, and has it load those that a shard needs."""

import importlib.util
import os
from collections.abc import Sequence
from typing import NamedTuple

from shardctl.files import read_text
from shardctl.suite.invocation import Invocation
from shardctl.suite.pytest_args import values_of
from shardctl.text import comma_separated


class Plugin(NamedTuple):
    """`-p` takes either name, and pytest crashes on a plugin that it gets under both."""

    entry_point: str
    module: str


SHARDCTL = Plugin("shardctl", "shardctl.plugin")
PYTEST_SPLIT = Plugin("pytest-split", "pytest_split.plugin")


def _variable(pytest: Invocation, name: str) -> str:
    return pytest.env.get(name, os.environ.get(name, ""))


def _is_named_by_conftest(pytest: Invocation, plugin: Plugin) -> bool:
    """Only the top-level conftest may have `pytest_plugins`."""
    conftest = pytest.config.rootdir / "conftest.py"
    if not conftest.is_file():
        return False
    source = read_text(conftest)
    return f'"{plugin.module}"' in source or f"'{plugin.module}'" in source


def is_loaded(pytest: Invocation, plugin: Plugin) -> bool:
    """Of a plugin that is installed."""
    args = pytest.all_args()
    # By name, whether the last -p that has it loads it, or blocks it.
    wanted = {value.removeprefix("no:"): not value.startswith("no:") for value in values_of(args, "-p")}
    if wanted.get(plugin.entry_point) or wanted.get(plugin.module):
        return True
    if plugin.entry_point in wanted:
        return False
    if not _variable(pytest, "PYTEST_DISABLE_PLUGIN_AUTOLOAD") and "--disable-plugin-autoload" not in args:
        return True
    if plugin.module in comma_separated(_variable(pytest, "PYTEST_PLUGINS")):
        return True
    return _is_named_by_conftest(pytest, plugin)


def is_installed(plugin: Plugin) -> bool:
    return importlib.util.find_spec(plugin.module) is not None


def is_active(pytest: Invocation, plugin: Plugin) -> bool:
    """Whether it is installed here, and this command loads it."""
    return is_installed(plugin) and is_loaded(pytest, plugin)


def loading_args(pytest: Invocation, plugins: Sequence[Plugin]) -> list[str]:
    """The arguments that load those of these plugins that pytest would not."""
    args = []
    for plugin in plugins:
        if not is_loaded(pytest, plugin):
            args += ["-p", plugin.entry_point]
    return args
