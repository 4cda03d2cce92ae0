import json
from itertools import pairwise
from typing import NamedTuple

TESTS_THAT_NOTE_THEIR_GPUS = """
    import json, os, time, pytest

    @pytest.mark.parametrize("n", range(3))
    def test_gpu(n):
        began = time.time()
        time.sleep(0.3)
        devices = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
        use = {"began": began, "ended": time.time(), "devices": devices}
        open("uses", "a").write(json.dumps(use) + "\\n")
"""


class Use(NamedTuple):
    began: float
    ended: float
    devices: list[str]


def is_shared(device, uses):
    """Whether two tests ever had it at the same time."""
    in_order = sorted(use for use in uses if device in use.devices)
    return any(earlier.ended >= later.began for earlier, later in pairwise(in_order))


def test_two_runs_never_share_a_gpu(project):
    project.write("test_a.py", TESTS_THAT_NOTE_THEIR_GPUS)
    run = ("run", "--splits", 3, "-j", 3, "--devices", "4,5,6")
    with project.background(*run, "--gpus", 2) as two_each, project.background(*run) as one_each:
        assert two_each.wait() == 0
        assert one_each.wait() == 0

    uses = [Use(**json.loads(line)) for line in project.read("uses").splitlines()]
    gpus_of_each_test = sorted(len(use.devices) for use in uses)
    assert gpus_of_each_test == [1, 1, 1, 2, 2, 2]
    for device in ("4", "5", "6"):
        assert not is_shared(device, uses)
    assert "can never fit" in project.refused(*run, "--gpus", 4)
