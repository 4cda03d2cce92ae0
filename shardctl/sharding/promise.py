"""What `verify` holds results against, out of a plan file."""

from pathlib import Path

from shardctl.results.question import Planned
from shardctl.sharding.plan_file import read_plan
from shardctl.suite.tests import Test


def read_promise(path: Path) -> Planned:
    plan = read_plan(path)
    detailed = [Test.from_details(*pair) for shard in plan.shards for pair in shard.details.items()]
    dropped = {test.id for test in detailed if test.dropped}
    estimates = [shard.estimate for shard in plan.shards]
    if all(len(shard.guessed) == len(shard.tests) for shard in plan.shards):
        estimates = [0.0] * len(plan.shards)
    return Planned(
        digest=plan.digest,
        stage=plan.pytest.stage,
        tests=[[test for test in shard.tests if test not in dropped] for shard in plan.shards],
        estimates=estimates,
        renamed={test.renamed: test.id for test in detailed if test.renamed},
        platforms=plan.pytest.platforms,
    )
