"""Proves that every test asked for passed, on one source and in each environment, or says what is amiss."""

from collections.abc import Collection, Iterator

from shardctl.checkout.source import Answer
from shardctl.config.shards import shard_name
from shardctl.errors import count, some
from shardctl.results.bystanders import bystanders_in, hear
from shardctl.results.check import EnvironmentCheck
from shardctl.results.expected import Expected, by_digests, by_plan, within
from shardctl.results.findings import ShardResults, Verdict
from shardctl.results.ledger import Ledger, Posting, can_replace
from shardctl.results.order import Later
from shardctl.results.question import Planned, Question, of_one_source
from shardctl.results.session import Environment, Origin, shard_of_record

_UNPROVEN = {
    Origin.FORMAT_1: "records of format 1 do not say which code or Python ran, or how pytest exited",
    Origin.PLAIN_JUNIT: "this JUnit XML does not say which code or Python ran, or how pytest exited",
}


def _label(environment: Environment, others: Collection[Environment]) -> str:
    """What tells an environment from the others of its stage."""
    rivals = [other for other in others if other.stage == environment.stage and other != environment]
    own = [fact for fact in environment.facts() if not all(fact in rival.facts() for rival in rivals)]
    return f" [{', '.join(own)}]" if own else ""


def _ran_plan(environment: Environment, plan: Planned, is_only_plan: bool) -> bool:
    """With only one plan, results that name no stage or platform can be for no other."""
    same_stage = environment.stage == plan.stage or (is_only_plan and environment.stage is None)
    same_tags = set(plan.platforms) <= set(environment.tags) or (is_only_plan and not environment.tags)
    return same_stage and (same_tags or not environment.python)


class _Judge:
    def __init__(self, ledger: Ledger, question: Question) -> None:
        self._ledger, self._question = ledger, question
        self._environments = ledger.by_environment()
        self.verdict = Verdict()

    def _asked(self, stage: str | None) -> Collection[int] | None:
        return None if self._question.groups is None else self._question.groups.get(stage, ())

    def _check(self, ledger: Ledger, expected: Expected, stage: str | None, label: str) -> list[ShardResults]:
        shards = [
            ShardResults(shard_name(stage, group) + label, stage, group, tests or ())
            for group, tests in expected.tests.items()
        ]
        EnvironmentCheck(self.verdict, ledger, expected, shards).run()
        return shards

    def against_plans(self) -> None:
        plans, unclaimed = self._question.plans, dict(self._environments)
        for plan in plans:
            own = [one for one in self._environments if _ran_plan(one, plan, len(plans) == 1)]
            for environment in own or [Environment(plan.stage, tags=tuple(plan.platforms))]:
                unclaimed.pop(environment, None)
                ledger = self._environments.get(environment, Ledger([]))
                ledger = within(ledger, plan, self._asked(plan.stage))
                expected = by_plan(ledger, plan, self._asked(plan.stage))
                for shard in self._check(
                    ledger, expected, plan.stage, _label(environment, self._environments)
                ):
                    shard.estimate = plan.estimates[(shard.group or 1) - 1]
        for ledger in unclaimed.values():
            files = some([session.file for session in ledger.sessions])
            self.verdict.problems.append(f"{files}: not from this plan's stage and platform")

    def against_digests(self) -> None:
        for environment, ledger in self._environments.items():
            expected = by_digests(ledger, self._asked(environment.stage))
            self._check(ledger, expected, environment.stage, _label(environment, self._environments))

    def _emitted(self) -> dict[str | None, Collection[int]]:
        """The shards of all stages that the sessions' commands knew of."""
        stages: dict[str | None, Collection[int]] = {}
        rosters = [session.header.roster for session in self._ledger.sessions if session.header.roster]
        named: dict[tuple[str, int], set[str]] = {}
        for roster in rosters:
            named.setdefault((roster.digest, roster.total), set()).update(roster.stages)
            stages.update({stage: range(1, splits + 1) for stage, splits in roster.stages.items()})
        for (_, total), names in named.items():
            if len(names) < total:
                self.verdict.problems.append(f"{count(total - len(names), 'more stage')} left no result")
        return stages

    def report_silent_stages(self) -> None:
        heard = {shard.stage for shard in self.verdict.shards}
        for stage, groups in (self._question.groups or self._emitted()).items():
            if stage not in heard:
                silent = [ShardResults(shard_name(stage, group), stage, group) for group in sorted(groups)]
                self.verdict.shards += silent
                self.verdict.missing_shards += [shard.name for shard in silent]

    def report_lost_records(self) -> None:
        shards = self.verdict.by_shard()
        for record in self._ledger.lost_records():
            if self._question.groups is None or shard_of_record(record) in shards:
                problem = f"the record {record} is lost or cut off, so its results are unknown"
                self.verdict.problems.append(problem)
                for shard in shards.get(shard_of_record(record), ()):
                    shard.must_repeat = True


def _notes(ledger: Ledger) -> Iterator[str]:
    origins = {session.origin for session in ledger.sessions}
    yield from (note for origin, note in _UNPROVEN.items() if origin in origins)
    if any(session.origin is Origin.RECORD and not session.header.source.id for session in ledger.sessions):
        yield "the shards could not tell which code they ran; SHARDCTL_SOURCE names it"
    for failure in ledger.failures:
        answer = ledger.answer_to(failure)
        if answer and can_replace(answer.session, failure.session) is Later.BY_CLOCKS:
            yield f"only clocks say that {answer.session.file} came after {failure.session.file}"


def _excused(ledger: Ledger, question: Question) -> dict[Answer, list[Posting]]:
    """The results that a waivers file excused, by whether it still does."""
    excused: dict[Answer, list[Posting]] = {answer: [] for answer in Answer}
    for session in ledger.sessions:
        for result in session.results:
            if result.details.waiver and result.details.waiver.file and result.is_excused:
                posting = Posting(session, result)
                excused[question.is_waived(posting)].append(posting)
    return excused


def _judge_one_source(ledger: Ledger, question: Question) -> Verdict:
    excused = _excused(ledger, question)
    ledger = ledger.without(excused[Answer.NO])
    judging = _Judge(ledger, question)
    verdict = judging.verdict
    verdict.problems += ledger.unmatched()
    if question.plans:
        judging.against_plans()
    else:
        judging.against_digests()
    judging.report_silent_stages()
    judging.report_lost_records()
    if unwaived := verdict.missing.keys() & {posting.result.id for posting in excused[Answer.NO]}:
        verdict.problems.append(f"no longer waived, and not run since: {some(sorted(unwaived))}")
    if unknown := excused[Answer.UNKNOWN]:
        verdict.notes.append(f"the waivers of {count(len(unknown), 'test')} cannot be looked up here")
    verdict.notes += dict.fromkeys(_notes(ledger))
    return verdict


def judge(ledger: Ledger, question: Question) -> Verdict:
    ledger = ledger.where(question.asks_for)
    bystanders = bystanders_in(ledger, question)
    choice = of_one_source(ledger.where(lambda session: session not in bystanders), question)
    verdict = _judge_one_source(choice.ledger, question)
    verdict.problems = choice.problems + verdict.problems
    verdict.notes = choice.notes + verdict.notes
    if choice.is_stale:
        for shard in verdict.shards:
            shard.must_repeat = True
    hear(verdict, choice.ledger, ledger.where(bystanders.__contains__), question)
    if not verdict.shards:
        verdict.problems.append("there are no results")
    return verdict


def describe(ledger: Ledger) -> Verdict:
    """JUnit XML without a plan, each session taken as a shard: enough for a report, and no proof."""
    verdict = Verdict(problems=ledger.unmatched())
    for session in ledger.sessions:
        tests = [result.id for result in session.results]
        shard = ShardResults(session.file, group=1, expected=tests)
        EnvironmentCheck(verdict, Ledger([session]), Expected({1: tests}, {session: 1}, []), [shard]).run()
    return verdict
