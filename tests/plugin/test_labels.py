from unittest.mock import Mock

import pytest

from shardctl.plugin.labels import label


class array:
    """reprlib goes by a type's name, and so takes this for the standard library's array."""


class Touchy:
    """Looking up any attribute raises something other than AttributeError."""

    __slots__ = ()

    def __getattr__(self, name):
        raise KeyError(name)


class Config:
    """It has no repr of its own, holds its size deep inside, and refers to itself."""

    def __init__(self, size):
        self.engine = {"parallel": {"size": size}}
        self.itself = self


MAKERS = {
    "a misleading type name": array,
    "odd attribute errors": Touchy,
    "a mock": Mock,
    "a number too long to print": lambda: {"n": 7**9000},
    "a cycle": lambda: Config(1),
}


def test_labels_do_not_depend_on_the_order_of_a_set():
    # 0 and 8 share a slot in a small set, so their order is that in which they were added.
    assert label(("e", {8, 0})) == label(("e", {0, 8}))
    assert label(("e", {0, 8})) != label(("e", {0, 9}))


@pytest.mark.parametrize("kind", MAKERS)
def test_any_value_has_a_label_that_is_free_of_addresses(kind):
    one = MAKERS[kind]()
    other = MAKERS[kind]()
    assert label(one) == label(other)


def test_objects_are_told_apart_by_their_attributes():
    assert label(Config(size=1)) != label(Config(size=2))
