"""Splits a suite as a whole, and may pin the result."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.files import write_atomic
from shardctl.sharding.overview import Overview, fewest_shards, overview
from shardctl.sharding.plan import dump_plan
from shardctl.sharding.request import Request
from shardctl.sharding.splitter import Splitter
from shardctl.tasks.requests import inputs_of


class Planning(NamedTuple):
    overview: Overview
    notes: Sequence[str]


def make_plan(request: Request, target_seconds: float | None, margin: float, file: Path | None) -> Planning:
    """With a target, it finds the number of shards. With a file, it pins the shards there."""
    splitter = Splitter(inputs_of(request), needs_splits=target_seconds is None)
    if target_seconds is None:
        split = splitter.split()
    else:
        split = fewest_shards(splitter, target_seconds)
    if file:
        write_atomic(file, dump_plan(split))
    return Planning(overview(splitter, split, margin), split.notes)
