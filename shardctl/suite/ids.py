"""Test ids, such as `tests/test_a.py::TestB::test_c[fp8-2]`: their parts, and what contains them."""

import functools
from collections.abc import Iterator
from pathlib import Path

from shardctl.files import relative


def path_of(test: str) -> str:
    return test.partition("::")[0]


def function_of(test: str) -> str:
    """The id without its parameters. A path may hold brackets too."""
    path, separator, name = test.partition("::")
    return path + separator + name.partition("[")[0]


def params_of(test: str) -> str | None:
    """The text between the brackets, if there are any."""
    function = function_of(test)
    if function == test:
        return None
    return test[len(function) + 1 :].removesuffix("]")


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


def narrowness(scope: str) -> tuple[int, bool, int]:
    """Of two scopes around one test, the narrower has more. Files may be named from different folders."""
    path, _, inner = scope.partition("::")
    if inner or path.endswith(".py"):
        return len(inner), True, 0
    return 0, False, len(path)


@functools.lru_cache(maxsize=4096)
def _moved(path: str, old: Path, new: Path) -> str:
    return relative(old / path, new)


def rebase(test: str, old: Path, new: Path) -> str:
    """A test that is named from the folder `old`, as it is named from `new`."""
    if old == new:
        return test
    path, separator, rest = test.partition("::")
    return _moved(path, old, new) + separator + rest


def without_group(test: str) -> str:
    """The id without the `@group` that xdist 3.8 and older add to it under `--dist loadgroup`.

    An `@` in the path or between the brackets is the id's own.
    """
    if "@" not in test:
        return test
    name_end = max(test.rfind("]"), test.find("::"))
    if "::" not in test or (at := test.find("@", name_end)) < 0:
        return test
    return test[:at]
