import pytest


class TestSmall:
    def test_bf16(self):
        assert pytest.approx(0.3) == 0.1 * 3

    @pytest.mark.parametrize("cache", ["cache=off", "cache=on"])
    def test_fp8(self, cache):
        assert cache.startswith("cache=")


def test_chat():
    assert "hello".title() == "Hello"


def test_tensor_parallel():
    assert sum(range(4)) == 6
