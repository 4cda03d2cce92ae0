"""A pytest plugin that writes down each test's outcome without shardctl, and at no cost while tests run."""

import json
from pathlib import Path

import pytest

OUTCOMES = ("passed", "failed", "error", "skipped", "xfailed", "xpassed")


def pytest_addoption(parser):
    parser.addoption("--outcome-log", type=Path, help="Write a JSON list of [id, outcome] here.")


def pytest_terminal_summary(terminalreporter, config):
    pairs = [
        (report.nodeid, outcome)
        for outcome in OUTCOMES
        for report in terminalreporter.stats.get(outcome, [])
        # A file that skips itself is reported by every shard that imports it, and is no test.
        if isinstance(report, pytest.TestReport)
    ]
    config.getoption("--outcome-log").write_text(json.dumps(pairs), encoding="utf-8")
