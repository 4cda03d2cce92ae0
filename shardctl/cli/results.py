"""verify, report and durations."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shardctl.cli import common
from shardctl.durations import report as reports
from shardctl.durations import verify as proofs
from shardctl.durations.file import DEFAULT_DURATIONS, dump_durations, load_durations, setups_path
from shardctl.durations.results import Attempt, find_results, read_results
from shardctl.durations.setups import dump_setups, load_setups
from shardctl.errors import ShardctlError, count, some
from shardctl.files import shown, write_atomic
from shardctl.project import Project

if TYPE_CHECKING:
    from shardctl.sharding.split import Splitter

results_argument = click.argument("results", nargs=-1, required=True, metavar="RESULTS...")
plan_files = click.option(
    "--plan", "plans", metavar="FILE", multiple=True, help="The plan that the shards ran."
)
suite_inputs = common.stacked(
    common.durations_path,
    common.test_list,
    click.option("--stage", metavar="NAME", help="Take the durations file and the tests from this stage."),
)


def _read(project: Project, files: Sequence[Path], known: Mapping[str, str]) -> list[Attempt]:
    rootdir = project.base
    if any(file.suffix.lower() == ".xml" for file in files) and "rootdir" not in project.settings:
        from shardctl.sharding.pytest_args import predict_setup

        rootdir = predict_setup(project.cwd, [])[0]
    return read_results(files, rootdir, known)


def _verification(results: Sequence[str], plan_paths: Sequence[str], need_proof: bool) -> proofs.Verification:
    if len(results) == 1 and not plan_paths and Path(results[0], "run.json").exists():
        from shardctl.jobs.prepare import verification
        from shardctl.jobs.run import Run

        return verification(Run(Path(results[0])))  # a run's folder holds its plans
    project, plans = Project(), []
    for path in plan_paths:
        from shardctl.sharding.plan import read_promise

        plans.append(read_promise(Path(path)))
    known = {test: test for plan in plans for tests in plan.tests for test in tests}
    known.update(pair for plan in plans for pair in plan.renamed.items())
    attempts = _read(project, find_results(results), known)
    provable = plans or all(attempt.group for attempt in attempts)
    return proofs.verify(attempts, plans) if provable or need_proof else proofs.unproven(attempts)


@click.command()
@results_argument
@plan_files
@common.formats("text", "json")
def verify(results: tuple[str, ...], plans: tuple[str, ...], style: str) -> None:
    """Exit 0 only if every test ran in exactly one shard, and none failed.

    RESULTS are folders of --shardctl-record, or JUnit XML files, which need --plan.

    \b
    Example:
      shardctl verify results/
    """
    found = _verification(results, plans, need_proof=True)
    tests = sum(len(shard.results) for shard in found.shards)
    if style == "json":
        common.print_json({"ok": found.ok, **found._asdict(), "shards": len(found.shards), "tests": tests})
    else:
        failures = [f"{failure.outcome}: {failure.test} ({failure.shard})" for failure in found.failed]
        verdict = f"verified: {count(tests, 'test')} ran exactly once in {count(len(found.shards), 'shard')}"
        common.print_lines([*reports.problems_of(found), *failures, verdict if found.ok else "NOT verified"])
    common.finish(not found.ok)


@click.command()
@results_argument
@plan_files
@click.option("--durations-path", metavar="FILE", help="Predict from this file, where there is no plan.")
@common.formats("text", "markdown", "html", "json")
def report(results: tuple[str, ...], plans: tuple[str, ...], durations_path: str | None, style: str) -> None:
    """Summarize all shards. It exits 0 whatever they did; `verify` is the gate.

    \b
    Example:
      shardctl report results/ --format html > report.html
    """
    found = _verification(results, plans, need_proof=False)
    path = Path(durations_path or DEFAULT_DURATIONS)
    predicts = durations_path or (path.exists() and any(shard.estimate is None for shard in found.shards))
    summary = reports.summarize(
        found, *((load_durations(path), load_setups(path).setups.values()) if predicts else ())
    )
    if style == "json":
        common.print_json(summary)
    elif style == "html":
        common.print_lines([reports.as_html(summary, found)])
    else:
        common.print_lines([reports.as_text(summary) if style == "text" else reports.as_markdown(summary)])


@click.group()
def durations() -> None:
    """Keep the durations file fresh.

    \b
    Example:
      shardctl durations update results/
    """


def _durations_file(inputs: dict[str, Any]) -> tuple[Project, Path]:
    """The file that a split with these inputs would read."""
    if inputs["durations_path"]:
        return Project(), Path(inputs["durations_path"])
    from shardctl import api
    from shardctl.sharding.split import settled

    spec = settled(api.to_spec(api.Request(stage=inputs["stage"])))
    return spec.project, spec.cwd / (spec.durations or DEFAULT_DURATIONS)


def _splitter(inputs: dict[str, Any]) -> "Splitter":
    from shardctl import api
    from shardctl.sharding.split import Splitter

    return Splitter(api.to_spec(api.Request(**inputs)), need_splits=False)


@durations.command()
@results_argument
@click.option("--durations-path", metavar="FILE", help="Default: .test_durations.")
@click.option("--stage", metavar="NAME", help="Update this stage's file, from this stage's records.")
@click.option("--prune", is_flag=True, help="Drop the tests that a full collection does not find.")
@click.option("--trust", is_flag=True, help="Take a lone, drastic change at once.")
@common.dry_run
@common.formats("text", "json")
def update(
    results: tuple[str, ...], prune: bool, trust: bool, dry_run: bool, style: str, **inputs: Any
) -> None:
    """Fold results, or the shards' files of --store-durations, into the durations.

    \b
    Example:
      shardctl durations update results/ --durations-path durations/h100.json
    """
    from shardctl.durations import update as updates

    project, path = _durations_file(inputs)
    files = find_results(results, stored=True)
    stored = [load_durations(file) for file in files if file.suffix.lower() not in (".xml", ".jsonl")]
    has_junit = any(file.suffix.lower() == ".xml" for file in files)
    known = {test: test for test in load_durations(path)} if has_junit and path.exists() else {}
    attempts = _read(project, [file for file in files if file.suffix.lower() in (".xml", ".jsonl")], known)
    attempts = [a for a in attempts if not inputs["stage"] or a.stage in (None, inputs["stage"])]
    if not stored and not any(attempt.results for attempt in attempts):
        raise ShardctlError(f"found no test result in {some(results)}.")
    keep = None
    if prune:
        from shardctl.stages.coverage import still_exists

        keep = still_exists(project)
    with project.editing(path):
        old, beside = load_durations(path) if path.exists() else {}, load_setups(path)
        new = updates.update(old, beside, attempts, stored, keep, trust)
        if new.durations != old and not dry_run:
            write_atomic(path, dump_durations(new.durations))
        if new.setups != beside and not dry_run:
            write_atomic(setups_path(path), dump_setups(new.setups))
    common.note(*(f"{a.file}: no id found for {some(a.unmatched)}" for a in attempts if a.unmatched))
    if new.held:
        common.note(
            f"kept the old time of {some(new.held)}: a drastic change needs a second run, or --trust."
        )
    counts = {
        "added": new.added,
        "changed": new.changed,
        "pruned": new.pruned,
        "setups": len(new.setups.setups),
    }
    if style == "json":
        common.print_json({"file": shown(path), **counts, "held": new.held})
    else:
        changes = f"{new.added:,} added, {new.changed:,} changed, {new.pruned:,} pruned"
        common.print_lines([f"{shown(path)}: {changes}; {count(counts['setups'], 'shared set-up')} known"])


@durations.command()
@suite_inputs
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    default=0,
    metavar="PERCENT",
    help="Exit 1 if fewer tests match.",
)
@common.formats("text", "json")
@common.pytest_args
def check(fail_under: float, style: str, **inputs: Any) -> None:
    """Report how well the durations fit the tests.

    \b
    Example:
      shardctl durations check --fail-under 90
    """
    from shardctl.durations.health import check_health

    splitter = _splitter(inputs)
    health = check_health([test.id for test in splitter.suite.tests], splitter.durations)
    if style == "json":
        common.print_json({"file": shown(splitter.path), "share": health.share, **health._asdict()})
    else:
        lines = [
            f"{shown(splitter.path)}: {health.matched:,} of {count(health.tests, 'test')} match "
            f"({health.share:.1%})"
        ]
        lines += [f"{count(len(health.dead), 'dead key')}: {some(health.dead)}"] * bool(health.dead)
        lines += [f"likely prefix mismatch: {health.prefix}"] * bool(health.prefix)
        lines += [f"ids that look unstable: {some(health.unstable)}"] * bool(health.unstable)
        common.print_lines(lines)
    common.finish(health.share * 100 < fail_under)
