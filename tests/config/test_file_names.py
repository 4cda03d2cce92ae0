"""Stages whose names a file cannot simply bear."""

import json
import re

from support import verified

NAMES = ["run", "plan", "py3:unit", "py3%3Aunit", ".net", "a<b>|c?\\d", "GPU", "gpu", "gpu~2"]
#: upload-artifact rejects these letters, and leaves out hidden files.
UNFIT = re.compile(r'["*:<>?\\|]|^\.|/\.')


def with_odd_stages(project):
    project.tests("test_a.py", "test_a")
    settings = {"args": ["--junitxml={output_dir}/junit.xml"]}
    project.write("shardctl.yaml", {"pytest": settings, "stages": [{"name": name} for name in NAMES]})


def assert_fit_to_upload(folder):
    paths = [path.relative_to(folder).as_posix() for path in folder.rglob("*")]
    assert paths
    assert [path for path in paths if UNFIT.search(path)] == []
    assert len({path.lower() for path in paths}) == len(paths)


def test_a_run(project):
    with_odd_stages(project)
    done = project("run", "--stage-list", "*", "--format", "json")
    assert done.json["states"] == {f"{name}-1": "passed" for name in NAMES}
    assert verified(project, ".shardctl/latest", code=0)["tests"] == len(NAMES)
    assert_fit_to_upload(project / done.json["run"])


def test_a_matrix(project):
    with_odd_stages(project)
    jobs = project("bot", "/bot run", "--format", "matrix", "--record", "results").json["include"]
    for job in jobs:
        project.bash(job["command"])
    assert verified(project, "results", code=0)["tests"] == len(NAMES)
    assert len(list((project / "output").iterdir())) == len(NAMES)
    assert_fit_to_upload(project / "results")
    assert_fit_to_upload(project / "output")


def test_a_second_attempt_finds_the_record_of_the_first(project):
    with_odd_stages(project)
    project.tests("test_a.py", "test_a", body="assert os.environ.get('FIXED')")
    options = ("--stage", "py3:unit", "--record", "results", "--output-dir", "out", "--format", "shell")
    command = project("command", *options).out
    project.bash(command, code=1)
    (first,) = (project / "results").glob("*.jsonl")
    project.bash(command, env={"FIXED": "1"})
    (second,) = set((project / "results").glob("*.jsonl")) - {first}
    assert list(json.loads(second.read_text().splitlines()[0])["header"]["found"]) == [first.stem]
    assert_fit_to_upload(project / "out")

    assert len(verified(project, "results", code=0)["flaky"]) == 1
