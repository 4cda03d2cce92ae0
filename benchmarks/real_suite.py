"""Both algorithms on the working directory's suite, then a killed shard and its rerun.

It writes there, and replaces .test_durations.
"""

import json
import subprocess
import time
from pathlib import Path

from common import ENV, run

#: A shard is killed once its record has more lines than this.
LINES_BEFORE_KILL = 100


def shardctl(*words):
    """The command's JSON output."""
    return json.loads(run("shardctl", *words, "--format", "json", ok=(0, 1)))


def record_a_run(splits):
    """Returns the run's folder."""
    shardctl("run", "--splits", splits, "--jobs", 2)
    return Path(".shardctl/latest").resolve()


def measure(algorithm, recordings):
    summary = shardctl("run", "--splits", 4, "--jobs", 2, "--splitting-algorithm", algorithm)
    slowest = max(shard["seconds"] for shard in shardctl("status")["shards"])
    error = max(abs(shard["predicted"] / shard["actual"] - 1) for shard in summary["shards"])
    print(
        f"{algorithm}, {recordings}: slowest shard {slowest:.1f} s, "
        f"worst prediction {error:.1%} off; {summary['headline']}"
    )


def compare_algorithms():
    for stale in Path().glob(".test_durations*"):
        stale.unlink()
    earliest = record_a_run(splits=2)
    shardctl("durations", "update", earliest)
    measure("setup_aware", "one recording")
    shardctl("durations", "update", earliest, record_a_run(splits=3), record_a_run(splits=6))
    measure("least_duration", "three recordings")
    measure("setup_aware", "three recordings")


def start(shard):
    return subprocess.Popen(shard["argv"], env=ENV, stdout=subprocess.DEVNULL)


def is_under_way(shard, results):
    records = results.glob(f"shard-{shard['group']}-*")
    return any(path.read_bytes().count(b"\n") > LINES_BEFORE_KILL for path in records)


def run_and_kill(victim, survivor, results):
    with start(victim) as process, start(survivor):
        while process.poll() is None and not is_under_way(victim, results):
            time.sleep(0.01)
        process.kill()


def kill_and_rerun():
    shardctl("plan", "--splits", 2, "-o", "plan.json")
    results = Path(f"results-{time.time_ns()}")
    shards = shardctl("command", "--plan", "plan.json", "--record", results)
    smaller, larger = sorted(shards, key=lambda shard: shard["tests"])
    selected = shardctl("select", "--plan", "plan.json", "--group", larger["group"])
    planned = {test["id"] for test in selected["tests"]}

    run_and_kill(victim=larger, survivor=smaller, results=results)
    verdict = shardctl("verify", results, "--plan", "plan.json")
    died = [failure["test"] for failure in verdict["failed"] if failure["outcome"] == "died"]
    print(
        f"killed: ok={verdict['ok']}, died in {died}, {len(verdict['missing'])} missing, all its own: "
        f"{planned >= set(verdict['missing'])}"
    )

    shardctl("durations", "update", results)
    run(*larger["argv"], ok=(0, 1))
    verdict = shardctl("verify", results, "--plan", "plan.json")
    print(f"after a refresh and a rerun: ok={verdict['ok']}, {verdict['tests']} tests")


if __name__ == "__main__":
    compare_algorithms()
    kill_and_rerun()
