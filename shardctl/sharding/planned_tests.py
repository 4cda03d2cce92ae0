"""What `verify` holds results against, out of a plan file."""

from pathlib import Path

from shardctl.results.criteria import PlannedTests
from shardctl.sharding.plan_file import Plan, read_plan
from shardctl.suite.tests import Test


def read_planned_tests(path: Path) -> PlannedTests:
    plan = read_plan(path)
    detailed = _tests_with_details(plan)
    dropped = {test.id for test in detailed if test.dropped}
    tests = []
    for shard in plan.shards:
        tests.append([test for test in shard.tests if test not in dropped])
    return PlannedTests(
        digest=plan.digest,
        stage=plan.pytest.stage,
        tests=tests,
        estimates=_estimates(plan),
        renamed={test.renamed: test.id for test in detailed if test.renamed},
        platforms=plan.pytest.platforms,
    )


def _tests_with_details(plan: Plan) -> list[Test]:
    """Among them are all that a hook drops or renames after the split."""
    tests = []
    for shard in plan.shards:
        for test, details in shard.details.items():
            tests.append(Test.from_details(test, details))
    return tests


def _estimates(plan: Plan) -> list[float]:
    """A plan that knew no duration at all predicts nothing."""
    if all(len(shard.guessed) == len(shard.tests) for shard in plan.shards):
        return [0.0] * len(plan.shards)
    return [shard.estimate for shard in plan.shards]
