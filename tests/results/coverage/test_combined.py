"""The coverage of all shards together, beside that of one pytest without shards."""

import json
import shutil

import pytest
from support import Scratch, verified, without_plugins

LIBRARY = """
    def first(number):
        if number:
            return 1
        return 2
    def second():
        return 3
    def unused():
        return 4
"""
TESTS = """
    import lib
    def test_first():
        assert lib.first(1) and lib.first(0)
    def test_second():
        assert lib.second()
"""


@pytest.fixture
def suite(project, monkeypatch):
    """Its tests cover 7 of 8 lines together, and at most 6 apart."""
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins("pytest_cov"))
    project.write("pytest.ini", "[pytest]\npythonpath = .")
    project.write("lib/__init__.py", LIBRARY)
    project.write("test_a.py", TESTS)
    project.commit()
    return project


def run_commands(project, *args, options=("--splits", 2, "--combine"), code=0):
    for line in project("command", *options, "--record", "results", "--format", "shell", "--", *args).lines:
        project.bash(line, code=code)


def problems(project, *args):
    return " ".join(verified(project, "results", *args)["problems"])


@pytest.mark.parametrize(
    ("config", "args"),
    [
        ("", ["--cov=lib"]),
        ("", ["--cov=.", "--cov-branch"]),
        ("", ["--cov=lib", "-n2"]),
        ("[run]\nsource = lib\nrelative_files = true\nbranch = true\ndata_file = out/data", ["--cov"]),
        ("[run]\nparallel = true\n[report]\nprecision = 2\nexclude_also = def unused", ["--cov=lib"]),
    ],
)
def test_run_gives_the_reports_of_a_pytest_without_shards(suite, config, args):
    suite.write(".coveragerc", config)
    args = [*args, "--cov-report=json:out.json", "--cov-report=term-missing"]
    whole = suite.pytest(*args).out
    expected = json.loads(suite.read("out.json"))["files"]
    (suite / "out.json").unlink()
    table = suite("run", "--splits", 2, "--", *args).out.partition("\n\n")[0]
    assert table.startswith("Name")
    assert table in whole
    assert json.loads(suite.read("out.json"))["files"] == expected
    assert json.loads(suite.bash("coverage json -q -o -").out)["files"] == expected


def test_every_kind_of_report_is_written(suite):
    kinds = ["html", "xml", "json", "lcov", "annotate:notes", "markdown", "markdown-append:out/summary.md"]
    run_commands(suite, "--cov=lib", *(f"--cov-report={kind}" for kind in kinds))
    assert not (suite / "htmlcov").exists()
    combined = suite("coverage", "results", "--format", "json").json
    assert combined["total"] == 87.5
    files = [".coverage", "htmlcov", "coverage.xml", "coverage.json", "coverage.lcov", "notes", "coverage.md"]
    assert combined["written"] == [*files, "out/summary.md"]
    assert all((suite / name).exists() for name in combined["written"])


@pytest.mark.parametrize(
    ("config", "args", "code"),
    [
        ("", ["--cov-fail-under=88"], 0),  # 87.5 is rounded
        ("", ["--cov-fail-under=89"], 1),
        ("[report]\nprecision = 1", ["--cov-fail-under=88"], 1),
        ("[report]\nfail_under = 89", [], 1),
        ("[report]\nfail_under = 89", ["--cov-fail-under=0"], 0),
        ("", ["--cov-fail-under=89", "--no-cov"], 0),
    ],
)
def test_the_minimum_holds_for_the_whole_as_it_does_without_shards(suite, config, args, code):
    suite.write(".coveragerc", config)
    suite.pytest("--cov=lib", *args, code=code)
    suite("run", "--splits", 3, "--", "--cov=lib", *args, code=code)
    suite("verify", ".shardctl/latest", code=code)


def test_without_combine_each_shard_answers_for_itself_and_still_keeps_its_data(suite):
    run_commands(
        suite, "--cov=lib", "--cov-fail-under=80", "--cov-report=xml", options=("--splits", 2), code=1
    )
    assert (suite / "coverage.xml").exists()
    assert (suite / ".coverage").exists()
    assert suite("coverage", "results", "--format", "json").json["total"] == 87.5
    assert "--combine needs --record" in suite.refused("command", "--splits", 2, "--combine")


def test_asking_for_a_shard_leaves_the_users_coverage_alone(suite):
    before = suite.write(".coverage", "of an earlier run")
    suite(
        "select", "--splits", 2, "--group", 1, "--", "--cov=lib", "--cov-report=html", "--cov-fail-under=99"
    )
    assert before.read_text() == "of an earlier run"
    assert not (suite / "htmlcov").exists()


def test_a_report_that_cannot_be_written_costs_no_verdict(suite):
    done = suite("run", "--splits", 2, "--", "--cov=lib", "--cov-report=markdown:test_a.py/report.md")
    assert "not combined: cannot use test_a.py" in done.err
    assert "PASSED" in done.out


def test_cov_append_loses_nothing(suite):
    suite.pytest("--cov=lib", "-k", "first")
    run_commands(suite, "--cov=lib", "--cov-append", "-k", "second", options=("--splits", 1))
    assert suite.bash("coverage report --format=total").out == "88\n"


def test_shards_may_have_had_other_checkouts(suite, tmp_path):
    suite.write(".gitignore", "lib/generated.py")
    suite.commit()
    elsewhere = Scratch(shutil.copytree(suite.root, tmp_path / "elsewhere"))
    elsewhere.write("lib/generated.py", "def never():\n    return 5")
    run_commands(elsewhere, "--cov=lib", "--cov-fail-under=80")
    shutil.copytree(elsewhere / "results", suite / "results")
    assert "measured files that are not here: lib/generated.py" in problems(suite)
    shutil.copy(elsewhere / "lib/generated.py", suite / "lib")
    shutil.rmtree(elsewhere.root)
    assert "coverage is 70%, under the 80%" in problems(suite)


@pytest.mark.parametrize(
    "damage", ["rm -r {}", "rm {}/data", "echo junk > {}/data", ": > {}/data", "echo [ > {}/*.json"]
)
def test_lost_data_is_never_green(suite, damage):
    run_commands(suite, "--cov=lib", "--cov-fail-under=10")
    suite("verify", "results")
    (folder,) = (suite / "results").glob("shard-2-*.coverage")
    suite.bash(damage.format(folder))
    assert "coverage is unknown, and must be 10%" in problems(suite)


def test_stages_count_together_and_a_part_of_one_is_not_judged(suite):
    args = ["--cov=lib", "--cov-fail-under=85"]
    stages = [
        {"name": "A", "splits": 2, "args": [*args, "-kfirst"]},
        {"name": "B", "args": ["--cov=./lib/", args[1], "-ksecond"]},
    ]
    suite.write("shardctl.yaml", {"stages": stages})
    assert "coverage is 88%" in suite("run", "--stage-list", "*").err
    assert "only some shards were asked for" in suite("run", "--stage-list", "A-1").err
    assert "coverage is 75%" in suite("run", "--stage-list", "A", code=1).out


def test_each_environment_must_reach_the_minimum_by_itself(suite):
    for tag, test in (("cuda", "first"), ("rocm", "second")):
        options = ("--splits", 1, "--combine", "--platform", tag)
        run_commands(suite, "--cov=lib", "--cov-fail-under=85", "-k", test, options=options)
    assert problems(suite).count("under the 85%") == 2


def test_reruns_make_up_for_the_coverage_of_a_shard_that_died(suite):
    dies_once = (
        "def test_third():\n    if not os.path.exists('died'):\n        open('died', 'w')\n        os.abort()"
    )
    suite.write("test_b.py", f"import os\n{dies_once}")
    suite("run", "--splits", 1, "--", "--cov=lib", "--cov-fail-under=85", code=1)
    assert "coverage is 88%" in suite("run", "--rerun").err


def test_an_attempt_that_was_replaced_adds_nothing(suite, monkeypatch):
    suite.write(
        "test_b.py", "import lib, os\ndef test_b():\n    assert os.environ.get('OK') or not lib.unused()"
    )
    options = ("--splits", 1, "--record", "results", "--combine", "--format", "shell")
    command = suite("command", *options, "--", "--cov=lib", "--cov-fail-under=95").out
    suite.bash(command, code=1)
    suite.bash(command, env={"OK": "1"})
    assert "coverage is 88%" in problems(suite)

    suite("run", "--splits", 1, "--", "--cov=lib", "--cov-fail-under=95", code=1)
    monkeypatch.setenv("OK", "1")
    assert "coverage is 88%" in suite("run", "--rerun", code=1).out


def test_a_file_that_only_the_shards_python_can_parse_is_not_left_out(suite):
    suite.write("lib/newer.py", "syntax of a later Python")
    run_commands(suite, "--cov=lib", "--cov-fail-under=80")
    suite("verify", "results")  # no more than pytest-cov can this Python count it
    suite.bash("""sed -i 's/"python": "3\\.[0-9]*"/"python": "3.99"/' results/*.jsonl""")
    assert "Couldn't parse" in problems(suite)


def test_a_temporary_file_that_was_measured_is_not_left_out(suite):
    suite.write("pytest.ini", "[pytest]\npythonpath = .\ntmp_path_retention_count = 0")
    source = "(tmp_path / 'made.py').write_text('x = 1'); runpy.run_path(str(tmp_path / 'made.py'))"
    suite.write("test_b.py", f"import runpy\ndef test_b(tmp_path): {source}")
    run_commands(suite, "--cov", "--cov-fail-under=1")
    assert "made.py. Build and install" in problems(suite)
    suite("coverage", "results")


def test_contexts_hold_no_secret(suite, monkeypatch):
    monkeypatch.setenv("TOKEN", "open-sesame")
    suite.write("shardctl.yaml", "pytest: {secrets: [TOKEN]}")
    mark = "@pytest.mark.parametrize('token', [os.environ['TOKEN']])"
    suite.write("test_b.py", f"import lib, os, pytest\n{mark}\ndef test_b(token): lib.unused()")
    suite("run", "--splits", 2, "--", "--cov=lib", "--cov-context=test")
    suite.run("grep", "-rq", "open-sesame", ".shardctl", ".coverage", code=1)
    suite.run("grep", "-qF", "test_b[***]|run", ".coverage")


def test_a_subprocess_with_an_environment_of_its_own_counts(suite):
    suite.write(".coveragerc", "[run]\nparallel = true\nsource = lib")
    suite.write("script.py", "import lib\nlib.unused()")
    child = "subprocess.run([sys.executable, '-m', 'coverage', 'run', 'script.py'], env={}, check=True)"
    suite.write("test_b.py", f"import subprocess, sys\ndef test_b(): {child}")
    suite("run", "--splits", 2, "--", "--cov", "--cov-fail-under=100")
    assert not list(suite.root.glob(".coverage.*"))
