"""Test ids: their parts, what contains them, and digests of many."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path


def path_of(test: str) -> str:
    return test.partition("::")[0]


def function_of(test: str) -> str:
    """The id without its parameters. A path may hold brackets too."""
    bracket = test.find("[", test.find("::")) if "::" in test else -1
    return test if bracket < 0 else test[:bracket]


def params_of(test: str) -> str | None:
    function = function_of(test)
    return None if function == test else test[len(function) + 1 :].removesuffix("]")


def own_name(test: str) -> str:
    """The last part of an id, which pytest calls the item's name."""
    function = function_of(test)
    return function.rpartition("::")[2] + test[len(function) :]


def containers(test: str) -> Iterator[str]:
    """The id itself, then its function, classes, file and folders: narrowest first."""
    yield test
    name = function_of(test)
    if name != test:
        yield name
    for separator in ("::", "/"):
        while separator in name:
            name = name.rpartition(separator)[0]
            yield name


@functools.lru_cache(maxsize=4096)
def _moved(path: str, old: Path, new: Path) -> str:
    return os.path.relpath(old / path, new).replace(os.sep, "/")


def rebase(test: str, old: Path, new: Path) -> str:
    """A test that is named from the folder `old`, as it is named from `new`."""
    path, separator, rest = test.partition("::")
    return test if old == new else _moved(path, old, new) + separator + rest
