"""What needs no quiet machine: the outcomes of shardctl's own commands, and a killed shard."""

import shutil
import subprocess
import time

from real.contenders import PYTEST_SPLITS_ALGORITHMS, SETUP_AWARE, command_of, made_by_shardctl, split_options
from real.outcomes import comparison
from real.race import Race

#: A shard is killed once its record has this many lines for each of its tests.
LINES_BEFORE_KILL = 0.5


def _together_refuses(project, algorithm, durations):
    if not project.suite.together:
        return False
    options = split_options(algorithm, durations)
    done = project.attempt("shardctl", "command", *options, "--", *project.suite.pytest_args)
    return done.returncode == 2 and "together" in done.stderr


def compare_outcomes(project, recording):
    folder = project.measured_with_this_code / "outcomes"
    durations = recording.learn(folder / "durations.json")
    race = Race(project, folder)
    for algorithm in (SETUP_AWARE, *PYTEST_SPLITS_ALGORITHMS):
        if _together_refuses(project, algorithm, durations):
            print(f"  shardctl's {algorithm}: refused, since it separates tests that must stay together")
            continue
        results = folder / algorithm
        contender = made_by_shardctl(project, algorithm, durations, "--record", results)
        race.run([contender], rounds=1)
        verdict = project.ask("verify", results)
        same = comparison(recording.outcomes(), race.outcomes(contender))
        print(f"  shardctl's {algorithm}: verified={verdict['ok']}; {same}")


def _is_under_way(shard, results):
    records = results.glob(f"shard-{shard['group']}-*")
    return any(path.read_bytes().count(b"\n") > LINES_BEFORE_KILL * shard["tests"] for path in records)


def _run_and_kill(project, shard, results):
    command = command_of(shard)
    with subprocess.Popen(command, env=project.env, cwd=project.source, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not _is_under_way(shard, results):
            time.sleep(0.01)
        process.kill()


def kill_and_rerun(project, recording):
    folder = project.measured_with_this_code / "kill"
    shutil.rmtree(folder, ignore_errors=True)
    plan, results = folder / "plan.json", folder / "results"
    durations = recording.learn(folder / "durations.json")
    options = split_options(SETUP_AWARE, durations, splits=2)
    project.run("shardctl", "plan", *options, "-o", plan, "--", *project.suite.pytest_args)
    shards = project.ask("command", "--plan", plan, "--record", results)
    survivor, victim = sorted(shards, key=lambda shard: shard["tests"])
    selected = project.ask("select", "--plan", plan, "--group", victim["group"])
    planned = {test["id"] for test in selected["tests"]}

    project.run(*command_of(survivor), ok=(0, 1))
    _run_and_kill(project, victim, results)
    # The killed test may have left files that would fail its rerun.
    project.run("git", "clean", "-dfq", "--exclude=.shardctl", "--exclude=shardctl.yaml")
    verdict = project.ask("verify", results, "--plan", plan)
    died = [failure["test"] for failure in verdict["failed"] if failure["outcome"] == "died"]
    print(
        f"  killed: ok={verdict['ok']}, died in {died}, {len(verdict['missing'])} missing, all its own: "
        f"{planned >= set(verdict['missing'])}"
    )

    project.run("shardctl", "durations", "update", results, f"--durations-path={durations}")
    project.run(*command_of(victim), ok=(0, 1))
    verdict = project.ask("verify", results, "--plan", plan)
    print(f"  after a refresh and a rerun: ok={verdict['ok']}, {verdict['tests']} tests")
