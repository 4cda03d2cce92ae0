"""Proves that every test asked for passed, on one source and in each environment, or says what is amiss."""

from collections.abc import Collection, Iterator

from shardctl.errors import count, some
from shardctl.results.check import EnvironmentCheck
from shardctl.results.expected import Expected, by_digests, by_plan, within
from shardctl.results.findings import Failure, ShardResults, Verdict
from shardctl.results.ledger import Ledger, can_replace
from shardctl.results.model import Environment, Origin, Session, shard_name, shard_of_record
from shardctl.results.order import Later
from shardctl.results.question import Planned, Question, of_one_source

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

    def silent_stages(self) -> None:
        heard = {shard.stage for shard in self.verdict.shards}
        for stage, groups in (self._question.groups or self._emitted()).items():
            for group in sorted(groups) if stage not in heard else ():
                self.verdict.shards.append(ShardResults(shard_name(stage, group), stage, group))
                self.verdict.missing_shards.append(shard_name(stage, group))

    def lost_records(self) -> None:
        asked = self._question.groups
        names = {shard_name(stage, group) for stage, groups in (asked or {}).items() for group in groups}
        for record in self._ledger.lost_records():
            if asked is None or shard_of_record(record) in names:
                self.verdict.problems.append(
                    f"the record {record} is lost or cut off, so its results are unknown"
                )
                for shard in self.verdict.shards:
                    shard.must_repeat |= shard.name == shard_of_record(record)


def _notes(ledger: Ledger) -> Iterator[str]:
    origins = {session.origin for session in ledger.sessions}
    yield from (note for origin, note in _UNPROVEN.items() if origin in origins)
    if any(session.origin is Origin.RECORD and not session.header.source.id for session in ledger.sessions):
        yield "the shards could not tell which code they ran; SHARDCTL_SOURCE names it"
    for failure in ledger.failures:
        answer = ledger.answer_to(failure)
        if answer and can_replace(answer.session, failure.session) is Later.BY_CLOCKS:
            yield f"only clocks say that {answer.session.file} came after {failure.session.file}"


def _bystanders(ledger: Ledger, question: Question) -> set[Session]:
    """JUnit XML that cannot be placed among better results. It proves nothing, but its failures count."""
    junit = [session for session in ledger.sessions if session.is_junit]
    if not question.plans:
        return set(junit)
    plain = {session for session in junit if session.origin is Origin.PLAIN_JUNIT}
    beside = {session for session in junit if session.beside_records}
    return beside | (plain if len(plain) < len(ledger.sessions) else set())


def _compare_with_plans(verdict: Verdict, ledger: Ledger, bystanders: Ledger, question: Question) -> None:
    planned = {test for plan in question.plans for tests in plan.tests for test in tests}
    for test, postings in bystanders.history.items():
        files = [
            one.session.file for one in (*ledger.history.get(test, ()), *postings) if one.session.is_junit
        ]
        if planned and test not in planned:
            verdict.unplanned[test] = files[-1]
        elif len(files) > 1:
            verdict.doubled[test] = files


def _hear_bystanders(verdict: Verdict, ledger: Ledger, bystanders: Ledger, question: Question) -> None:
    for failure in bystanders.failures:
        is_other_code = question.is_source(failure.session.header.source) is False
        if failure.result.id in ledger.history and not is_other_code:
            verdict.failed.append(Failure.of(failure, failure.session.file))
    named = bystanders.where(lambda session: not session.beside_records)
    if files := [session.file for session in named.sessions]:
        verdict.problems += named.unmatched()
        _compare_with_plans(verdict, ledger, named, question)
        verdict.notes.append(f"beside better results, only failures count in {some(files)}")


def judge(ledger: Ledger, question: Question) -> Verdict:
    ledger = ledger.where(question.asks_for)
    bystanders = _bystanders(ledger, question)
    choice = of_one_source(ledger.where(lambda session: session not in bystanders), question)
    excused = {
        result: question.is_waived(session, result)
        for session in choice.ledger.sessions
        for result in session.results
        if result.details.waiver and result.details.waiver.file and result.is_excused
    }
    unwaived = [result for result, is_waived in excused.items() if is_waived is False]
    current = choice.ledger.without(unwaived)

    judging = _Judge(current, question)
    verdict = judging.verdict
    verdict.problems += [*choice.problems, *current.unmatched()]
    if question.plans:
        judging.against_plans()
    else:
        judging.against_digests()
    judging.silent_stages()
    judging.lost_records()
    _hear_bystanders(verdict, current, ledger.where(bystanders.__contains__), question)
    if not verdict.shards:
        verdict.problems.append("there are no results")
    for shard in verdict.shards:
        shard.must_repeat |= choice.is_stale
    if absent := sorted({result.id for result in unwaived if result.id in verdict.missing}):
        verdict.problems.append(f"no longer waived, and not run since: {some(absent)}")
    if unchecked := [result for result, is_waived in excused.items() if is_waived is None]:
        verdict.notes.append(f"the waivers of {count(len(unchecked), 'test')} cannot be looked up here")
    verdict.notes += dict.fromkeys([*choice.notes, *_notes(current)])
    return verdict


def describe(ledger: Ledger) -> Verdict:
    """JUnit XML without a plan, each session taken as a shard: enough for a report, and no proof."""
    verdict = Verdict(problems=ledger.unmatched())
    for session in ledger.sessions:
        tests = [result.id for result in session.results]
        shard = ShardResults(session.file, group=1, expected=tests)
        EnvironmentCheck(verdict, Ledger([session]), Expected({1: tests}, {session: 1}, []), [shard]).run()
    return verdict
