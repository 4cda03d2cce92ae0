"""stages, which and bot."""

from typing import TYPE_CHECKING

import click

from shardctl.cli import common
from shardctl.errors import ShardctlError
from shardctl.files import read_text
from shardctl.project import Project
from shardctl.stages.table import StageTable
from shardctl.timespans import show_span

if TYPE_CHECKING:
    from shardctl.stages.locate import Locator, Place

table_inputs = common.stacked(common.assume_functions, common.waives_file)


def _table(assume_functions: bool, waives_file: str | None) -> StageTable:
    return StageTable(Project(waives_file=waives_file), assume_functions)


def _show(locator: "Locator", places: "list[Place]", style: str, bug: str | None = None) -> None:
    from shardctl.stages.locate import bot_line
    from shardctl.waivers.matching import Waivers

    waivers, line = Waivers.of(locator.table.project), bot_line(places)
    common.note(*dict.fromkeys(locator.notes))
    if style == "json":
        found = [
            place._asdict() | {"waiver": place.waiver and waivers.describe(place.waiver)} for place in places
        ]
        common.print_json(
            {"tests": found, "stages": list(dict.fromkeys(p.shard for p in places)), "bot": line}
        )
    elif line:
        rows = [
            [
                shard,
                "-" if seconds is None else show_span(seconds),
                test,
                f"{w.marker} ({waivers.bugs.label(w)})" if w else "",
            ]
            for test, _, shard, seconds, w in places
        ]
        if bug and any(place.waiver and place.waiver.marker == "SKIP" for place in places):
            common.note(
                f"the stages skip these tests until they are unwaived; `/bot run --bug {bug}` runs them now."
            )
        common.print_table(["stage", "duration", "test", "waiver"], rows)
        common.print_lines(["", line])


@click.group()
def stages() -> None:
    """List and check the stages of shardctl.yaml.

    \b
    Example:
      shardctl stages list
    """


@stages.command("list")
@table_inputs
@common.formats("text", "json")
def list_(assume_functions: bool, waives_file: str | None, style: str) -> None:
    """Print every shard, with its test count and estimate.

    \b
    Example:
      shardctl stages list --format json
    """
    table = _table(assume_functions, waives_file).require_stages()
    shards, rows = [], []
    for stage in table.stages:
        split = table.split(stage)
        common.note(*(f"{stage.name}: {note}" for note in split.spec.notes))
        facts = {
            key: getattr(stage, key) for key in ("platforms", "backend", "when", "gpus", "nodes", "timeout")
        }
        for name, tests, estimate in zip(stage.shards, split.ids, split.estimates, strict=True):
            shards.append(
                {"name": name, "stage": stage.name, "tests": len(tests), "estimate": estimate, **facts}
            )
            rows.append([name, stage.when, stage.gpus or "-", stage.nodes, len(tests), show_span(estimate)])
    if style == "json":
        common.print_json(shards)
    else:
        common.print_table(["stage", "when", "gpus", "nodes", "tests", "estimate"], rows)


@stages.command()
@table_inputs
@click.option("--no-collect", is_flag=True, help="Look for tests that no stage runs only in test-db files.")
@common.formats("text", "json")
def check(assume_functions: bool, waives_file: str | None, no_collect: bool, style: str) -> None:
    """Find empty or overfull shards, unrun tests, idle waivers and time-outs that cannot work.

    \b
    Example:
      shardctl stages check
    """
    from shardctl.stages.check import check_stages

    findings = check_stages(_table(assume_functions, waives_file), not no_collect)
    if style == "json":
        common.print_json(findings)
    else:
        common.print_lines(f"{finding.where}: {finding.message}" for finding in findings)
    common.finish(findings)


@stages.command()
@click.option("--base", metavar="REF", required=True, help="The branch that this one will be merged into.")
@table_inputs
@common.formats("text", "json")
def affected(base: str, assume_functions: bool, waives_file: str | None, style: str) -> None:
    """Name the shards that run the tests whose waivers this branch changes.

    \b
    Example:
      shardctl stages affected --base origin/main
    """
    from shardctl.stages.locate import Locator
    from shardctl.waivers.compare import own_changes
    from shardctl.waivers.history import open_history

    table = _table(assume_functions, waives_file)
    with open_history(table.project) as history:
        changes = own_changes(table.project, history, base)
    locator = Locator(table)
    places = locator.of_waivers([change.entry for change in changes])
    if not places:
        common.note("no stage runs the tests whose waivers changed." if changes else "no waiver has changed.")
    _show(locator, places, style)


@click.command()
@click.argument("test", metavar="[TESTID]", required=False)
@click.option("--bug", help="The tests that are waived for this bug.")
@table_inputs
@common.formats("text", "json")
def which(
    test: str | None, bug: str | None, assume_functions: bool, waives_file: str | None, style: str
) -> None:
    """Name the shards that run a test, and the /bot comment that starts them.

    TESTID is an id, a prefix or a fragment.

    \b
    Example:
      shardctl which test_fp8
    """
    from shardctl.stages.locate import Locator

    if (test is None) == (bug is None):
        raise ShardctlError("give a TESTID or --bug, but not both.")
    locator = Locator(_table(assume_functions, waives_file))
    _show(locator, locator.of_bug(bug) if bug else locator.of_test(test or ""), style, bug)


@click.command()
@click.argument("comment")
@click.option("--record", metavar="DIR", help="Have the matrix's commands record their results here.")
@table_inputs
@common.formats("json", "matrix", "markdown")
def bot(
    comment: str, record: str | None, assume_functions: bool, waives_file: str | None, style: str
) -> None:
    """Turn a /bot comment into stages. - reads it from stdin.

    \b
    Example:
      shardctl bot '/bot run --stage-list "H100-PyTorch-*"' --format matrix
    """
    from shardctl.stages import bot as bots
    from shardctl.stages.comment import parse_comment

    parsed = parse_comment(read_text("-", 2**20) if comment == "-" else comment)
    table = _table(assume_functions, waives_file)
    answer = bots.answer(table, parsed)
    if style == "json":
        common.print_json(answer)
    elif style == "markdown":
        common.print_lines([bots.reply(answer)])
    else:
        common.print_json(bots.matrix(table, answer, record), indent=None)  # one line, for $GITHUB_OUTPUT
        partial = ["this run is partial."] if answer.partial and answer.stages else []
        common.note(*dict.fromkeys(answer.notes), *partial)
