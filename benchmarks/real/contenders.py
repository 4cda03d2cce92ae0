"""The ways to run a suite, each as a command for every shard."""

from typing import NamedTuple

from real.recording import COLLECT_ONLY

SHARDS = 4
PYTEST_SPLITS_ALGORITHMS = ("duration_based_chunks", "least_duration")
SETUP_AWARE = "setup_aware"


class Contender(NamedTuple):
    name: str
    commands: list[list[str]]


def _plain_pytest(project):
    return ["pytest", "-p", "no:shardctl", *project.suite.pytest_args]


def unsharded(project):
    return Contender("unsharded", [_plain_pytest(project)])


def start_up(project):
    return Contender("start-up", [[*_plain_pytest(project), *COLLECT_ONLY]])


def split_options(algorithm, durations, splits=SHARDS):
    return [f"--splits={splits}", f"--splitting-algorithm={algorithm}", f"--durations-path={durations}"]


def plain_pytest_split(project, algorithm, durations, name):
    command = [*_plain_pytest(project), *split_options(algorithm, durations)]
    return Contender(name, [[*command, f"--group={group}"] for group in range(1, SHARDS + 1)])


def command_of(shard):
    """For one shard of `shardctl command --format json`."""
    return ["env", *(f"{name}={value}" for name, value in shard["env"].items()), *shard["argv"]]


def made_by_shardctl(project, algorithm, durations, *options):
    split = split_options(algorithm, durations)
    shards = project.ask("command", *split, *options, "--", *project.suite.pytest_args)
    return Contender(algorithm, [command_of(shard) for shard in shards])
