"""Chooses the shards that a `/bot` comment asks for.

`/bot run` starts from the usual stages: the pre-merge ones with at most one GPU. Some options widen or narrow
those. --stage-list, --test and --bug replace them. --extra-stage adds to the result in either case.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from shardctl.config.settings import Stage, Trigger
from shardctl.errors import ShardctlError, nearest
from shardctl.stages.bot_options import BotCommand, BotOptions
from shardctl.stages.comment import Comment
from shardctl.stages.locate import Locator, Place, Whereabouts
from shardctl.stages.table import StageTable

_MAX_SKIPPED_SHOWN = 10


class Decision(NamedTuple):
    """What the pipeline is to do about a comment."""

    comment: Comment
    shards: list[str]
    #: It must not count as the pull request's passing check.
    partial: bool
    notes: list[str]


def decide(table: StageTable, comment: Comment) -> Decision:
    options, notes = comment.options, list(comment.notes)
    if comment.command is not BotCommand.RUN:
        return Decision(comment, shards=[], partial=True, notes=notes)

    table.names.require_stages()
    _refuse_unknown_filters(table, options)
    names = [*options.stage_list, *options.extra_stage]
    if options.replace_stages:
        located = _locate_tests_and_bugs(table, options)
        names += located.shards
        notes += located.notes
    else:
        names += [stage.name for stage in _usual_stages(table, options)]
    shards = [shard for own in table.names.matching(names) for shard in own.names]
    _check_shard_count(len(shards), options)
    partial = options.replace_stages or options.narrow_stages
    return Decision(comment, shards, partial, notes)


def _check_shard_count(shards: int, options: BotOptions) -> None:
    if not shards and not options.skip_test:
        raise ShardctlError("these options leave no stage to run. Add --post-merge, or use --stage-list.")
    if options.debug and shards != 1:
        raise ShardctlError(
            f"--debug needs exactly one stage, but this runs {shards}. Name it with --stage-list."
        )


def _locate_tests_and_bugs(table: StageTable, options: BotOptions) -> Whereabouts:
    locator = Locator(table)
    places: list[Place] = []
    for test in options.test:
        places += locator.of_test(test)
    for bug in options.bug:
        places += locator.of_bug(bug)

    skipped = [place for place in dict.fromkeys(places) if _stays_skipped(table, place, options.bug)]
    notes = list(locator.notes)
    for place in skipped[:_MAX_SKIPPED_SHOWN]:
        notes.append(f"{place.inner or place.test} is waived, so {place.shard} will skip it.")
    return Whereabouts(places, notes)


def _stays_skipped(table: StageTable, place: Place, lifted_bugs: Sequence[str]) -> bool:
    """--bug lifts its own waivers, but another bug's may be the one that wins for a test."""
    if place.waiver is None or not place.skipped:
        return False
    bugs = table.waivers.bugs
    return not any(bugs.parse(text).same(bugs.of(place.waiver)) for text in lifted_bugs)


def _usual_stages(table: StageTable, options: BotOptions) -> list[Stage]:
    """The usual stages, as the options widen and narrow them."""
    if options.disable_multi_gpu_test and (options.only_multi_gpu_test or options.add_multi_gpu_test):
        raise ShardctlError("--disable-multi-gpu-test contradicts the other multi-GPU option.")
    if options.skip_test:
        return []
    return [stage for stage in table.stages if _passes_filters(stage, options)]


def _refuse_unknown_filters(table: StageTable, options: BotOptions) -> None:
    platforms = {tag for stage in table.stages for tag in stage.platforms}
    _refuse_unknown("platform", options.gpu_type, platforms)
    backends = {stage.backend for stage in table.stages if stage.backend}
    _refuse_unknown("backend", options.test_backend, backends)


def _refuse_unknown(what: str, values: Sequence[str], known: Collection[str]) -> None:
    for value in values:
        if value not in known:
            hint = nearest(value, known) or f" Known: {', '.join(sorted(known))}"
            raise ShardctlError(f"no stage has the {what} '{value}'.{hint}")


def _passes_filters(stage: Stage, options: BotOptions) -> bool:
    if options.gpu_type and set(stage.platforms).isdisjoint(options.gpu_type):
        return False
    if options.test_backend and stage.backend is not None and stage.backend not in options.test_backend:
        return False
    return _trigger_fits(stage, options) and _gpu_count_fits(stage, options)


def _trigger_fits(stage: Stage, options: BotOptions) -> bool:
    if stage.when is Trigger.POST_MERGE:
        return options.post_merge
    return stage.when is Trigger.PRE_MERGE


def _gpu_count_fits(stage: Stage, options: BotOptions) -> bool:
    if not stage.multi_gpu:
        return not options.only_multi_gpu_test
    if options.disable_multi_gpu_test:
        return False
    return options.only_multi_gpu_test or options.add_multi_gpu_test or options.post_merge
