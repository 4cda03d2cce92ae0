"""The workflow that `init --ci github` writes, and the one that it calls, under act in host mode."""

import re
import shutil
from pathlib import Path

import pytest
import yaml
from support import REPOSITORY, need

STAND_INS = Path(__file__).parent / "stand_ins"
CALLED = REPOSITORY / ".github/workflows/pipeline.yml"
WORKFLOW = ".github/workflows/shardctl.yml"


@pytest.fixture
def store(tmp_path):
    """Where the stand-ins keep artifacts and caches."""
    (tmp_path / "store/cache").mkdir(parents=True)
    return tmp_path / "store"


@pytest.fixture
def run_workflow(project, store, tmp_path):
    need("act")
    local = {"someone/shardctl@v1": REPOSITORY}
    for action, ref in re.findall(r"uses: actions/([\w-]+)\S*@(\w+)", CALLED.read_text()):
        local[f"actions/{action}@{ref}"] = STAND_INS / action

    def run(event, *more, code, loses=""):
        project.commit()
        shutil.rmtree(store / "artifacts", ignore_errors=True)
        (store / "artifacts").mkdir()
        payload = tmp_path / "event.json"
        payload.write_text('{"ref": "refs/heads/main", "repository": {"default_branch": "main"}}')
        variables = {"STAND_IN_PROJECT": project.root, "STAND_IN_STORE": store, "STAND_IN_LOSES": loses}
        done = project.run(
            *("act", event, f"--workflows={WORKFLOW}", f"--eventpath={payload}", "--no-skip-checkout"),
            *("--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-", "--no-cache-server"),
            *(f"--local-repository={name}={folder}" for name, folder in local.items()),
            *(f"--env={name}={value}" for name, value in variables.items()),
            *more,
            env={"ACT_DISABLE_VERSION_CHECK": "1", "HOME": str(tmp_path), "GITHUB_TOKEN": "none"},
            code=code,
        )
        return done.out + done.err

    return run


def test_it_is_green_then_red_with_a_failing_test_then_red_with_results_lost(
    ordinary, install, run_workflow, store
):
    ordinary("init", "--ci", "github", "--install", install, "--repository", "someone/shardctl@v1")
    green = run_workflow("push", code=0)
    assert "the durations are those of .test_durations" in green
    assert "verified: 30 tests" in green
    assert re.search(r"shardctl gate\s*\] \S+ +Job succeeded", green)
    (report,) = store.glob("artifacts/*-report-*/report")
    assert sorted(path.name for path in report.iterdir()) == [
        "coverage.xml",
        "junit.xml",
        "report.html",
        "report.md",
    ]
    (cached,) = (store / "cache").iterdir()
    cached = cached.rename(f"{cached}-earlier")  # act gives every run the same id

    ordinary.tests("tests/test_new.py", "test_new", body="assert 1 == 2")
    failing = run_workflow("pull_request", code=1)
    assert "the durations are those of earlier pipelines" in failing
    assert "NOT verified" in failing
    assert list((store / "cache").iterdir()) == [cached]

    (ordinary / "tests/test_new.py").unlink()
    short = run_workflow("pull_request", code=1, loses="shard-2")
    assert "missing shard: shard-2" in short


def test_stages_get_their_runners_and_secrets_in_each_value_of_the_matrix(
    project, install, run_workflow, store
):
    project.write("api/shardctl.yaml", "pytest: {secrets: [TOKEN]}\nstages: [{name: H100-Unit, gpus: 1}]")
    project.tests("api/test_a.py", "test_a", body="assert os.environ['TOKEN'] == 'first\\nopen' + '-sesame'")
    project("init", "--ci", "github", "--install", install, "--repository", "someone/shardctl@v1", cwd="api")
    project.write(WORKFLOW, project.read(WORKFLOW).replace('python: ["', 'python: ["3.99", "'))
    printed = run_workflow(
        "push", "--platform=H100=-self-hosted", "--secret=TOKEN=first\nopen-sesame", code=0
    )
    assert printed.count("verified: 1 test") == 2
    assert "open-sesame" not in printed
    assert len(list(store.glob("artifacts/*-report-*"))) == 2


@pytest.mark.parametrize("result", ["failure", "cancelled", "skipped"])
def test_the_gate_always_runs_and_takes_only_success(project, result):
    """act ends a run at a call that fails, so it never gets this far."""
    project("init", "--ci", "github")
    gate = yaml.safe_load(project.read(WORKFLOW))["jobs"]["gate"]
    assert gate["if"] == "always()"
    project.bash(gate["steps"][0]["run"], env={"RESULT": result}, code=1)
