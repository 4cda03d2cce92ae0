def test_reading(tmp_path):
    (tmp_path / "weights").write_text("1")
    assert (tmp_path / "weights").read_text() == "1"


def test_locking():
    raise TimeoutError("the lock is never released")
