import pytest


def connect(port):
    raise ConnectionError(f"the storage at 10.0.0.7:{port} is down")


@pytest.mark.parametrize("port", range(9000, 9117))
def test_upload(port):
    connect(port).put(b"data")
