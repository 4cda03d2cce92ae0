"""What `init --ci` finds in a project, and what it writes. tests/pipeline/ runs the pipelines."""

import json
import shlex
from importlib.metadata import PathDistribution

import pytest
import yaml
from hypothesis import given, strategies
from support import Scratch, need

from shardctl.tasks.init.ci.quoting import for_yaml

GITHUB = ".github/workflows/shardctl.yml"
OLD = ".github/workflows/tests.yml"
CHUNKS = "--splitting-algorithm=duration_based_chunks"


def inputs(project, *args):
    """Those that the workflow gives to the one that it calls."""
    project("init", "--ci", "github", "--force", *args)
    return yaml.safe_load(project.read(GITHUB))["jobs"]["tests"]["with"]


def old_workflow(run):
    return {"jobs": {"tests": {"steps": [{"run": run}]}}}


@pytest.mark.parametrize(
    ("file", "content", "plan"),
    [
        (OLD, old_workflow("pytest --splits 3 --group ${{ matrix.group }}"), f"--splits=3 {CHUNKS}"),
        (
            OLD,
            "jobs:\n  t:\n    steps:\n    - run: >\n        python -m pytest tests -m 'not slow'\n"
            "        --splits=6 --group=$G --store-durations --splitting-algorithm least_duration\n",
            "--splits=6 --splitting-algorithm=least_duration -- tests -m 'not slow'",
        ),
        (
            ".gitlab-ci.yml",
            "t:\r\n  before_script: !reference [.a, b]\r\n  script:\r\n"
            "    - pip install pytest && uv run pytest --cov "
            "--splits $CI_NODE_TOTAL --group $CI_NODE_INDEX\r\n",
            f"--splits=4 {CHUNKS} -- --cov",
        ),
        (
            "Jenkinsfile",
            'sh "pytest --splits 5 --group ${i} --durations-path ci/times.json -x"',
            f"--splits=5 {CHUNKS} --durations-path=ci/times.json -- -x",
        ),
        (
            "tox.ini",
            "\ufeff[testenv]\ncommands = pytest -q \\\n  "
            "--splits 2 --group {env:G} --durations-path gone {posargs}",
            f"--splits=2 {CHUNKS} -- -q",
        ),
        (
            "tox.ini",
            "[testenv]\ncommands = pytest --splits 2 {posargs:unit more}",
            f"--splits=2 {CHUNKS} -- unit more",
        ),
        ("ci/t.sh", "pytest t/test_*.py -k 'a*' --splits 2", f"--splits=2 {CHUNKS} -- t/test_*.py -k 'a*'"),
        ("Makefile", "test:\n\t# pytest --splits 9\n\tshardctl run --splits 8\n", f"--splits=4 {CHUNKS}"),
    ],
)
def test_the_old_commands_options_are_taken_over(project, file, content, plan):
    project.write("ci/times.json", {"t.py::test_a": 1})
    project.write(file, content)
    assert inputs(project)["plan"] == plan


def test_what_cannot_be_taken_over_is_named(project):
    run = "DB=pg coverage run -m pytest -m ${{ matrix.mark || 'a' }} -v --splits $N --group 1"
    project.write(OLD, old_workflow(run))
    project.write("Makefile", "slow:\n\tpytest slow --splits 2 --group 1")
    printed = project("init", "--ci", "github").out
    assert "old command: DB=pg coverage run -m -m ${{matrix.mark___a_}} --splits $N\n" in printed
    assert "There are others in Makefile." in printed
    assert inputs(project)["plan"].endswith("-- -v")


def test_the_users_options_beat_the_old_commands(project):
    project.write(OLD, old_workflow("pytest -x --splits 3 --group 1"))
    plan = inputs(project, "--splits", 8, "--splitting-algorithm", "setup_aware", "--", "-q")["plan"]
    assert plan == "--splits=8 --splitting-algorithm=setup_aware -- -x -q"
    assert inputs(project, "--", "-x", "-q")["plan"].endswith(" -- -x -q")
    assert "unknown algorithm" in project.refused("init", "--ci", "github", "--splitting-algorithm", "fast")
    assert "from 1 to" in project.refused("init", "--ci", "github", "--splits", 0)
    assert "Add --ci" in project.refused("init", "--splits", 2)


def test_plain_init_names_the_next_step_until_it_is_taken(project):
    assert "pytest-split" not in project("init").out
    project.write(".gitlab-ci.yml", "t: {script: [pytest --splits 3 --group 1]}")
    durations = project.write(".test_durations", '{"t.py::test_a":   1}')
    assert project("init").lines[1:] == [
        "found pytest-split in .gitlab-ci.yml, with 3 shards",
        "kept .test_durations, with the durations of 1 test",
        "Next: `shardctl init --ci gitlab` writes a pipeline from this.",
    ]
    project("init", "--ci", "gitlab")
    assert project("init").lines == ["everything is already set up"]
    assert durations.read_text() == '{"t.py::test_a":   1}'


@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({}, ""),
        (
            {"pyproject.toml": "[tool.pytest.ini_options]", "requirements.txt": ""},
            "pip install -r requirements.txt",
        ),
        ({"setup.py": "", "requirements/tests.txt": ""}, "pip install -e . -r requirements/tests.txt"),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ndev = []\ntests = []"},
            "pip install -e '.[tests]'",
        ),
        (
            {"pyproject.toml": "[project]\n[dependency-groups]\ntest = []"},
            "python -m pip install 'pip>=25.1' && pip install -e . --group test",
        ),
        (
            {"pyproject.toml": "[dependency-groups]\ndev = []", "uv.lock": ""},
            "pip install uv && uv sync --active --inexact --frozen --group dev",
        ),
        ({".gitmodules": ""}, "git submodule update --init --recursive"),
    ],
)
def test_it_installs_the_project_as_the_project_declares(project, files, install):
    for name, content in files.items():
        project.write(name, content)
    assert inputs(project)["install"] == install


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    """Has shardctl seem to be installed with this note of PEP 610."""

    def install(note):
        (tmp_path / "direct_url.json").write_text(json.dumps(note))
        monkeypatch.setattr("importlib.metadata.distribution", lambda name: PathDistribution(tmp_path))

    return install


def addresses(project, *args):
    """In GitHub's workflow, and in GitLab's pipeline."""
    for system in ("github", "gitlab"):
        project("init", "--ci", system, "--force", *args)
    uses = yaml.safe_load(project.read(GITHUB))["jobs"]["tests"]["uses"]
    last_install = yaml.safe_load(project.read(".gitlab-ci.yml"))[".shardctl"]["before_script"][-1]
    return uses.replace("/.github/workflows/pipeline.yml", ""), shlex.split(last_install)[-1]


@pytest.mark.parametrize(
    ("url", "on_github", "for_pip"),
    [
        (
            "https://token@github.com/team/tool.git",
            "team/tool@abc",
            "git+https://github.com/team/tool.git@abc",
        ),
        ("ssh://git@github.com/team/tool", "team/tool@abc", "git+ssh://git@github.com/team/tool@abc"),
        (
            "https://git.example.com/a/b/tool",
            "FILL-IN/shardctl@main",
            "git+https://git.example.com/a/b/tool@abc",
        ),
    ],
)
def test_the_address_is_the_one_that_it_was_installed_from(project, installed_from, url, on_github, for_pip):
    installed_from({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    assert addresses(project) == (on_github, for_pip)


def test_a_clone_stands_for_its_origin_and_without_one_a_single_place_is_marked(
    project, installed_from, tmp_path
):
    clone = Scratch(tmp_path / "a clone")
    clone.write("README.md", "")
    clone.git("init", "-q")
    commit = clone.commit()
    installed_from({"url": clone.root.as_uri(), "dir_info": {"editable": True}})
    for system, file in (("github", GITHUB), ("gitlab", ".gitlab-ci.yml"), ("jenkins", "Jenkinsfile")):
        assert f"1. Replace FILL-IN in {file}" in project("init", "--ci", system).out
        assert project.read(file).count("FILL-IN") == 1

    clone.git("remote", "add", "origin", "git@github.com:team/tool.git")
    assert addresses(project) == (f"team/tool@{commit}", f"git+ssh://git@github.com/team/tool.git@{commit}")
    assert addresses(project, "--repository", "fork/tool@v2") == (
        "fork/tool@v2",
        "git+https://github.com/fork/tool@v2",
    )
    assert "OWNER/NAME" in project.refused("init", "--ci", "github", "--repository", "tool")


@pytest.mark.parametrize("example", ["ordinary", "gpu-ci", "own-conftest"])
def test_githubs_workflow_is_short_and_valid(project, example):
    need("actionlint")
    project.copy_example(example)
    if example == "gpu-ci":
        settings = yaml.safe_load(project.read("shardctl.yaml"))
        settings.setdefault("pytest", {})["secrets"] = [f"TOKEN_{number}" for number in range(20)]
        project.write("shardctl.yaml", settings)
    project("init", "--ci", "github", "--repository", "team/shardctl@v1", "--", "-k", "a: ${{ b }} # 'c'")
    assert len(project.read(GITHUB).splitlines()) <= 40
    project.run("actionlint", GITHUB)


def test_nothing_of_the_users_is_overwritten(project):
    theirs = "stages: [build, unit-test]\r\nlint: {script: [ruff]}"
    project.write(".gitlab-ci.yml", theirs)
    project.write("Jenkinsfile", "node {}")
    for _ in range(2):
        project("init", "--ci", "gitlab")
        project("init", "--ci", "jenkins", "--force")
    assert project.read("Jenkinsfile") == "node {}"
    assert (project / "Jenkinsfile.shardctl").exists()
    assert project.read(".gitlab-ci.yml").startswith(theirs)
    (included,) = yaml.safe_load(project.read(".gitlab-ci.yml"))["include"]
    assert "merge_request_event" in included["rules"][0]["if"]
    ours = yaml.safe_load(project.read(included["local"]))
    assert ours[".shardctl:shard"]["stage"] == "unit-test"
    assert "workflow" not in ours

    edited = project.read(included["local"]) + "# mine\n"
    project.write(included["local"], edited)
    assert "--force makes these changes:\n-# mine\n" in project.refused("init", "--ci", "gitlab")
    assert project.read(included["local"]) == edited
    assert "-# mine" in project("init", "--ci", "gitlab", "--force").lines

    project.write(GITHUB, "name: mine")
    assert "is not from `shardctl init`" in project.refused("init", "--ci", "github", "--force")


def test_an_include_that_is_there_is_left_to_the_user(project):
    theirs = "include: other.yml\nworkflow: {rules: [when: always]}\n"
    project.write(".gitlab-ci.yml", theirs)
    assert (
        "`include` in .gitlab-ci.yml: {local: .gitlab/shardctl.yml}" in project("init", "--ci", "gitlab").out
    )
    assert project.read(".gitlab-ci.yml") == theirs


@given(strategies.text())
def test_any_text_stays_one_value_of_yaml(text):
    quoted = for_yaml(text)
    assert len(quoted.splitlines()) == 1
    assert yaml.safe_load(f"key: {quoted} # comment") == {"key": text}


def test_arguments_stay_text_in_groovy(project):
    need("groovy")
    word = """it's "${1 + 1}" \\n\n$(touch hacked)"""
    project("init", "--ci", "jenkins", "--", "-k", word)
    (line,) = [line for line in project.read("Jenkinsfile").splitlines() if "def options" in line]
    options = project.run("groovy", "-e", f"def isDefaultBranch = false\n{line}\nprint options").out
    assert project.bash(f'set -- {options}; printf %s "$5"').out == word


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (OLD, old_workflow("cd backend && pytest --splits 2 && cd ..")),
        (OLD, old_workflow("cd backend\npytest --splits 2")),
        (OLD, {"jobs": {"t": {"steps": [{"run": "pytest --splits 2", "working-directory": "./backend/"}]}}}),
        (OLD, {"defaults": {"run": {"working-directory": "backend"}}, **old_workflow("pytest --splits 2")}),
        (".gitlab-ci.yml", "t: {before_script: [cd backend], script: [pytest --splits 2]}"),
        ("Jenkinsfile", "dir('backend') {\n  sh 'pytest --splits 2'\n}"),
    ],
)
def test_an_old_command_is_taken_over_only_in_its_own_folder(project, file, content):
    project.write(file, content)
    project.write("backend/requirements.txt", "")
    assert "runs in backend. Run `init` there" in project.refused("init", "--ci", "github")
    project("init", "--ci", "github", cwd="backend")
    written = yaml.safe_load(project.read(GITHUB))["jobs"]["tests"]["with"]
    assert (written["working-directory"], written["plan"]) == ("backend", f"--splits=2 {CHUNKS}")


@pytest.mark.parametrize("is_set_up", [False, True])
def test_python_m_pytest_still_imports_from_the_working_directory(project, is_set_up):
    project.write(OLD, old_workflow("python -m pytest --splits 1 --group 1"))
    project.write("library.py", "")
    project.tests("tests/test_a.py", "test_a", body="import library")
    if is_set_up:
        project("init")
    project("init", "--ci", "github")
    project("run", "--splits", 1)

    project.write("shardctl.yaml", "together: [tests]")
    assert "1. Add `launcher: [python, -m]`" in project("init", "--ci", "github").out


@pytest.mark.parametrize(
    "rules", ["rules: [if: $CI_MERGE_REQUEST_IID]", "rules: [changes: [a]]", "only: [x]"]
)
def test_the_shards_run_wherever_the_old_job_may_have(project, rules):
    theirs = f"stages: [build, check]\nold: {{stage: check, script: [pytest --splits 2], {rules}}}"
    project.write(".gitlab-ci.yml", theirs)
    assert "run in merge request pipelines too" in project("init", "--ci", "gitlab").out
    assert yaml.safe_load(project.read(".gitlab-ci.yml"))["include"] == [{"local": ".gitlab/shardctl.yml"}]
    assert yaml.safe_load(project.read(".gitlab/shardctl.yml"))[".shardctl:shard"]["stage"] == "check"


def test_the_old_jobs_installs_pythons_and_systems_are_taken_over(project):
    project.write("pyproject.toml", "[project.optional-dependencies]\ntest = []")
    matrix = {
        "python-version": ["3.9", "3.10", "3.13"],
        "os": ["ubuntu-latest", "macos-15"],
        "group": [1],
        "db": ["a"],
    }
    steps = [
        {"run": "pip install -U pip && uv pip install --system -e '.[all]' # everything"},
        {"if": "runner.os == 'Windows'", "run": "pip install pywin32"},
        {"run": "pip install 'db==${{ matrix.db }}'\npytest --splits 2 && pytest -m serial"},
    ]
    jobs = {
        "lint": {"steps": [{"run": "pip install ruff"}]},
        "t": {"strategy": {"matrix": matrix}, "steps": steps},
    }
    project.write(OLD, {"jobs": jobs})
    printed = project("init", "--ci", "github").out
    named = [line.strip() for line in printed.splitlines() if line.startswith(" " * 7)]
    assert named == [
        "pip install pywin32",
        "pip install 'db==${{ matrix.db }}'",
        "pytest -m serial",
    ]
    assert "matrix also has db, Python 3.9 (too old" in printed
    written = yaml.safe_load(project.read(GITHUB))["jobs"]["tests"]
    assert written["with"]["install"] == "pip install -U pip && pip install uv && uv pip install -e '.[all]'"
    assert written["strategy"]["matrix"] == {"python": ["3.10", "3.13"], "os": ["ubuntu-latest", "macos-15"]}


def test_an_old_job_that_installs_only_a_part_adds_to_the_guess(project):
    project.write("requirements.txt", "")
    job = {"image": "python:3.12-slim", "script": ["pip install pytest-split", "pytest --cov --splits 2"]}
    project.write(".gitlab-ci.yml", {"t": job})
    guess = "pip install -r requirements.txt && pip install pytest-cov"
    assert inputs(project)["install"] == f"{guess} && pip install pytest-split"
    assert 'python: ["3.12"]' in project.read(GITHUB)


def test_a_command_that_cannot_be_read_is_named(project):
    project.write(OLD, "jobs:\n\tt: pytest --splits 2")
    project.write("noxfile.py", "session.run('pytest', '--splits', '2')")
    printed = project("init", "--ci", "github").out
    assert f"found --splits in {OLD}, but could read no command" in printed
    assert "found --splits in noxfile.py" in printed


def test_the_minimum_of_a_job_that_combines_is_taken_over(project):
    workflow = old_workflow("pytest --cov --cov-fail-under=0 --splits 2")
    project.write(OLD, workflow)
    assert inputs(project)["plan"].endswith("-- --cov")  # so that coverage's own setting holds

    workflow["jobs"]["cover"] = {"steps": [{"run": "coverage combine && coverage report --fail-under=90.5"}]}
    project.write(OLD, workflow)
    assert inputs(project)["plan"].endswith("-- --cov --cov-fail-under=90.5")

    project.write(OLD, project.read(OLD).replace("pytest --cov", "coverage run -m pytest"))
    assert "requires 90.5% of coverage" in project("init", "--ci", "github", "--force").out


@pytest.mark.parametrize(("splits", "stage"), [(48, "test"), (49, ".post")])
def test_gitlabs_verdict_needs_no_more_jobs_than_it_may(project, splits, stage):
    printed = project("init", "--ci", "gitlab", "--splits", splits).out
    verify = yaml.safe_load(project.read(".gitlab-ci.yml"))["shardctl:verify"]
    assert verify["stage"] == stage
    assert ("the verdict is in .post" in printed) == ("needs" not in verify) == (stage == ".post")
