"""The costs of made-up suites, for the tests of setup_aware."""

from shardctl.sharding.setup_aware.algorithm import setup_aware
from shardctl.sharding.setup_aware.costs import Costs
from shardctl.suite.setups import Setup
from shardctl.suite.tests import Test


def session_setup(fixture, params=""):
    return Setup(fixture, node="", params=params)


def costs_of(durations, learned=None, unknown=(), imports=None):
    """The suite holds the tests of `durations` in their order, and then the `unknown` ones."""
    tests = [Test(id=test, name=test) for test in (*durations, *unknown)]
    return Costs(tests, durations, learned or {}, imports=imports or {})


def shards_of(splits, costs, **options):
    return [shard.tests for shard in setup_aware(splits, costs, **options)]
