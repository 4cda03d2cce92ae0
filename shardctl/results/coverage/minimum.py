"""Holds the coverage of all shards together to the minimum that each of them left unchecked.

Each Python and system must reach it by itself, as it would without shards. Stages that measure the same
code under the same minimum count together.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from shardctl.errors import ShardctlError, some
from shardctl.results.coverage.gathering import Gathered, gather
from shardctl.results.coverage.session_data import CoverageSettings
from shardctl.results.result import FAILURES
from shardctl.results.session import THIS_PYTHON, Environment
from shardctl.results.verdict import ShardResults, Verdict


class _Goal(NamedTuple):
    """What the shards of one whole have in common."""

    environment: Environment
    #: None if none of them has left any data.
    settings: CoverageSettings | None
    minimum: float


def check_minimum(verdict: Verdict, root: Path) -> None:
    """Adds to the verdict a problem or a note for each whole. `root` is the project's root here."""
    wholes = _shards_by_goal(verdict.shards)
    was_green = verdict.ok
    for goal, shards in wholes.items():
        subject = "coverage"
        if len(wholes) > 1:
            subject += f" of {some([shard.name for shard in shards], limit=2)}"
        gathered = gather(shards)
        # The lines that only a failed try reached must not count, and its data holds other tests' too.
        with_failures = [shard for shard in shards if any(one.outcome in FAILURES for one in shard.results)]
        for shard in [*gathered.without_data, *with_failures]:
            shard.must_repeat = True
        if _has_all_shards(shards):
            _check_whole(verdict, subject, goal, gathered, root)
        elif was_green:
            verdict.notes.append(
                f"{subject} is not held to {goal.minimum:g}%: only some shards were asked for"
            )


def _shards_by_goal(shards: Sequence[ShardResults]) -> dict[_Goal, list[ShardResults]]:
    by_environment: dict[Environment, list[ShardResults]] = defaultdict(list)
    for shard in shards:
        if shard.sessions:
            by_environment[shard.sessions[0].header.environment].append(shard)

    by_goal: dict[_Goal, list[ShardResults]] = defaultdict(list)
    for environment, own in by_environment.items():
        minimum = max(session.header.minimum_coverage for shard in own for session in shard.sessions)
        if not minimum:
            continue
        settings = next((part.description.settings for part in gather(own).parts), None)
        if environment.stage:
            environment = replace(environment, stage=None, tags=(), rootdir="")
        by_goal[_Goal(environment, settings, minimum)] += own
    return by_goal


def _has_all_shards(shards: Sequence[ShardResults]) -> bool:
    """Whether every shard of these stages is among them, and has run all of its tests."""
    here = {(shard.stage, shard.group) for shard in shards}
    splits = {shard.stage: shard.sessions[0].header.splits for shard in shards}
    due = {(stage, group) for stage, count in splits.items() for group in range(1, count + 1)}
    return due <= here and not any(shard.missing for shard in shards)


def _check_whole(verdict: Verdict, subject: str, goal: _Goal, gathered: Gathered, root: Path) -> None:
    minimum = goal.minimum
    unknown = f"{subject} is unknown, and must be {minimum:g}%"
    if gathered.without_data or not gathered.parts:
        names = some([shard.name for shard in gathered.without_data]) or "the shards"
        verdict.problems.append(f"{unknown}: no data lies beside the records of {names}")
        return
    try:
        from shardctl.results.coverage.combined import combined, refuse_absent_files

        refuse_absent_files(gathered.parts, root)
        with combined(gathered.parts, root) as whole:
            if goal.environment.python != THIS_PYTHON:
                whole.refuse_unreadable_files()
            total, is_under = whole.total.text, whole.is_under(minimum)
    except ShardctlError as error:
        verdict.problems.append(f"{unknown}: {error}")
        return
    if not is_under:
        verdict.notes.append(f"{subject} is {total}, and {minimum:g}% is required")
        return
    verdict.problems.append(f"{subject} is {total}, under the {minimum:g}% that is required")
    for shard in gathered.gaps:
        verdict.problems.append(f"{shard.name}: one of its attempts left no coverage data")
        shard.must_repeat = True
