"""Proves that every test asked for passed, on one source and in each environment, or says what is amiss.

What is unknown is not green. `judge` goes through these steps, and any of them can make the verdict red:

1. Keep the sessions that were asked for, and set aside JUnit XML that proves nothing (`bystanders`).
2. Keep those of one source (`sources`).
3. Strike out the results that a waiver excused, if the checkout has lost that waiver.
4. For each environment by itself, work out what its shards had to run (`expected`), and hold its sessions
   against that (`environment_check`).
5. Look for what left no result at all: stages that were emitted or asked for, and records that were begun.
6. Add what is wrong in the bystanders.
"""

from collections.abc import Collection, Iterator
from pathlib import Path

from shardctl.checkout.source import Answer
from shardctl.config.shards import shard_name
from shardctl.errors import count, some
from shardctl.results.bystanders import bystanders_in, check_bystanders
from shardctl.results.criteria import CheckoutFacts, Criteria, Excuse, PlannedTests
from shardctl.results.environment_check import EnvironmentCheck
from shardctl.results.expected import Expected, ExpectedShard, by_digests, by_plan, without_unasked
from shardctl.results.ledger import Ledger, Posting, can_replace
from shardctl.results.order import Later
from shardctl.results.result import PASSES, Result
from shardctl.results.roster import count_unnamed, named_groups
from shardctl.results.session import Environment, Origin, shard_of_record
from shardctl.results.sources import of_one_source
from shardctl.results.verdict import ShardResults, Verdict
from shardctl.suite.ids import containers

_UNPROVEN = {
    Origin.FORMAT_1: "records of format 1 do not say which code or Python ran, or how pytest exited",
    Origin.PLAIN_JUNIT: "this JUnit XML does not say which code or Python ran, or how pytest exited",
}


def judge(ledger: Ledger, criteria: Criteria) -> Verdict:
    ledger = ledger.where(criteria.asks_for)
    bystanders = bystanders_in(ledger, criteria)
    chosen = of_one_source(ledger.where(lambda session: session not in bystanders), criteria.checkout)
    verdict = Verdict(problems=list(chosen.problems), notes=list(chosen.notes))
    _Judge(verdict, chosen.ledger, criteria).run()
    if chosen.is_stale:
        for shard in verdict.shards:
            shard.must_repeat = True
    check_bystanders(verdict, chosen.ledger, ledger.where(lambda session: session in bystanders), criteria)
    if not verdict.shards:
        verdict.problems.append("there are no results")
    return verdict


def describe(ledger: Ledger) -> Verdict:
    """JUnit XML without a plan, each session taken as a shard: enough for a report, and no proof."""
    verdict = Verdict(problems=ledger.unmatched())
    only_group = 1
    for session in ledger.sessions:
        tests = [result.id for result in session.results]
        expected = Expected(shards={only_group: ExpectedShard(tests)}, groups={session: only_group})
        EnvironmentCheck(
            verdict, Ledger([session]), expected, names={only_group: session.file}, stage=None
        ).run()
    return verdict


class _Judge:
    """Takes steps 3 to 5 for the sessions of one source, and adds what it finds to a verdict."""

    def __init__(self, verdict: Verdict, ledger: Ledger, criteria: Criteria) -> None:
        self._verdict = verdict
        self._criteria = criteria
        self._still_waived = _excused_results(ledger, criteria.checkout)
        self._ledger = ledger.without(self._still_waived[Answer.NO])
        self._environments = self._ledger.by_environment()

    def run(self) -> None:
        self._verdict.problems += self._ledger.unmatched()
        if self._criteria.plans:
            self._check_against_plans()
        else:
            self._check_against_digests()
        self._add_silent_stages()
        self._add_lost_records()
        self._explain_waivers()
        self._verdict.notes += dict.fromkeys(_limits_of_proof(self._ledger))

    def _check_against_plans(self) -> None:
        claimed = set()
        for plan in self._criteria.plans:
            asked = self._criteria.groups_of(plan.stage)
            for environment in self._environments_of(plan):
                claimed.add(environment)
                ledger = without_unasked(self._environments.get(environment, Ledger([])), plan, asked)
                self._check(environment, plan.stage, ledger, by_plan(ledger, plan, asked))
        for environment, ledger in self._environments.items():
            if environment not in claimed:
                files = some([session.file for session in ledger.sessions])
                self._verdict.problems.append(f"{files}: not from this plan's stage and platform")

    def _environments_of(self, plan: PlannedTests) -> list[Environment]:
        """Those that ran a plan. If none did, the one that should have, so that its shards are missed."""
        is_only_plan = len(self._criteria.plans) == 1
        ran = [one for one in self._environments if _ran_plan(one, plan, is_only_plan)]
        return ran or [Environment(plan.stage, tags=tuple(plan.platforms))]

    def _check_against_digests(self) -> None:
        for environment, ledger in self._environments.items():
            asked = self._criteria.groups_of(environment.stage)
            self._check(environment, environment.stage, ledger, by_digests(ledger, asked))

    def _check(self, environment: Environment, stage: str | None, ledger: Ledger, expected: Expected) -> None:
        label = _label(environment, self._environments)
        names = {group: shard_name(stage, group) + label for group in expected.shards}
        EnvironmentCheck(self._verdict, ledger, expected, names, stage).run()

    def _add_silent_stages(self) -> None:
        """Of those that were asked for, or else of those that the sessions' commands were emitted with."""
        due = self._criteria.groups
        if not due:
            rosters = [session.header.roster for session in self._ledger.sessions if session.header.roster]
            due = named_groups(rosters)
            for unnamed in count_unnamed(rosters):
                self._verdict.problems.append(f"{count(unnamed, 'more stage')} left no result")
        heard = {shard.stage for shard in self._verdict.shards}
        for stage, groups in due.items():
            if stage in heard:
                continue
            for group in sorted(groups):
                name = shard_name(stage, group)
                self._verdict.shards.append(ShardResults(name, stage, group))
                self._verdict.missing_shards.append(name)

    def _add_lost_records(self) -> None:
        by_name = self._verdict.by_shard()
        for record in self._ledger.lost_records():
            shards = by_name.get(shard_of_record(record), [])
            was_asked_for = self._criteria.groups is None or shards
            if not was_asked_for:
                continue
            self._verdict.problems.append(
                f"the record {record} is lost or cut off, so its results are unknown"
            )
            for shard in shards:
                shard.must_repeat = True

    def _explain_waivers(self) -> None:
        struck_out = {posting.result.id for posting in self._still_waived[Answer.NO]}
        unwaived = struck_out.intersection(self._verdict.missing)
        for ledger in self._environments.values():
            unwaived |= _unwaived_files(ledger, self._criteria.checkout)
        if unwaived:
            self._verdict.problems.append(f"no longer waived, and not run since: {some(sorted(unwaived))}")
        if unknown := self._still_waived[Answer.UNKNOWN]:
            self._verdict.notes.append(
                f"the waivers of {count(len(unknown), 'test')} cannot be looked up here"
            )


def _excused_results(ledger: Ledger, checkout: CheckoutFacts) -> dict[Answer, list[Posting]]:
    """The results that a waivers file excused, by whether it still does."""
    excused: dict[Answer, list[Posting]] = {answer: [] for answer in Answer}
    for session in ledger.sessions:
        for result in session.results:
            waiver = result.details.waiver
            if waiver and waiver.file and _leans_on_waiver(result):
                answer = checkout.is_waived(Excuse(session, result.id, waiver.file, waiver.inside))
                excused[answer].append(Posting(session, result))
    return excused


def _leans_on_waiver(result: Result) -> bool:
    waiver = result.details.waiver
    if waiver and waiver.inside:
        return result.outcome in PASSES
    return result.is_excused


def _unwaived_files(ledger: Ledger, checkout: CheckoutFacts) -> set[str]:
    """The files that a session skipped unread, under a waiver that is gone, and that have no result since."""
    files = set()
    for session in ledger.sessions:
        for name, waives_file in session.collected.waived_files.items():
            if checkout.is_waived(Excuse(session, name, waives_file)) is Answer.NO:
                files.add(name)
    if not files:
        return files
    for session in ledger.sessions:
        for result in session.results:
            if not result.is_excused:
                files.difference_update(containers(session.name_of(result.id, Path())))
    return files


def _ran_plan(environment: Environment, plan: PlannedTests, is_only_plan: bool) -> bool:
    """With only one plan, results that name no stage or platform can be for no other."""
    same_stage = environment.stage == plan.stage or (is_only_plan and environment.stage is None)
    if not environment.python:  # plain JUnit XML or format 1, which do not tell the command's tags either
        return same_stage
    same_tags = set(plan.platforms) <= set(environment.tags) or (is_only_plan and not environment.tags)
    return same_stage and same_tags


def _label(environment: Environment, environments: Collection[Environment]) -> str:
    """What follows a shard's name to tell its environment from the others of its stage: ` [py310]`."""
    shared = set(environment.facts())
    for other in environments:
        if other.stage == environment.stage:
            shared.intersection_update(other.facts())
    own = [fact for fact in environment.facts() if fact not in shared]
    if not own:
        return ""
    return f" [{', '.join(own)}]"


def _limits_of_proof(ledger: Ledger) -> Iterator[str]:
    """Notes on what the verdict has to take on trust."""
    origins = {session.origin for session in ledger.sessions}
    for origin, note in _UNPROVEN.items():
        if origin in origins:
            yield note
    if any(session.origin is Origin.RECORD and not session.header.source.id for session in ledger.sessions):
        yield "the shards could not tell which code they ran; SHARDCTL_SOURCE names it"
    yield from _ordered_by_clocks(ledger)


def _ordered_by_clocks(ledger: Ledger) -> Iterator[str]:
    for failure in ledger.failures:
        answer = ledger.answer_to(failure)
        if answer and can_replace(answer.session, failure.session) is Later.BY_CLOCKS:
            yield f"only clocks say that {answer.session.file} came after {failure.session.file}"
