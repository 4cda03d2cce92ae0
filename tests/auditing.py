"""What the tests of `waivers audit` share."""

#: The folder that trials are recorded in.
RESULTS = "r"
#: No audit may ever print it.
TOKEN = "token-that-must-stay-secret"
#: A test file whose cases depend on the machine. With GPUS="1 8" it has a second case, which fails.
CASES_BY_GPUS = """
    import os, pytest
    @pytest.mark.parametrize("gpus", os.environ.get("GPUS", "1").split())
    def test_a(gpus): assert gpus == "1"
"""


def trial(project, *options, code=0, **env):
    """Run pytest with all waivers lifted, and record it in RESULTS."""
    project.pytest("--shardctl-run-waived", f"--shardctl-record={RESULTS}", *options, env=env, code=code)


def pruned(project, *options):
    """Audit with --prune, where one pass is enough. Returns the tests whose waivers it removed."""
    done = project(
        "waivers", "audit", "--offline", "--prune", "--min-runs=1", "--format=json", *options, code=(0, 1)
    )
    return [row["test"] for row in done.json if row["pruned"]]


def reasons_to_go(project, *options):
    """Audit, and return the reasons that it gives for each test's waiver."""
    done = project("waivers", "audit", "--format", "json", *options, code=(0, 1))
    assert TOKEN not in done.out + done.err
    return {row["test"]: "; ".join(row["reasons"]) for row in done.json}
