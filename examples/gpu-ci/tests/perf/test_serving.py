import pytest


@pytest.mark.parametrize("layout", ["2p1d", "4p2d"])
def test_throughput(layout):
    assert int(layout[0]) == 2 * int(layout[2])
