"""What `run` adds to its slowest shard."""

from common import best, run, scratch, show, write

with scratch():
    for file in range(4):
        write(
            f"test_{file}.py",
            "import time\n" + "".join(f"def test_{n}(): time.sleep(0.5)\n" for n in range(10)),
        )
    run("shardctl", "plan", "--splits", 2, "-o", "plan.json")
    shard = run("shardctl", "command", "--plan", "plan.json", "--group", 1, "--format", "shell")
    whole, slowest, collection = best(
        ["shardctl", "run", "--splits", 2], ["bash", "-c", shard], ["pytest", "--collect-only"], rounds=2
    )
    show("run / (its slowest shard alone + one collection)", whole, slowest + collection, at_most=1.1)
