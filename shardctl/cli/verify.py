"""shardctl verify"""

import click

from shardctl.cli import options, output
from shardctl.errors import count
from shardctl.results.causes import causes_of
from shardctl.results.lines import (
    BRIEF,
    EVERYTHING,
    Cutter,
    Limits,
    failure_lines,
    flaky_lines,
    problem_lines,
)
from shardctl.results.verdict import Verdict
from shardctl.tasks.verify import verify_results


@click.command()
@options.what_was_asked
@click.option("--all", "show_all", is_flag=True, help="Cut no list.")
@options.formats("text", "json")
def verify(
    results: tuple[str, ...], plans: tuple[str, ...], stage_list: str | None, show_all: bool, style: str
) -> None:
    """Exit 0 only if every test passed, on this code and in each environment.

    RESULTS are folders of --shardctl-record, or JUnit XML files, which need --plan.

    \b
    Examples:
      shardctl verify results/
      shardctl verify results/ --stage-list "H100-PyTorch-2"
    """
    verdict = verify_results(results, plans, stage_list)
    output.note(*verdict.notes)
    if style == "json":
        output.print_json(_as_json(verdict))
    else:
        output.print_lines(_as_lines(verdict, EVERYTHING if show_all else BRIEF))
    output.finish(not verdict.ok)


def _as_json(verdict: Verdict) -> dict[str, object]:
    return {
        "ok": verdict.ok,
        "shards": len(verdict.shards),
        "missing_shards": verdict.missing_shards,
        "missing": verdict.missing,
        "doubled": verdict.doubled,
        "unplanned": verdict.unplanned,
        "failed": verdict.failed,
        "causes": [cause.as_json() for cause in causes_of(verdict.failed)],
        "problems": verdict.problems,
        "flaky": verdict.flaky,
        "notes": verdict.notes,
        "tests": verdict.tests,
        "repeated": verdict.repeated,
    }


def _as_lines(verdict: Verdict, limits: Limits) -> list[str]:
    cutter = Cutter(limits)
    lines = flaky_lines(causes_of(verdict.flaky), cutter)
    lines += problem_lines(verdict, cutter)
    lines += failure_lines(causes_of(verdict.failed), cutter)
    if cutter.has_cut:
        lines.append("Add --all to list everything.")
    return [*lines, _conclusion(verdict)]


def _conclusion(verdict: Verdict) -> str:
    if not verdict.ok:
        return "NOT verified"
    tests, shards = count(verdict.tests, "test"), count(len(verdict.shards), "shard")
    if verdict.repeated:
        return f"verified: {tests} ran in {shards}, {verdict.repeated:,} of them more than once"
    return f"verified: {tests} ran exactly once in {shards}"
