"""Turns a `/bot` comment into shards, a CI matrix or a reply."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from shardctl.commands.build import CommandBuilder
from shardctl.config.settings import Stage
from shardctl.errors import ShardctlError, count, nearest
from shardctl.stages.comment import COMMANDS, Comment
from shardctl.stages.locate import Locator
from shardctl.stages.table import StageTable
from shardctl.suite.grammar import Marker
from shardctl.text import code

MAX_MATRIX_JOBS = 256  # GitHub's own limit
_NARROWING = ("gpu_type", "test_backend", "only_multi_gpu_test", "disable_multi_gpu_test", "skip_test")
_REPLACING = ("stage_list", "test", "bug")


class Answer(NamedTuple):
    command: str
    stages: list[str]
    options: dict[str, Any]
    #: It must not count as the pull request's passing check.
    partial: bool
    notes: list[str]


def _matches(pattern: str, name: str) -> bool:
    """`*` is the only wildcard. Taking each piece at its first place needs no backtracking."""
    first, *pieces = pattern.split("*")
    if not pieces or not name.startswith(first):
        return name == pattern
    at, last = len(first), pieces.pop()
    for piece in pieces:
        at = name.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return name.endswith(last) and len(name) - len(last) >= at


def named_shards(table: StageTable, patterns: Iterable[str]) -> list[str]:
    """The shards that names and patterns stand for, in the table's order."""
    chosen: set[str] = set()
    for pattern in dict.fromkeys(patterns):
        names = [name for name in table.names if _matches(pattern, name)] if "*" in pattern else [pattern]
        if not names:
            raise ShardctlError(f"no stage matches '{pattern}'.{nearest(pattern, table.names)}")
        for stage, group in map(table.find, names):
            chosen.update(stage.shards[group - 1 : group] if group else stage.shards)
    return [name for name in table.shards if name in chosen]


def _known(values: list[str], choices: set[str], what: str) -> set[str]:
    for value in values:
        if value not in choices:
            hint = nearest(value, choices) or f" Known: {', '.join(sorted(choices))}"
            raise ShardctlError(f"no stage has the {what} '{value}'.{hint}")
    return set(values)


def _filtered(table: StageTable, options: dict[str, Any]) -> list[Stage]:
    only_multi, no_multi = options.get("only_multi_gpu_test"), options.get("disable_multi_gpu_test")
    if no_multi and (only_multi or options.get("add_multi_gpu_test")):
        raise ShardctlError("--disable-multi-gpu-test contradicts the other multi-GPU option.")
    triggers = ("pre-merge", "post-merge") if options.get("post_merge") else ("pre-merge",)
    multi = not no_multi and (only_multi or options.get("post_merge") or options.get("add_multi_gpu_test"))
    stages = [s for s in table.stages if s.when in triggers and (multi if s.multi_gpu else not only_multi)]
    if "gpu_type" in options:
        platforms = _known(
            options["gpu_type"], {tag for s in table.stages for tag in s.platforms}, "platform"
        )
        stages = [stage for stage in stages if platforms.intersection(stage.platforms)]
    if "test_backend" in options:
        backends = _known(options["test_backend"], {s.backend for s in table.stages if s.backend}, "backend")
        stages = [stage for stage in stages if stage.backend is None or stage.backend in backends]
    return [] if options.get("skip_test") else stages


def _holding(table: StageTable, options: dict[str, Any], notes: list[str]) -> list[str]:

    locator = Locator(table)
    of_tests = [place for test in options.get("test", ()) for place in locator.of_test(test)]
    of_bugs = [place for bug in options.get("bug", ()) for place in locator.of_bug(bug)]
    skipped = [p for p in of_tests if p.waiver and p.waiver.marker is Marker.SKIP and p not in of_bugs]
    notes += [*locator.notes, *(f"{p.test} is waived, so {p.shard} will skip it." for p in skipped[:10])]
    return [place.shard for place in (*of_tests, *of_bugs)]


def answer(table: StageTable, comment: Comment) -> Answer:
    options, notes = comment.options, list(comment.notes)
    if comment.command != "run":
        return Answer(comment.command, [], options, True, notes)
    table.require_stages()
    replaced = any(key in options for key in _REPLACING)
    names = [*options.get("stage_list", ()), *options.get("extra_stage", ())]
    if not replaced:
        names += [stage.name for stage in _filtered(table, options)]
    elif "test" in options or "bug" in options:
        names += _holding(table, options, notes)
    shards = named_shards(table, names)
    if not shards and not options.get("skip_test"):
        raise ShardctlError("these options leave no stage to run. Add --post-merge, or use --stage-list.")
    if options.get("debug") and len(shards) != 1:
        raise ShardctlError(
            f"--debug needs exactly one stage, but this runs {len(shards)}. Name it with --stage-list."
        )
    return Answer("run", shards, options, replaced or any(key in options for key in _NARROWING), notes)


def matrix(table: StageTable, result: Answer, record: str | None) -> dict[str, Any]:
    """For `strategy.matrix` in GitHub Actions. A stage's commands all come from one split."""

    if len(result.stages) > MAX_MATRIX_JOBS:
        raise ShardctlError(
            f"a matrix holds at most {MAX_MATRIX_JOBS} jobs, and this run has {len(result.stages)}."
        )
    lift = [f"--shardctl-run-bug={bug}" for bug in result.options.get("bug", ())]
    emitted = {table.shards[shard].name: table.shards[shard].splits for shard in result.stages}
    builders: dict[str, CommandBuilder] = {}
    jobs = []
    for shard in result.stages:
        stage, group = table.find(shard)
        if stage.name not in builders:
            builders[stage.name] = CommandBuilder(table.split(stage), record=record, stages=emitted)
        command = builders[stage.name].build(group or 1, more=lift)
        result.notes.extend(f"{stage.name}: {note}" for note in command.notes)
        minutes = math.ceil(stage.timeout / 60) if stage.timeout else 360  # GitHub's own default
        facts = {
            "platform": stage.platforms[0],
            "gpus": stage.gpus or 0,
            "nodes": stage.nodes,
            "timeout": minutes,
        }
        jobs.append({"stage": shard, "command": command.shell, "tests": command.tests, **facts})
    return {"include": jobs}


def reply(result: Answer) -> str:

    if result.command == "help":
        lines = [
            "| comment | effect |",
            "|---|---|",
            "| `/bot run` | run the pre-merge stages with at most one GPU |",
        ]
        for command, options in COMMANDS.items():
            lines += [
                f"| `/bot {command} {f'{name} {value}'.strip()}` | {text} |"
                for name, (value, text) in options.items()
            ]
        return "\n".join([*lines, "| `/bot kill`, `/bot reuse-pipeline` | passed on to the pipeline |"])
    if result.command != "run":
        reason = f": {code(result.options['comment'])}" if "comment" in result.options else "."
        return f"Received `/bot {result.command}`{reason}"
    lines = [f"**{'Partial' if result.partial else 'Full'} run** of {count(len(result.stages), 'stage')}."]
    if result.partial:
        lines[0] += " It does not count as this pull request's passing check."
    for block in (
        [f"- {code(name)}" for name in result.stages],
        [f"> {code(note)}" for note in result.notes],
    ):
        lines += ["", *block] if block else []
    return "\n".join(lines)
