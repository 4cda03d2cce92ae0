import pytest
from support import ran


@pytest.mark.parametrize("bug", [4100001, 4100003])
def test_from_an_unwaive_to_that_very_test_running(gpu_ci, bug):
    removed, comment = gpu_ci("unwaive", bug).lines
    unwaived_test = removed.split()[1].removeprefix("full:GB300/")
    assert gpu_ci("stages", "affected", "--base", "main").lines[-1] == comment

    answer = gpu_ci("bot", comment).json
    assert answer["partial"]
    (shard,) = answer["stages"]

    command = gpu_ci("command", "--stage", shard).out
    outcomes = ran(gpu_ci.execute(command, "-v").out)
    assert outcomes[unwaived_test] == "PASSED"
