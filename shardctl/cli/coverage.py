"""shardctl coverage"""

import click

from shardctl.cli import options, output
from shardctl.cli.coverage_output import print_coverage
from shardctl.errors import ShardctlError, some
from shardctl.files import shown
from shardctl.tasks.coverage import combine_coverage
from shardctl.tasks.verify import verify_results


@click.command()
@options.what_was_asked
@options.formats("text", "json")
def coverage(results: tuple[str, ...], plans: tuple[str, ...], stage_list: str | None, style: str) -> None:
    """Combine the shards' coverage, and write the reports that --cov-report asked for.

    It exits 0 whatever the total is; `verify` is the gate.

    \b
    Example:
      shardctl coverage results/
    """
    verdict = verify_results(results, plans, stage_list)
    combined = combine_coverage(verdict)
    if combined is None:
        raise ShardctlError(
            f"{some(results)} holds no coverage of this checkout. "
            "Shards keep it if their commands are made with --record, and pytest has --cov."
        )
    if style == "json":
        output.print_json(
            {
                "total": combined.total.percent,
                "written": [shown(path) for path in combined.written],
                "gaps": combined.gaps,
            }
        )
    else:
        print_coverage(combined)
