"""The report as one JUnit XML file, for a CI's test tab. It is red exactly when the verdict is.

Each environment is a suite, and not each shard: GitLab knows a test by its suite, class and name, so a test
that moved to another shard would count as a new one. Of two cases with one name it keeps only one, so each
test has one case. GitLab shows a failure's text and Jenkins its `message` too, so the text says everything.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from html import escape
from typing import NamedTuple

from shardctl import masking
from shardctl.results.junit_ids import classname_of, fit_for_xml, owner_and_name
from shardctl.results.lines import EVERYTHING, Cutter, problem_lines
from shardctl.results.report.summary import Report
from shardctl.results.result import Outcome, Result
from shardctl.results.verdict import Failure, ShardResults, Verdict
from shardctl.suite.grammar import WAIVED_REASON
from shardctl.suite.ids import path_of

#: The suite and the class of the case that stands for all that is amiss besides tests.
_OWN_SUITE = "shardctl"
_DEFAULT_SUITE = "pytest"
_FLAKY = "flakyFailure"
_SKIPS = {Outcome.SKIPPED: "pytest.skip", Outcome.XFAILED: "pytest.xfail"}
#: A parser would turn these into spaces.
_BLANKS_IN_ATTRIBUTES = str.maketrans({"\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


class _Finding(NamedTuple):
    """An element inside a case."""

    tag: str
    message: str
    text: str
    type: str

    def xml(self) -> str:
        opening = f'<{self.tag} type="{self.type}" message="{_attribute(self.message)}">'
        text = escape(fit_for_xml(self.text), quote=False)
        if self.tag == _FLAKY:  # as Maven Surefire writes it, and again for readers that do not know that
            return f"{opening}<stackTrace>{text}</stackTrace></{self.tag}><system-out>{text}</system-out>"
        return f"{opening}{text}</{self.tag}>"


class _Case(NamedTuple):
    test: str
    seconds: float = 0.0
    #: None for a plain pass.
    finding: _Finding | None = None

    def xml(self) -> str:
        owner, name = owner_and_name(self.test)
        start = f'<testcase {_owner_attributes(owner)} name="{_attribute(name)}" time="{self.seconds:.3f}"'
        if self.finding is None:
            return f"{start}/>"
        return f"{start}>{self.finding.xml()}</testcase>"


def as_junit(report: Report) -> str:
    suites = _suites(report.verdict)
    if problems := _problems(report.verdict):
        suites.setdefault(_OWN_SUITE, []).append(problems)
    everything = [case for cases in suites.values() for case in cases]
    lines = ['<?xml version="1.0" encoding="utf-8"?>', f"<testsuites {_totals(_OWN_SUITE, everything)}>"]
    for name, cases in suites.items():
        lines += [f"<testsuite {_totals(name, cases)}>", *(case.xml() for case in cases), "</testsuite>"]
    return "\n".join([*lines, "</testsuites>"])


def _suites(verdict: Verdict) -> dict[str, list[_Case]]:
    """Each step may overrule the one before. A failure that is of no shard goes by its file."""
    suite_of = {shard.name: _suite_name(shard) for shard in verdict.shards}
    cases: dict[str, dict[str, _Case]] = defaultdict(dict)

    def set_finding(shard: str, test: str, finding: _Finding) -> None:
        suite = cases[suite_of.get(shard, shard)]
        suite[test] = suite.get(test, _Case(test))._replace(finding=finding)

    for shard in verdict.shards:
        own = {result.id: _Case(result.id, result.seconds, _skip(result)) for result in shard.results}
        cases[suite_of[shard.name]].update(own)
    for failure in verdict.flaky:
        set_finding(failure.shard, failure.test, _flake(failure))
    for shard in verdict.shards:
        message = f"no result: {shard.name} did not run this test"
        for test in shard.missing:  # one that an interrupted rerun still owes may have an older result
            set_finding(shard.name, test, _Finding("error", message, message, "missing"))
    for failure in verdict.failed:
        set_finding(failure.shard, failure.test, _failure(failure))
    return {suite: list(own.values()) for suite, own in cases.items() if own}


def _suite_name(shard: ShardResults) -> str:
    if shard.label is None:
        return shard.name
    return (shard.stage or _DEFAULT_SUITE) + shard.label


def _failure(failure: Failure) -> _Finding:
    tag = "error" if failure.outcome is Outcome.DIED else "failure"
    return _Finding(tag, failure.message, _failure_text(failure), failure.outcome)


def _flake(failure: Failure) -> _Finding:
    text = f"flaky: it passed, but first failed with:\n{_failure_text(failure)}"
    return _Finding(_FLAKY, failure.message, text, failure.outcome)


def _failure_text(failure: Failure) -> str:
    place = f"{failure.outcome} in {failure.place}"
    if failure.where:
        place = f"{failure.where}: {place}"
    return f"{failure.message}\n\n{place}"


def _skip(result: Result) -> _Finding | None:
    if result.outcome not in _SKIPS:
        return None
    reason = masking.in_force.hide_in_output(result.details.message) or result.outcome
    if result.is_excused and result.details.waiver:
        reason = WAIVED_REASON + result.details.waiver.bug
    return _Finding("skipped", reason, reason, _SKIPS[result.outcome])


def _problems(verdict: Verdict) -> _Case | None:
    """One case under one name, so that a CI can follow it from one pipeline to the next."""
    lines = problem_lines(replace(verdict, missing={}), Cutter(EVERYTHING))  # those have their own cases
    if not lines:
        return None
    finding = _Finding("error", lines[0], "\n".join(lines), "problem")
    return _Case(f"{_OWN_SUITE}::verify", finding=finding)


def _totals(name: str, cases: Sequence[_Case]) -> str:
    tags = Counter(case.finding.tag for case in cases if case.finding)
    seconds = sum(case.seconds for case in cases)
    counts = f'failures="{tags["failure"]}" errors="{tags["error"]}" skipped="{tags["skipped"]}"'
    return f'name="{_attribute(name)}" tests="{len(cases)}" {counts} time="{seconds:.3f}"'


@cache
def _owner_attributes(owner: str) -> str:
    attributes = f'classname="{_attribute(classname_of(owner))}"'
    if owner == _OWN_SUITE:
        return attributes
    return f'{attributes} file="{_attribute(path_of(owner))}"'


def _attribute(text: str) -> str:
    if text.isprintable():  # as nearly all are, and the rest is slow
        return escape(text)
    return escape(fit_for_xml(text)).translate(_BLANKS_IN_ATTRIBUTES)
