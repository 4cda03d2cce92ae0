"""A verdict's findings, a line each. `verify` and the report's formats word them alike."""

from collections.abc import Mapping
from itertools import islice

from shardctl.results.verdict import Failure, Verdict
from shardctl.text import printable


def failure_line(failure: Failure) -> str:
    return f"{failure.outcome}: {failure.test} ({failure.place})"


def flaky_line(failure: Failure) -> str:
    line = f"flaky: {failure.test} ({failure.place})"
    cause, _, _ = printable(failure.message).partition("\n")
    if cause:
        line += f", which first failed with: {cause}"
    return line


def problem_lines(verdict: Verdict, limit: int | None = None) -> list[str]:
    """All that is amiss besides failures. At most `limit` tests of each kind are named."""
    doubled = {test: ", ".join(shards) for test, shards in verdict.doubled.items()}
    return [
        *verdict.problems,
        *(f"missing shard: {name}" for name in verdict.missing_shards),
        *_test_lines("missing", verdict.missing, limit),
        *_test_lines("doubled", doubled, limit),
        *_test_lines("unplanned", verdict.unplanned, limit),
    ]


def _test_lines(kind: str, shards_by_test: Mapping[str, str], limit: int | None) -> list[str]:
    lines = [f"{kind}: {test} ({shards})" for test, shards in islice(shards_by_test.items(), limit)]
    if len(lines) < len(shards_by_test):
        lines.append(f"... and {len(shards_by_test) - len(lines):,} more {kind}")
    return lines
