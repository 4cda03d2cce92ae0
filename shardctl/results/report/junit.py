"""The report as one JUnit XML file, for a CI's test tab. It is red exactly when the verdict is.

Each environment is a suite, and not each shard: GitLab knows a test by its suite, class and name, so a test
that moved to another shard would count as a new one. Of two cases with one name it keeps only one, so each
test has one case. GitLab shows a failure's text and Jenkins its `message` too, so the text says everything.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import NamedTuple

from shardctl import masking
from shardctl.results.junit_ids import CaseName, fit_for_xml
from shardctl.results.lines import EVERYTHING, Cutter, problem_lines
from shardctl.results.report.summary import Report
from shardctl.results.result import FAILURES, Outcome, Result
from shardctl.results.verdict import Failure, ShardResults, Verdict
from shardctl.suite.grammar import WAIVED_REASON
from shardctl.suite.ids import path_of

#: The suite and the class of the case that stands for all that is amiss besides tests.
_OWN_SUITE = "shardctl"
_DEFAULT_SUITE = "pytest"
#: A parser would turn these into spaces.
_BLANKS_IN_ATTRIBUTES = str.maketrans({"\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


class _Finding(NamedTuple):
    """An element inside a case."""

    tag: str
    message: str
    text: str
    type: str

    def xml(self) -> str:
        text = _text(self.text)
        if self.tag == "flakyFailure":  # as Maven Surefire writes it
            text = f"<stackTrace>{text}</stackTrace>"
        attributes = f'type="{self.type}" message="{_attribute(self.message)}"'
        return f"<{self.tag} {attributes}>{text}</{self.tag}>"


class _Case(NamedTuple):
    name: CaseName
    file: str
    seconds: float = 0.0
    #: None for a plain pass.
    finding: _Finding | None = None

    def xml(self) -> str:
        start = f'<testcase classname="{_attribute(self.name.classname)}" name="{_attribute(self.name.name)}"'
        if self.file:
            start += f' file="{_attribute(self.file)}"'
        start += f' time="{self.seconds:.3f}"'
        if self.finding is None:
            return f"{start}/>"
        inside = self.finding.xml()
        if self.finding.tag == "flakyFailure":  # for the readers that do not know that element
            inside += f"<system-out>{_text(self.finding.text)}</system-out>"
        return f"{start}>{inside}</testcase>"


def as_junit(report: Report) -> str:
    suites = _suites(report.verdict)
    if problems := _problems(report.verdict):
        suites[_OWN_SUITE].append(problems)
    everything = [case for cases in suites.values() for case in cases]
    lines = ['<?xml version="1.0" encoding="utf-8"?>', f"<testsuites {_totals(_OWN_SUITE, everything)}>"]
    for name, cases in suites.items():
        lines += [f"<testsuite {_totals(name, cases)}>", *(case.xml() for case in cases), "</testsuite>"]
    return "\n".join([*lines, "</testsuites>"])


def _suites(verdict: Verdict) -> dict[str, list[_Case]]:
    suite_of = {shard.name: _suite_name(shard) for shard in verdict.shards}
    failures: dict[str, dict[str, Failure]] = defaultdict(dict)
    for failure in verdict.flaky + verdict.failed:
        failures[suite_of.get(failure.shard, failure.shard)][failure.test] = failure
    cases: dict[str, dict[str, _Case]] = defaultdict(dict)
    for shard in verdict.shards:
        suite = suite_of[shard.name]
        for result in shard.results:
            finding = _finding(result, shard, failures[suite].get(result.id))
            cases[suite][result.id] = _case(result.id, result.seconds, finding)
    for shard in verdict.shards:
        _add_missing(cases[suite_of[shard.name]], shard)
    return defaultdict(list, {suite: list(own.values()) for suite, own in cases.items() if own})


def _suite_name(shard: ShardResults) -> str:
    if shard.label is None:
        return shard.name
    return (shard.stage or _DEFAULT_SUITE) + shard.label


def _case(test: str, seconds: float, finding: _Finding | None) -> _Case:
    return _Case(CaseName.of(test), path_of(test), seconds, finding)


def _finding(result: Result, shard: ShardResults, failure: Failure | None) -> _Finding | None:
    """`failure` is the one that stands or, after a pass, the one that makes the test flaky."""
    if result.outcome in FAILURES:
        failure = failure or Failure(result.id, shard.name, result.outcome, "", result.details.message)
        tag = "error" if result.outcome is Outcome.DIED else "failure"
        return _Finding(tag, failure.message, "\n".join(_story(failure)), failure.outcome)
    if result.outcome in (Outcome.SKIPPED, Outcome.XFAILED):
        return _skip(result)
    if failure:
        text = "\n".join(["flaky: it passed, but first failed with:", *_story(failure)])
        return _Finding("flakyFailure", failure.message, text, failure.outcome)
    return None


def _story(failure: Failure) -> Iterator[str]:
    yield failure.message
    yield ""
    if failure.where:
        yield f"{failure.where}: {failure.outcome} in {failure.place}"
    else:
        yield f"{failure.outcome} in {failure.place}"


def _skip(result: Result) -> _Finding:
    reason = masking.in_force.hide_in_output(result.details.message) or result.outcome
    if result.is_excused and result.details.waiver:
        reason = WAIVED_REASON + result.details.waiver.bug
    kind = "pytest.xfail" if result.outcome is Outcome.XFAILED else "pytest.skip"
    return _Finding("skipped", reason, reason, kind)


def _add_missing(cases: dict[str, _Case], shard: ShardResults) -> None:
    """A test that an interrupted rerun still owes may have an older result. Only a failure of it is kept."""
    message = f"no result: {shard.name} did not run this test"
    for test in shard.missing:
        older = cases[test].finding if test in cases else None
        if older is None or older.tag not in ("failure", "error"):
            cases[test] = _case(test, 0.0, _Finding("error", message, message, "missing"))


def _problems(verdict: Verdict) -> _Case | None:
    """One case under one name, so that a CI can follow it from one pipeline to the next."""
    lines = problem_lines(replace(verdict, missing={}), Cutter(EVERYTHING))  # those have their own cases
    if not lines:
        return None
    finding = _Finding("error", lines[0], "\n".join(lines), "problem")
    return _Case(CaseName(_OWN_SUITE, "verify"), file="", finding=finding)


def _totals(name: str, cases: Sequence[_Case]) -> str:
    tags = Counter(case.finding.tag for case in cases if case.finding)
    seconds = sum(case.seconds for case in cases)
    counts = f'failures="{tags["failure"]}" errors="{tags["error"]}" skipped="{tags["skipped"]}"'
    return f'name="{_attribute(name)}" tests="{len(cases)}" {counts} time="{seconds:.3f}"'


def _text(text: str) -> str:
    return escape(fit_for_xml(text), quote=False)


def _attribute(text: str) -> str:
    if text.isprintable():  # as nearly all are, and the rest is slow
        return escape(text)
    return escape(fit_for_xml(text)).translate(_BLANKS_IN_ATTRIBUTES)
