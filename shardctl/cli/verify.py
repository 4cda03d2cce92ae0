"""shardctl verify"""

import click

from shardctl.cli import options, output
from shardctl.errors import count
from shardctl.results.lines import failure_line, flaky_line, problem_lines
from shardctl.results.verdict import Verdict
from shardctl.tasks.verify import verify_results


@click.command()
@options.what_was_asked
@options.formats("text", "json")
def verify(results: tuple[str, ...], plans: tuple[str, ...], stage_list: str | None, style: str) -> None:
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
        output.print_lines(_as_lines(verdict))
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
        "problems": verdict.problems,
        "flaky": verdict.flaky,
        "notes": verdict.notes,
        "tests": verdict.tests,
    }


def _as_lines(verdict: Verdict) -> list[str]:
    lines = [flaky_line(failure) for failure in verdict.flaky]
    lines += problem_lines(verdict)
    lines += [failure_line(failure) for failure in verdict.failed]
    if verdict.ok:
        tests = count(verdict.tests, "test")
        lines.append(f"verified: {tests} ran exactly once in {count(len(verdict.shards), 'shard')}")
    else:
        lines.append("NOT verified")
    return lines
