"""Makes the list that answers `select --test-list` without pytest."""

from collections.abc import Sequence
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.sharding.request import Request
from shardctl.sharding.seeds import with_seed
from shardctl.suite.collected_list import dump_collected
from shardctl.suite.collection import Collector
from shardctl.tasks.requests import inputs_of


class ListText(NamedTuple):
    text: str
    tests: int


def collect_list(pytest_args: Sequence[str]) -> ListText:
    inputs = with_seed(inputs_of(Request(pytest_args=pytest_args)), may_draw=True).inputs
    inputs.pytest.project.refuse_secrets("the list", pytest_args)
    suite = Collector(inputs.pytest, splits=inputs.agreement.splits.value or 1).collect()
    if not suite.tests:
        raise ShardctlError("pytest collected no test at all. Check -k, -m and the paths.")
    return ListText(dump_collected(suite, inputs.pytest.typed_args), len(suite.tests))
