"""Installs public suites into a folder with pip, and measures this checkout of shardctl on them.

Recordings, times and outcomes are saved as they come. A second call goes on from there, so it can finish
one that was interrupted, or add rounds. A change to shardctl's code starts all but the recording anew.
Calls for different suites may run side by side.
"""

import argparse
import shutil
import sys
from functools import partial
from pathlib import Path

from real.checks import compare_outcomes, kill_and_rerun
from real.predictions import compare_predictions
from real.project import Project
from real.recording import Recording
from real.suites import SUITES
from real.times import compare_times

MEASURES_HELP = """times (the default): setup_aware against plain pytest-split, with those runs' outcomes.
outcomes: shardctl's commands under each algorithm. predictions: their error. kill: a killed shard and its
rerun. With no name, only install."""


def parse_arguments():
    names = [suite.name for suite in SUITES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the suites and their results are kept")
    parser.add_argument("suites", nargs="+", choices=["all", *names], metavar="SUITE", help="%(choices)s")
    parser.add_argument(
        "--measure",
        nargs="*",
        choices=["times", "outcomes", "predictions", "kill"],
        default=["times"],
        help=MEASURES_HELP,
    )
    parser.add_argument("--rounds", type=int, default=3, help="for times, counting saved ones (default: 3)")
    parser.add_argument("--fresh", action="store_true", help="forget the recording and all saved results")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if "all" in arguments.suites:
        arguments.suites = names
    return arguments


def measure(project, arguments):
    project.install()
    if arguments.fresh:
        shutil.rmtree(project.measured, ignore_errors=True)
    if not arguments.measure:
        return
    recording = Recording(project)
    recording.make()
    print(f"{project.suite.name} {project.suite.version}: {recording.summary()}")
    measures = {
        "times": partial(compare_times, rounds=arguments.rounds),
        "outcomes": compare_outcomes,
        "predictions": compare_predictions,
        "kill": kill_and_rerun,
    }
    for name in arguments.measure:
        measures[name](project, recording)


def main():
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    suites = {suite.name: suite for suite in SUITES}
    status = 0
    for name in arguments.suites:
        try:
            measure(Project(suites[name], arguments.folder), arguments)
        except SystemExit as failed_command:  # the other suites can still be measured
            print(f"{name}: FAILED: {failed_command}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
