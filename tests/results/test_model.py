"""Generates pipelines, and holds `verify` against a naive statement of its promise.

The statement uses what really happened: the true order of attempts, and what each surviving file shows.
shardctl gets only the files.
"""

import re
from collections import Counter
from typing import NamedTuple

import pytest
from pipelines import Deed
from simulated_ci import NEW, Form, generate
from support import MODEL_CASES

from shardctl.checkout.source import Answer
from shardctl.config.project import Project
from shardctl.digests import split_digest
from shardctl.results import faults, judge, ledger, order
from shardctl.results.criteria import CheckoutFacts, Criteria, PlannedTests
from shardctl.results.load import ResultFiles, load
from shardctl.results.report import Report, as_junit
from shardctl.results.result import Outcome, Result
from shardctl.results.session import Environment, Machine, RecordState
from shardctl.results.sources import OneSource

# The promise.


def should_be_green(pipeline):
    if pipeline.form is Form.PLAIN_JUNIT:
        return each_test_ran_once_and_none_failed(pipeline)
    current = of_current_code(pipeline)
    if len({process.source for process in current}) != 1:
        return False
    if not is_complete(pipeline, current):
        return False
    if any(is_missed(pipeline, lost, current) for lost in pipeline.lost):
        return False
    reruns = current if pipeline.form is Form.RECORDS else []  # JUnit XML replaces nothing
    return all(is_made_good(process, reruns) for process in current)


def of_current_code(pipeline):
    """Without a checkout, any code may be the current one."""
    if not pipeline.has_checkout:
        return pipeline.processes
    return [process for process in pipeline.processes if process.source == NEW]


def runs_of_each_test(processes):
    return Counter(test for process in processes for test in process.did)


def each_test_ran_once_and_none_failed(pipeline):
    runs = runs_of_each_test(pipeline.processes)
    has_failure = any(process.tests_that(Deed.FAILED) for process in pipeline.processes)
    return not has_failure and runs == dict.fromkeys(pipeline.tests, 1)


def is_complete(pipeline, current):
    """The current code has results for each test, in each stage and in each environment of any code."""
    if {process.environment.stage for process in current} != set(pipeline.stages):
        return False
    for environment in {process.environment for process in pipeline.processes}:
        runs = runs_of_each_test(process for process in current if process.environment == environment)
        if runs.keys() != set(pipeline.tests):
            return False
        if pipeline.form is Form.STAMPED_JUNIT and max(runs.values()) > 1:
            return False
    return True


def is_missed(pipeline, lost, current):
    """A lost record matters if some trace of it is left, and nothing is known to have come after it."""
    shard, _, _ = lost.name.rpartition("-")
    own_shard = [other for other in current if other.name.startswith(shard)]
    seen_as = {other.found[lost.name] for other in own_shard if lost.name in other.found}
    left_a_trace = lost in pipeline.unreadable or RecordState.RUNNING in seen_as
    return left_a_trace and seen_as <= {RecordState.RUNNING}


def is_later(process, other):
    return (
        process.moment > other.moment
        and process.source == other.source
        and process.environment == other.environment
        and process.machine_tag == other.machine_tag
    )


def is_made_good(process, others):
    """All that went wrong in a process went well in a later one."""
    later = [other for other in others if is_later(other, process)]
    if process.selection is None:
        return any(other.group == process.group for other in later)
    for test in process.tests_that(Deed.FAILED, Deed.DIED):
        if not deeds_of(test, later) & {Deed.PASSED, Deed.RETRIED}:
            return False
    for test in to_repeat(process):
        deeds = deeds_of(test, later)
        if test in process.tests_that(Deed.PASSED, Deed.RETRIED, Deed.FAILED, Deed.DIED):
            deeds.discard(Deed.SKIPPED)  # it may have been the cause, so it must really run
        if not deeds:
            return False
    return True


def deeds_of(test, processes):
    return {process.did[test] for process in processes if test in process.did}


def to_repeat(process):
    """The tests that it never began, or all of them if it ended in a way that no test explains."""
    unfinished = [test for test in process.to_run if test not in process.did]
    if unfinished or process.has_died:
        return unfinished
    due_status = 1 if process.tests_that(Deed.FAILED) else 0
    if process.status != due_status:
        return process.to_run
    return []


# What shardctl says.


def is_new(source):
    if not source.id:
        return Answer.UNKNOWN
    return Answer.of(source == NEW)


def is_green(project, pipeline, folder):
    plans = []
    if pipeline.has_plan:
        shards = pipeline.shards
        for stage in pipeline.stages:
            plans.append(PlannedTests(split_digest(shards), stage, shards, estimates=[0] * len(shards)))
    checkout = CheckoutFacts()
    if pipeline.has_checkout:
        checkout = CheckoutFacts(source=NEW, is_source=is_new)
    results = load(project, ResultFiles([folder]), known={test: test for test in pipeline.tests})
    verdict = judge.judge(results, Criteria(plans, checkout=checkout))
    assert verdict.ok == (not re.search("<failure|<error", as_junit(Report(verdict))))
    return verdict.ok


class Case(NamedTuple):
    seed: int
    should_be_green: bool
    is_green: bool


def cases(tmp_path, number):
    project = Project(tmp_path)
    folder = tmp_path / "results"
    for seed in range(number):
        pipeline = generate(seed, folder)
        yield Case(seed, should_be_green(pipeline), is_green(project, pipeline, folder))


def test_no_false_green_and_no_false_red(tmp_path):
    judged = list(cases(tmp_path, MODEL_CASES))
    assert [case for case in judged if case.is_green != case.should_be_green] == []
    share_of_green = sum(case.is_green for case in judged) / len(judged)
    assert 0.2 < share_of_green < 0.8


# Ways to break the ledger, each of which the model must catch.


def any_machine_will_do(patch):
    patch.setattr(Machine, "is_like", lambda self, other: True)


def clocks_decide(patch):
    def follows(later, earlier):
        if later.header.started > earlier.ended:
            return order.Later.BY_CLOCKS
        return None

    patch.setattr(ledger, "follows", follows)


def ranks_are_attempts(patch):
    patch.setattr(order, "_are_ranks", lambda one, other: False)


def any_exit_will_do(patch):
    patch.setattr(faults, "_exit_is_explained", lambda session, status: True)


def environments_add_up(patch):
    def of_stage(everything, stage):
        return everything.where(lambda session: session.header.environment.stage == stage)

    def by_stage(everything):
        stages = {session.header.environment.stage for session in everything.sessions}
        return {Environment(stage): of_stage(everything, stage) for stage in stages}

    patch.setattr(ledger.Ledger, "by_environment", by_stage)


def sources_add_up(patch):
    patch.setattr(judge, "of_one_source", lambda everything, checkout: OneSource(everything))


def a_skip_replaces_a_failure(patch):
    patch.setattr(Result, "is_excused", property(lambda self: self.outcome is Outcome.SKIPPED))


@pytest.mark.parametrize(
    "break_it",
    [
        any_machine_will_do,
        clocks_decide,
        ranks_are_attempts,
        any_exit_will_do,
        environments_add_up,
        sources_add_up,
        a_skip_replaces_a_failure,
    ],
)
def test_a_broken_ledger_is_caught_with_a_false_green(tmp_path, monkeypatch, break_it):
    break_it(monkeypatch)
    assert any(case.is_green and not case.should_be_green for case in cases(tmp_path, 20_000))
