"""What `run` adds to its slowest shard."""

from common import best, run, scratch, show, write

FILES = 4
TESTS_IN_A_FILE = 10

with scratch():
    tests = "".join(f"def test_{number}(): time.sleep(0.5)\n" for number in range(TESTS_IN_A_FILE))
    for file in range(FILES):
        write(f"test_{file}.py", f"import time\n{tests}")
    run("shardctl", "plan", "--splits", 2, "-o", "plan.json")
    # The shards are equally long, so the first stands for the slowest.
    shard_command = run("shardctl", "command", "--plan", "plan.json", "--group", 1, "--format", "shell")

    whole_run, one_shard, collection = best(
        ["shardctl", "run", "--splits", 2],
        ["bash", "-c", shard_command],
        ["pytest", "--collect-only"],
        rounds=2,
    )
    show("run / (its slowest shard alone + one collection)", whole_run, one_shard + collection, at_most=1.1)
