"""The Jenkinsfile that `init --ci jenkins` writes, run by Groovy with stand-ins for Jenkins' steps."""

from pathlib import Path

import pytest
from support import need

JENKINS = Path(__file__).parent / "stand_ins/jenkins.groovy"


@pytest.fixture
def build(project, tmp_path):
    need("groovy")

    def run(branch, code):
        project.commit()
        done = project.run("groovy", JENKINS, project.root, tmp_path, branch, code=code)
        return done.out + done.err

    return run


def test_it_verifies_and_only_the_default_branch_saves_durations(project, install, build, tmp_path):
    project.write("shardctl.yaml", "pytest: {secrets: [TOKEN]}\nstages: [{name: H100-Unit, gpus: 1}]")
    project.tests("test_a.py", "test_a", body="assert os.environ['TOKEN']")
    project("init", "--ci", "jenkins", "--install", install)
    green = build("main", code=0)
    assert "no cache yet" in green
    assert "node 'H100'" in green
    assert "verified: 1 test" in green

    project.tests("test_a.py", "test_a", body="assert 1 == 2")
    red = build("feature", code=1)
    assert "the durations are those of earlier pipelines" in red
    assert "NOT verified" in red
    assert "<failure" in (tmp_path / "artifacts/.shardctl/ci/report/junit.xml").read_text()
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["main"]
