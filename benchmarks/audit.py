"""How `waivers audit` grows with tests and waivers. Each size is twice the one before."""

from common import best, run, scratch, show, suite_of, write

AUDIT = ["shardctl", "waivers", "audit", "r", "--offline", "--min-runs=1"]


def seconds(tests, has_stages):
    """One waiver for every 20 tests: half name a function, and half one case. All were tried, and passed."""
    with scratch():
        ids = suite_of(tests // 200, 20, 10)
        waived = [test if at % 2 else test.partition("[")[0] for at, test in enumerate(ids[::20])]
        write("waivers/waives.txt", "".join(f"{test} SKIP ({at % 300})\n" for at, test in enumerate(waived)))
        write(".gitignore", "r/\n__pycache__/\n")
        if has_stages:
            write("all.txt", "\n".join(ids))
            write("shardctl.yaml", {"stages": [{"name": "A", "splits": 8, "test-list": "all.txt"}]})
        run("git", "add", "-A")
        run("git", "commit", "-qm", "suite")
        run("pytest", "-q", "--shardctl-run-waived", "--shardctl-record=r", "--shardctl-platform=A")
        assert run(*AUDIT, ok=(1,)).count("passed in every run") == len(waived)
        return best(AUDIT, rounds=2)[0]


for has_stages in (True, False):
    half, whole = (seconds(tests, has_stages) for tests in (50_000, 100_000))
    kind = "with stages" if has_stages else "without stages"
    show(f"audit {kind}, 100,000 tests and 5,000 waivers / half of each", whole, half, at_most=2.3)
