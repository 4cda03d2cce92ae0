"""The plan file: JSON with one line for each shard, and a checksum that shows any edit."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.config.shards import Algorithm
from shardctl.digests import digest
from shardctl.errors import ShardctlError
from shardctl.files import read_own, shown

FORMAT = 3


class PlannedPytest(NamedTuple):
    """How the shards start pytest. The names are the file's."""

    #: From shardctl.yaml, and then as typed.
    args: Sequence[str]
    extra_args: Sequence[str]
    env: Mapping[str, str]
    launcher: Sequence[str]
    stage: str | None
    platforms: Sequence[str]
    test_timeout: float | None
    own_list_option: str | None


class PlannedShard(NamedTuple):
    estimate: float
    #: The tests' ids, their times, and the positions of those whose time is a guess.
    tests: Sequence[str]
    seconds: Sequence[float]
    guessed: Sequence[int]
    #: Each test's line of the test list. Empty if no list chose the tests.
    entries: Sequence[str | None]
    #: `Test.details`, by id, for the tests that have any.
    details: Mapping[str, Mapping[str, Any]]
    #: Under setup_aware, the shard's `Payments`: the set-ups of each test, and their microseconds.
    #: Both are empty if there is no set-up.
    needs: Sequence[Sequence[int]] | None = None
    prices: Sequence[int] = ()


class Plan(NamedTuple):
    digest: str
    algorithm: Algorithm
    #: Where pytest runs, from the project's root.
    cwd: str
    pytest: PlannedPytest
    #: `Suite.files`.
    files: dict[str, bool] | None
    #: A digest of each file that says which tests run, so that an outdated plan is refused.
    definition: Mapping[str, str]
    #: `Suite.scopes`. Format 1 does not hold them.
    scopes: Sequence[str] | None
    #: The id of the source that it was made from. Empty if that is unknown.
    source: str
    #: `Suite.has_imposed_order`.
    has_imposed_order: bool
    shards: Sequence[PlannedShard]


def _checksum(data: Mapping[str, Any]) -> str:
    """Of the content, so that a formatter or other line ends do no harm."""
    return digest([json.dumps(data, sort_keys=True)])


def plan_text(plan: Plan) -> str:
    shards = [shard._asdict() for shard in plan.shards]
    head = {"shardctl_plan": FORMAT, **plan._asdict(), "pytest": plan.pytest._asdict()}
    del head["shards"]
    head["checksum"] = _checksum({**head, "shards": shards})
    head_lines = [f"{json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    shard_lines = ",\n".join(map(json.dumps, shards))
    return "\n".join(["{", *head_lines, '"shards": [', shard_lines, "]}\n"])


def read_plan(path: Path) -> Plan:
    data = read_own(path, "shardctl_plan", FORMAT)
    checksum = data.pop("checksum", None)
    if checksum != _checksum(data):
        raise ShardctlError(f"{shown(path)} was edited or damaged. Write it again with `shardctl plan`.")
    return Plan(
        digest=data["digest"],
        algorithm=Algorithm(data["algorithm"]),
        cwd=data["cwd"],
        pytest=PlannedPytest(**data["pytest"]),
        files=data["files"],
        definition=data.get("definition", {}),
        scopes=data.get("scopes"),
        source=data.get("source", ""),
        has_imposed_order=data.get("has_imposed_order", False),
        shards=[PlannedShard(**shard) for shard in data["shards"]],
    )
