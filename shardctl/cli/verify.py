"""shardctl verify"""

import click

from shardctl.cli import options, output
from shardctl.errors import count
from shardctl.results import report as reports
from shardctl.tasks.verify import verdict_on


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
    verdict = verdict_on(results, plans, stage_list)
    shards, tests = len(verdict.shards), sum(len(shard.results) for shard in verdict.shards)
    output.note(*verdict.notes)
    if style == "json":
        output.print_json({"ok": verdict.ok, **vars(verdict), "shards": shards, "tests": tests})
    else:
        lines = [*map(reports.flaky_line, verdict.flaky), *reports.problems_of(verdict)]
        lines += [f"{failure.outcome}: {failure.test} ({failure.place})" for failure in verdict.failed]
        proof = f"verified: {count(tests, 'test')} ran exactly once in {count(shards, 'shard')}"
        output.print_lines([*lines, proof if verdict.ok else "NOT verified"])
    output.finish(not verdict.ok)
