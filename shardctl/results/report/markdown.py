"""The report as Markdown, for a job summary. GitHub takes 1 MiB for one, so long lists are cut."""

from collections.abc import Sequence

from shardctl.errors import some
from shardctl.results.lines import flaky_line
from shardctl.results.report.summary import COLUMNS, MAX_LISTED, Report, ShardRow
from shardctl.results.verdict import Failure
from shardctl.text import code


def as_markdown(report: Report) -> str:
    blocks = [f"## {report.headline}", _table(report.shards)]
    if report.failures:
        blocks += ["### Failures", *_failures(report.failures)]
    if report.problems:
        blocks += ["### Problems", _bullets([code(problem) for problem in report.problems])]
    if report.flaky:
        blocks += ["### Flaky", _bullets([code(flaky_line(one)) for one in report.flaky[:MAX_LISTED]])]
    if report.waived:
        blocks += ["### Waived", _bullets([_waived(bug, tests) for bug, tests in report.waived.items()])]
    return "\n\n".join(blocks)


def _table(shards: Sequence[ShardRow]) -> str:
    rows = [list(COLUMNS), ["---"] * len(COLUMNS)]
    for shard in shards:
        name, *figures = shard.cells()
        rows.append([code(name).replace("|", r"\|"), *figures])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _failures(failures: Sequence[Failure]) -> list[str]:
    blocks = []
    for failure in failures[:MAX_LISTED]:
        head = f"**{failure.outcome}** {code(failure.test)} in {code(failure.place)}"
        if failure.where:
            head += f" at {code(failure.where)}"
        blocks += [head, code(failure.message, block=True)]
    if len(failures) > MAX_LISTED:
        blocks.append(f"... and {len(failures) - MAX_LISTED:,} more.")
    return blocks


def _waived(bug: str, tests: Sequence[str]) -> str:
    return f"{code(bug)}: {some([code(test) for test in tests])}"


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
