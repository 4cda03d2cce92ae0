import unittest

import pytest


@pytest.mark.parametrize("size", ["small", "medium", "large"])
def test_load(size):
    assert size.isalpha()


def test_tokenize():
    assert len(["a", "b"]) == 2


class CacheTest(unittest.TestCase):
    # It ties with test_tokenize, and pytest-split orders ties by item class, not by id.
    def test_evict(self):
        self.assertEqual({"a": 1}.pop("a"), 1)
