"""How `waivers audit` grows with tests and waivers: twice as many should take about twice as long."""

from common import best, run, scratch, show, suite_of, write

AUDIT = ["shardctl", "waivers", "audit", "r", "--offline", "--min-runs=1"]
FUNCTIONS_IN_A_FILE = 20
CASES_OF_A_FUNCTION = 10
TESTS_PER_WAIVER = 20
BUGS = 300


def write_waivers(ids):
    """Half of them name a function, and half one case. Returns how many there are."""
    lines = []
    for number, test in enumerate(ids[::TESTS_PER_WAIVER]):
        if number % 2 == 0:
            test = test.partition("[")[0]
        lines.append(f"{test} SKIP ({number % BUGS})\n")
    write("waivers/waives.txt", "".join(lines))
    return len(lines)


def seconds_to_audit(tests, has_stages):
    """Every waiver has been tried, and has passed."""
    with scratch():
        files = tests // (FUNCTIONS_IN_A_FILE * CASES_OF_A_FUNCTION)
        ids = suite_of(files, FUNCTIONS_IN_A_FILE, CASES_OF_A_FUNCTION)
        waivers = write_waivers(ids)
        write(".gitignore", "r/\n__pycache__/\n")
        if has_stages:
            write("all.txt", "\n".join(ids))
            write("shardctl.yaml", {"stages": [{"name": "A", "splits": 8, "test-list": "all.txt"}]})
        run("git", "add", "-A")
        run("git", "commit", "-qm", "suite")
        run("pytest", "-q", "--shardctl-run-waived", "--shardctl-record=r", "--shardctl-platform=A")
        assert run(*AUDIT, ok=(1,)).count("passed in every run") == waivers
        (seconds,) = best(AUDIT, rounds=2)
        return seconds


for kind, has_stages in [("with stages", True), ("without stages", False)]:
    half = seconds_to_audit(50_000, has_stages)
    whole = seconds_to_audit(100_000, has_stages)
    show(f"audit {kind}, 100,000 tests and 5,000 waivers / half of each", whole, half, at_most=2.3)
