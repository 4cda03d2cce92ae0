"""The plugin's options: how they are declared, and their typed form."""

from argparse import ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from shardctl.digests import Expectation
from shardctl.text import comma_separated

#: Timers take no more.
_MAX_SECONDS = 1e8


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= _MAX_SECONDS:
            return float(text)
    raise ArgumentTypeError(f"expected a number of seconds above zero, and got {text!r}")


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("shardctl").addoption
    add(
        "--shardctl-test-list",
        metavar="FILE",
        help="run the tests of this list, in its order, with its markers",
    )
    add("--shardctl-plan", metavar="FILE", help="run this plan's shard --group, whatever the durations say")
    add(
        "--shardctl-expect",
        metavar="DIGEST",
        help="refuse to start unless the shard is the one that shardctl predicted",
    )
    add("--shardctl-only", metavar="FILE", help="of this shard, run only the ids in this JSON list")
    add(
        "--shardctl-timeout",
        metavar="SECONDS",
        type=_seconds,
        help="the limit for a test that has none of its own",
    )
    add("--shardctl-no-isolation", action="store_true", help="run ISOLATION tests in pytest's own process")
    add(
        "--shardctl-record",
        metavar="DIR",
        help="write each test's outcome and times into this folder as it finishes",
    )
    add("--shardctl-own-temp", action="store_true", help="give this recorded shard its own temporary folder")
    add(
        "--shardctl-own-files",
        action="store_true",
        help="keep this shard's JUnit XML and coverage data beside its record",
    )
    add(
        "--shardctl-combine",
        action="store_true",
        help="the same, and leave coverage's reports to `shardctl coverage` and its minimum to `verify`",
    )
    add("--shardctl-stage", metavar="NAME", help="the stage that recorded results belong to")
    add("--shardctl-roster", metavar="STAGES", help="the stages whose commands were emitted with this one")
    add(
        "--shardctl-source",
        metavar="SOURCE",
        help="the code that this command was made for, if this machine has no git",
    )
    add("--shardctl-waives-file", metavar="FILE", help="read waivers from this file")
    add(
        "--shardctl-unknown-file",
        metavar="NAME",
        action="append",
        default=[],
        help="a waived file that could not be imported where the command was made",
    )
    add("--shardctl-probe", metavar="FILE", help="how shardctl asks pytest what it collects")
    add("--shardctl-platform", metavar="TAGS", action="append", default=[], help="this run's platform tags")
    add("--shardctl-run-waived", action="store_true", help="run all waived tests")
    add("--shardctl-run-bug", metavar="BUG", action="append", default=[], help="run this bug's waived tests")


class PluginOptions(NamedTuple):
    """Each field is the option --shardctl-FIELD.

    A file that is given as text counts from the folder in which pytest started. Messages show it as given.
    """

    test_list: str | None
    plan: str | None
    expect: Expectation | None
    only: str | None
    timeout: float | None
    no_isolation: bool
    record: Path | None
    own_temp: bool
    own_files: bool
    combine: bool
    stage: str | None
    roster: str | None
    source: str | None
    waives_file: Path | None
    unknown_file: tuple[str, ...]
    probe: str | None
    platform: tuple[str, ...]
    run_waived: bool
    run_bug: tuple[str, ...]

    @classmethod
    def read(cls, config: pytest.Config, namespace: Namespace) -> "PluginOptions":
        def path(text: str | None) -> Path | None:
            if not text:
                return None
            return config.invocation_params.dir / text

        expect = None
        if namespace.shardctl_expect:
            expect = Expectation.parse(namespace.shardctl_expect)
        return cls(
            test_list=namespace.shardctl_test_list,
            plan=namespace.shardctl_plan,
            expect=expect,
            only=namespace.shardctl_only,
            timeout=namespace.shardctl_timeout,
            no_isolation=namespace.shardctl_no_isolation,
            record=path(namespace.shardctl_record),
            own_temp=namespace.shardctl_own_temp,
            own_files=namespace.shardctl_own_files or namespace.shardctl_combine,
            combine=namespace.shardctl_combine,
            stage=namespace.shardctl_stage,
            roster=namespace.shardctl_roster,
            source=namespace.shardctl_source,
            waives_file=path(namespace.shardctl_waives_file),
            unknown_file=tuple(namespace.shardctl_unknown_file),
            probe=namespace.shardctl_probe,
            platform=tuple(namespace.shardctl_platform),
            run_waived=namespace.shardctl_run_waived,
            run_bug=tuple(namespace.shardctl_run_bug),
        )

    @property
    def any_given(self) -> bool:
        return any(self)

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(comma_separated(*self.platform))

    @property
    def has_list_or_plan(self) -> bool:
        return bool(self.test_list or self.plan)

    @property
    def may_isolate(self) -> bool:
        return self.has_list_or_plan and not self.no_isolation
