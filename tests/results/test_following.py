"""Following a record while it is written."""

from made_up_records import write_large_run

from shardctl.results.following import Follower


def test_it_may_look_after_any_byte(tmp_path):
    write_large_run(tmp_path / "whole", 4, lambda number: "OSError" * (number == 2), splits=1)
    (whole,) = (tmp_path / "whole").iterdir()
    follower = Follower(tmp_path)
    counts = []
    with open(tmp_path / whole.name, "wb", buffering=0) as growing:
        for byte in whole.read_bytes():
            growing.write(bytes([byte]))
            follower.look()
            counts.append(len(follower.finished))
    assert list(dict.fromkeys(counts)) == [0, 1, 2, 3, 4]
    assert list(follower.failed) == ["tests/test_0.py::test_it[2]"]
