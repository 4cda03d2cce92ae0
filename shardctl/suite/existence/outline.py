"""The classes and functions that a test module shows at a glance.

A list of tests can name thousands of files, and parsing them all would take longer than the rest of a split.
So an outline is read from the starts of lines alone, with their indentation to tell which class holds what.
It may be wrong about unusual code, and never proves that a test is absent.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

#: A line that starts a definition, or else one with a `parametrize` decorator.
_LINE = r"\n([ \t]*)(?:(def|async def|class) (\w+)|@[\w.]*parametrize)"


class Width(Enum):
    """How many tests a definition is seen to stand for."""

    SINGLE = auto()
    #: A class, or a function that is parametrized, by its own decorator or by one of its class.
    WIDE = auto()


#: Each definition by its name in the file, such as `TestModel::test_load`.
Outline = dict[str, Width]


class _OpenClass(NamedTuple):
    """A class whose body the lines being read are in."""

    name: str
    indent: int
    is_parametrized: bool


def outline_of(source: bytes) -> Outline:
    outline: Outline = {}
    open_classes: list[_OpenClass] = []
    after_decorator = False
    for indent, keyword, name in re.findall(_LINE, "\n" + source.decode("utf-8-sig", "replace")):
        if not keyword:
            after_decorator = True
            continue
        is_parametrized = after_decorator
        after_decorator = False

        while open_classes and open_classes[-1].indent >= len(indent):
            open_classes.pop()
        if open_classes:
            owner = open_classes[-1]
            name = f"{owner.name}::{name}"
            is_parametrized |= owner.is_parametrized
        elif indent:  # inside a function, or under a condition
            continue

        if keyword == "class":
            open_classes.append(_OpenClass(name, len(indent), is_parametrized))
            outline[name] = Width.WIDE
        elif is_parametrized:
            outline[name] = Width.WIDE
        else:
            outline[name] = Width.SINGLE
    return outline
