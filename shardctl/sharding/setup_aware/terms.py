"""The terms that the modules of setup_aware share.

A *set-up* is one instance of a fixture that several tests share, such as a loaded model. It lives until
the run leaves its *node*, which is a class, a file, a package or the whole session, or until another
instance of the same fixture takes its *slot*.

Tests and set-ups are known by their positions in lists: a test by its *index*, a set-up by its *number*.

Whatever decides the shards is added up in whole microseconds, since sums of floats differ between Python
versions. A test's own time is then called its *work*, and a set-up's its *price*.
"""

from typing import NamedTuple

#: The numbers of the set-ups that a test needs.
SetupNumbers = tuple[int, ...]

#: The nodes that hold every test: the session, and a package at pytest's rootdir.
TOP_NODES = ("", ".")

MICROSECONDS_PER_SECOND = 1e6


class Payments(NamedTuple):
    """Each time that a set-up is made, when tests run in some order. See `payments`."""

    #: For each test of the order, the payments that it relies on, as positions in `prices`.
    needs: list[SetupNumbers]
    prices: list[int]


def microseconds(seconds: float) -> int:
    return round(seconds * MICROSECONDS_PER_SECOND)


def is_class(node: str) -> bool:
    return "::" in node


def is_inside(name: str, node: str) -> bool:
    """Whether a test, class or file is that node, or lies within it."""
    if node in TOP_NODES:
        return True
    return name == node or name.startswith((f"{node}:", f"{node}/"))
