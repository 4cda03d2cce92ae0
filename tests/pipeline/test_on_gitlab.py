"""The pipeline that `init --ci gitlab` writes, under gitlab-ci-local with its shell executor."""

import re

import pytest
from support import need

STATE = ".gitlab-ci-local"


@pytest.fixture
def run_pipeline(project, tmp_path):
    need("gitlab-ci-local", "rsync")

    def run(branch, code):
        project.commit()
        project.bash(f"rm -rf {STATE}/artifacts {STATE}/builds")  # the cache stays
        variables = {"CI_COMMIT_BRANCH": branch, "CI_COMMIT_REF_PROTECTED": str(branch == "main").lower()}
        done = project.run(
            *("gitlab-ci-local", "--force-shell-executor", "--shell-isolation", "--no-color"),
            *("--no-artifacts-to-source", f"--home={tmp_path}"),
            *(f"--variable={name}={value}" for name, value in variables.items()),
            code=code,
        )
        return done.out + done.err

    return run


def jobs_that(verb, printed):
    return sorted(re.findall(rf"(?m)^ {verb} +shardctl:(.*?) *$", printed))


def test_it_is_green_then_red_with_a_failing_test_then_red_with_a_shard_removed(
    ordinary, install, run_pipeline
):
    ordinary("init", "--ci", "gitlab", "--install", install)
    deploy = "deploy: {stage: deploy, script: [echo deployed-$((1 + 1))]}\n"
    ordinary.write(".gitlab-ci.yml", ordinary.read(".gitlab-ci.yml") + deploy)
    green = run_pipeline("main", code=0)
    assert "the durations are those of .test_durations" in green
    assert "coverage is 100%" in green
    assert "deployed-2" in green
    assert "verified: 30 tests" in green

    ordinary.tests("tests/test_new.py", "test_new", body="assert 1 == 2")
    failing = run_pipeline("feature", code=1)
    assert "the durations are those of earlier pipelines" in failing
    assert "tests/test_new.py::test_new" in failing
    assert "NOT verified" in failing
    assert "Saving the durations" not in failing

    (ordinary / "tests/test_new.py").unlink()
    ordinary.write(".gitlab-ci.yml", ordinary.read(".gitlab-ci.yml").replace("shard-1, shard-2", "shard-1"))
    short = run_pipeline("feature", code=1)
    assert "missing shard: shard-2" in short
    assert "deployed-2" not in short
    assert [job.partition(":")[0] for job in jobs_that("FAIL", short)] == ["verify"]


def test_stages_in_a_subfolder_beside_the_projects_own_pipeline(project, install, run_pipeline):
    project.write(".gitlab-ci.yml", "stages: [check]\nlint: {stage: check, script: [echo linted]}")
    project.write(
        "api/shardctl.yaml", "stages: [{name: 'py3:unit'}, {name: Late, when: post-merge, gpus: 1}]"
    )
    project.tests("api/test_a.py", "test_a")
    project("init", "--ci", "gitlab", "--install", install, cwd="api")
    printed = run_pipeline("main", code=0)
    assert "linted" in printed
    assert "verified: 2 tests" in printed
