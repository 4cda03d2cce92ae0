"""The machine time of a pipeline's steps, beside pytest-split's shards and coverage.py's own combining."""

from common import ENV, best, run, scratch, show, suite_of, write

SHARDS = 4
MEASURE = ["--cov=tests", "--cov-report=xml"]


def by_pytest_split():
    for group in range(1, SHARDS + 1):
        own_files = ["--cov=tests", "--cov-report=", f"--junitxml=junit-{group}.xml"]
        env = ENV | {"COVERAGE_FILE": f".coverage.{group}"}
        run("pytest", "--splits", SHARDS, "--group", group, *own_files, env=env)
    run("coverage", "combine")
    run("coverage", "xml")


def plan():
    run("shardctl", "ci", "plan", "--splits", SHARDS, "--splitting-algorithm", algorithm, "--", *MEASURE)


def shards():
    for group in range(1, SHARDS + 1):
        run("shardctl", "ci", "shard", f"shard-{group}")


def verdict():
    run("shardctl", "ci", "report")
    run("shardctl", "verify", ".shardctl/ci")


for files, algorithm in ((4, "duration_based_chunks"), (100, "duration_based_chunks"), (100, "setup_aware")):
    with scratch():
        tests = suite_of(files, functions=10, cases=10)
        write(".gitignore", "__pycache__")
        run("git", "add", "-A")
        run("git", "commit", "-qm", "tests")
        theirs, *steps = best(by_pytest_split, plan, shards, verdict, rounds=3)
        seconds = ", ".join(f"{step:.2f} s" for step in steps)
        show(
            f"{len(tests):,} tests by {algorithm}: plan, shards, verdict ({seconds}) / pytest-split",
            sum(steps),
            theirs,
        )
