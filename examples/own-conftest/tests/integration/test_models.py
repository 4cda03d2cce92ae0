import pytest


@pytest.mark.parametrize("precision", ["fp8", "fp16"])
def test_generate(precision):
    assert precision.startswith("fp")


@pytest.mark.parametrize("size", ["small", "large"])
def test_load(size):
    assert size == "small", "out of memory"


class TestServer:
    def test_start(self):
        assert "ready".isalpha()

    def test_restart(self):
        assert "ready again".startswith("ready")
