"""Both algorithms on the working directory's suite, then a killed shard and its rerun.

It writes there, and replaces .test_durations.
"""

import json
import subprocess
import time
from pathlib import Path

from common import ENV, run


def shardctl(*words):
    return json.loads(run("shardctl", *words, "--format", "json", ok=(0, 1)))


def compare(algorithm, recordings):
    summary = shardctl("run", "--splits", 4, "--jobs", 2, "--splitting-algorithm", algorithm)
    slowest = max(shard["seconds"] for shard in shardctl("status")["shards"])
    error = max(abs(shard["predicted"] / shard["actual"] - 1) for shard in summary["shards"])
    print(
        f"{algorithm}, {recordings}: slowest shard {slowest:.1f} s, "
        f"worst prediction {error:.1%} off; {summary['headline']}"
    )


def recording(splits):
    shardctl("run", "--splits", splits, "--jobs", 2)
    return Path(".shardctl/latest").resolve()


for stale in Path().glob(".test_durations*"):
    stale.unlink()
shardctl("durations", "update", earliest := recording(2))
compare("setup_aware", "one recording")
shardctl("durations", "update", earliest, recording(3), recording(6))
compare("least_duration", "three recordings")
compare("setup_aware", "three recordings")

shardctl("plan", "--splits", 2, "-o", "plan.json")
results = Path(f"results-{time.time_ns()}")
second, first = sorted(
    shardctl("command", "--plan", "plan.json", "--record", results), key=lambda shard: shard["tests"]
)
planned = {
    test["id"] for test in shardctl("select", "--plan", "plan.json", "--group", first["group"])["tests"]
}
with (
    subprocess.Popen(first["argv"], env=ENV, stdout=subprocess.DEVNULL) as victim,
    subprocess.Popen(second["argv"], env=ENV, stdout=subprocess.DEVNULL),
):
    records = f"shard-{first['group']}-*"
    while victim.poll() is None and not any(
        path.stat().st_size > 999 and path.read_text().count("\n") > 100 for path in results.glob(records)
    ):
        time.sleep(0.01)
    victim.kill()
found = shardctl("verify", results, "--plan", "plan.json")
died = [failure["test"] for failure in found["failed"] if failure["outcome"] == "died"]
print(
    f"killed: ok={found['ok']}, died in {died}, {len(found['missing'])} missing, all its own: "
    f"{planned >= set(found['missing'])}"
)
shardctl("durations", "update", results)
run(*first["argv"], ok=(0, 1))
found = shardctl("verify", results, "--plan", "plan.json")
print(f"after a refresh and a rerun: ok={found['ok']}, {found['tests']} tests")
