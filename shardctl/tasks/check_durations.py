"""Holds a durations file against the tests that a split would be made of."""

from pathlib import Path
from typing import NamedTuple

from shardctl.durations.health import Health, check_health
from shardctl.sharding.request import Request
from shardctl.sharding.splitter import Splitter
from shardctl.tasks.requests import inputs_of


class CheckedDurations(NamedTuple):
    file: Path
    health: Health


def check_durations(request: Request) -> CheckedDurations:
    splitter = Splitter(inputs_of(request), needs_splits=False)
    options, workload = splitter.options, splitter.workload
    tests = [test.id for test in workload.suite.tests]
    health = check_health(tests, workload.durations.seconds, options.project.is_mapped)
    return CheckedDurations(options.durations_file, health)
