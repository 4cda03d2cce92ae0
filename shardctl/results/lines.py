"""A verdict's findings, a line each. `verify` and the report's formats word and cut them alike."""

from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from shardctl.errors import count, some
from shardctl.results.causes import Cause
from shardctl.results.signature import gist
from shardctl.results.verdict import Failure, Verdict
from shardctl.text import clipped, printable

_Item = TypeVar("_Item")
_MAX_GIST = 200
#: A list of no more items is never cut.
_SHORT_LIST = 10


class Limits(NamedTuple):
    """How many items of each kind of list are shown. None shows all."""

    causes: int | None = None
    #: Of one cause, and of the tests that are missing, doubled or unplanned.
    tests: int | None = None
    problems: int | None = None
    message_lines: int | None = None


EVERYTHING = Limits()
BRIEF = Limits(causes=20, tests=3, problems=20, message_lines=10)


class Excerpt(Generic[_Item]):
    def __init__(self, shown: Sequence[_Item], rest: Sequence[_Item]) -> None:
        self.shown = shown
        self.rest = rest

    def more(self, what: str = "") -> list[str]:
        """The line that stands for the rest, if there is any."""
        if not self.rest:
            return []
        return [f"... and {len(self.rest):,} more {what}".rstrip()]


class Cutter:
    """Shortens the lists of one output, and remembers whether its reader has missed anything."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.has_cut = False

    def cut(self, items: Sequence[_Item], limit: int | None) -> Excerpt[_Item]:
        if limit is None or len(items) <= max(limit, _SHORT_LIST):
            return Excerpt(items, rest=[])
        self.has_cut = True
        return Excerpt(items[:limit], items[limit:])

    def causes(self, causes: Sequence[Cause]) -> Excerpt[Cause]:
        return self.cut(causes, self.limits.causes)

    def tests(self, tests: Sequence[_Item]) -> Excerpt[_Item]:
        return self.cut(tests, self.limits.tests)

    def in_one_line(self, tests: Sequence[str]) -> str:
        return some(tests, limit=len(self.tests(tests).shown))

    def message(self, failure: Failure) -> list[str]:
        """Its first lines and the marked ones: where pytest has no short message, the cause may come last."""
        lines = self.cut(printable(failure.message).splitlines(), self.limits.message_lines)
        if not lines.rest:
            return list(lines.shown)
        marked = [line for line in lines.rest if line.startswith("E   ")]
        return [*lines.shown, "...", *marked[: self.limits.message_lines]]


def failure_line(failure: Failure) -> str:
    return f"{failure.outcome}: {failure.test} ({failure.place})"


def flaky_line(failure: Failure) -> str:
    line = f"flaky: {failure.test} ({failure.place})"
    if cause := _gist_of(failure):
        line += f", which first failed with: {cause}"
    return line


def failure_lines(causes: Sequence[Cause], cutter: Cutter) -> list[str]:
    """Without their messages, but for that of a cause whose tests are too many to name."""
    excerpt = cutter.causes(causes)
    lines: list[str] = []
    for cause in excerpt.shown:
        failures = cutter.tests(cause.failures)
        lines += map(failure_line, failures.shown)
        lines += failures.more(f"like that: {_gist_of(cause.first)}")
    return lines + other_causes(excerpt, "failure")


def flaky_lines(causes: Sequence[Cause], cutter: Cutter) -> list[str]:
    excerpt = cutter.causes(causes)
    lines: list[str] = []
    for cause in excerpt.shown:
        failures = cutter.tests(cause.failures)
        lines += map(flaky_line, failures.shown)
        lines += failures.more("flaky like that")
    return lines + other_causes(excerpt, "flaky test")


def other_causes(causes: Excerpt[Cause], noun: str) -> list[str]:
    failures = sum(len(cause.failures) for cause in causes.rest)
    return causes.more(f"causes, of {count(failures, noun)}")


def problem_lines(verdict: Verdict, cutter: Cutter) -> list[str]:
    """All that is amiss besides failures."""
    problems = cutter.cut(verdict.problems, cutter.limits.problems)
    shards = cutter.cut(verdict.missing_shards, cutter.limits.problems)
    doubled = {test: ", ".join(names) for test, names in verdict.doubled.items()}
    return [
        *problems.shown,
        *problems.more("problems"),
        *(f"missing shard: {name}" for name in shards.shown),
        *shards.more("missing shards"),
        *_test_lines("missing", verdict.missing, cutter),
        *_test_lines("doubled", doubled, cutter),
        *_test_lines("unplanned", verdict.unplanned, cutter),
    ]


def _test_lines(kind: str, shards_by_test: Mapping[str, str], cutter: Cutter) -> list[str]:
    tests = cutter.tests(list(shards_by_test))
    return [*(f"{kind}: {test} ({shards_by_test[test]})" for test in tests.shown), *tests.more(kind)]


def _gist_of(failure: Failure) -> str:
    return clipped(gist(failure.message), _MAX_GIST)
