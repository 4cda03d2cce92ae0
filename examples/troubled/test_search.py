import time

import pytest


@pytest.fixture(scope="module")
def index():
    time.sleep(0.6)
    return ["apple", "apricot", "banana"]


@pytest.mark.parametrize("depth", range(24))
def test_lookup(index, depth):
    time.sleep(0.04 + 0.03 * (depth % 7))
    assert "apple" in index


def test_prefix(index):
    time.sleep(0.15)
    found = [word for word in index if word.startswith("ap")]
    assert len(found) == 3
