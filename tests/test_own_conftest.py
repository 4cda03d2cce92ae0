"""examples/own-conftest, whose conftest applies lists and waivers itself, on every path to a shard."""

import json
import re

import pytest
from support import WAIVES, ran, verified, without_plugins

STAGE = "H100-PyTorch"
LIST = "lists/h100.txt"
FP8, FP16 = (f"test_models.py::test_generate[{precision}]" for precision in ("fp8", "fp16"))
START, RESTART = (f"test_models.py::TestServer::test_{name}" for name in ("start", "restart"))
SMALL, LARGE = (f"test_models.py::test_load[{size}]" for size in ("small", "large"))
ENTRY = "test_unittests.py::test_unittests_v2[unittest/io]"
INNER = "unittest/io/test_files.py::test_locking"
AS_WAIVED = {
    FP8: "SKIPPED",
    FP16: "SKIPPED",
    START: "PASSED",
    RESTART: "SKIPPED",
    SMALL: "PASSED",
    LARGE: "XFAIL",
    ENTRY: "PASSED",
}


@pytest.fixture
def example(project):
    project.copy_example("own-conftest")
    project.commit()
    return project


@pytest.fixture
def one_shard(example):
    """It starts no inner pytest, nor one for ISOLATION, and so is quicker."""
    edit(example, "shardctl.yaml", "splits: 2", "splits: 1")
    edit(example, LIST, "unittest/io\n", "")
    edit(example, LIST, " ISOLATION", "")
    example.commit()
    return example


def edit(project, name, old, new):
    assert old in project.read(name)
    project.write(name, project.read(name).replace(old, new))


def commands(project, *args):
    return project("command", "--stage", STAGE, "--format", "shell", *args).lines


def outcomes(project, lines, more="", code=0, env=None):
    """Of each test, without its prefix. No command may warn of anything."""
    found = {}
    for line in lines:
        out = project.bash(line.replace(" pytest ", f" pytest -v {more} "), code=code, env=env).out
        assert "warning: " not in out
        assert "no such tests" not in out
        found |= {test.partition("/")[2]: outcome for test, outcome in ran(out).items()}
    return found


def bots_commands(project, comment):
    matrix = project("bot", comment, "--format", "matrix", "--record", "results").json
    return [job["command"] for job in matrix["include"]]


def test_from_a_trial_to_the_audit_and_from_unwaive_to_verify(example):
    trial = outcomes(example, bots_commands(example, "/bot run --bug 101"))
    assert trial == AS_WAIVED | {FP8: "PASSED", FP16: "PASSED"}
    verified(example, "results", code=0)
    example("waivers", "audit", "results", "--offline", "--collect", "--min-runs=1", "--prune", code=None)
    assert re.findall(r"/(\d+)\)", example.read(WAIVES)) == ["102", "105", "103"]

    example.bash("rm -r results output")
    assert outcomes(example, commands(example, "--record", "results")) == trial
    verified(example, "results", code=0)
    comment = re.search("/bot run .*", example("unwaive", 102).out)[0]
    assert "no longer waived" in str(verified(example, "results")["problems"])
    assert outcomes(example, bots_commands(example, comment))[RESTART] == "PASSED"
    verified(example, "results", code=0)


def test_a_waiver_inside_an_entry_is_passed_on_lifted_and_missed_by_verify(example):
    example.write(LIST, "unittest/io\n")
    edit(example, "shardctl.yaml", "splits: 2", "splits: 1")
    example.commit()
    example("waivers", "check", "--collect")
    lines = commands(example, "--record", "results")
    assert outcomes(example, lines) == {ENTRY: "PASSED"}
    verified(example, "results", code=0)
    example("unwaive", 103)
    assert ENTRY in str(verified(example, "results")["problems"])

    example.git("checkout", WAIVES)
    lifted = outcomes(
        example, lines, env={"PYTEST_ADDOPTS": f"{without_plugins()} --shardctl-run-bug=103"}, code=1
    )
    assert lifted[ENTRY] == "FAILED"
    example("unwaive", 103)
    example("waive", 7, "--junit", f"output/{STAGE}-1/unittest-io.xml")
    assert f"\n{INNER} SKIP" in example.read(WAIVES)


def test_an_entrys_pass_does_not_prune_a_waiver_that_applies_inside_another(example):
    file = "unittest/io/test_files.py"
    edit(example, f"tests/{file}", "raise", "assert")
    example.write(LIST, f"{file}\nunittest/io -k reading\n")
    example.write(WAIVES, f"{file} SKIP (1)\n")
    example.commit()
    outcomes(example, bots_commands(example, "/bot run --bug 1"))
    example.write(LIST, f"{file}\n")  # the results alone must tell
    done = example("waivers", "audit", "results", "--offline", "--min-runs=1", "--prune", code=None)
    assert "what ran inside test_unittests.py::test_unittests_v2[unittest/io -k reading]" in done.err
    assert file in example.read(WAIVES)


@pytest.mark.parametrize("way", ["--no-guard", "plan", "setup_aware"])
def test_every_way_waives_and_lifts_the_same(one_shard, way):
    edit(one_shard, WAIVES, "full:sm90", "full:H100-PyTorch-1")
    if way == "plan":
        one_shard("plan", "--stage", STAGE, "-o", "plan.json")
        lines = one_shard("command", "--plan", "plan.json", "--format", "shell").lines
    elif way == "setup_aware":
        edit(one_shard, "shardctl.yaml", "splits: 1", "splits: 1\n    splitting-algorithm: setup_aware")
        lines = commands(one_shard)
    else:
        edit(one_shard, LIST, " TIMEOUT (10)", "")
        lines = commands(one_shard, way)
    waived = AS_WAIVED | {START: "SKIPPED"}
    del waived[ENTRY]
    assert outcomes(one_shard, lines, "-p no:shardctl" * (way == "--no-guard")) == waived
    lifted = outcomes(one_shard, lines, "--shardctl-run-bug=104 --shardctl-run-bug=101", code=1)
    assert lifted == waived | {FP8: "PASSED", FP16: "PASSED", LARGE: "FAILED"}


def test_the_examples_stages_are_clean(example):
    example("stages", "check")


def test_the_bot_tries_a_bug_that_only_the_list_names(example):
    (line,) = bots_commands(example, "/bot run --bug 104")
    assert outcomes(example, [line], code=1)[LARGE] == "FAILED"


def test_run_applies_the_same(example):
    example("run", "--stage-list", STAGE)
    assert verified(example, ".shardctl/latest", code=0)["failed"] == []
    assert "3 skipped" in example("report", ".shardctl/latest").out


def test_the_machines_tag_and_lifted_waivers_hold_under_xdist(one_shard):
    on_sm90 = {"SHARDCTL_PLATFORM": "sm90"}
    lines = commands(one_shard)
    out = one_shard.bash(f"{lines[0]} -n 2 --shardctl-run-bug 101", env=on_sm90).out
    assert "3 passed, 2 skipped, 1 xfailed" in out


def test_a_conftest_that_reads_its_waivers_at_once_runs_a_lifted_test_too(one_shard):
    conftest = "tests/integration/conftest.py"
    edit(one_shard, conftest, 'by_id(read(config, "--waives-file"))', "config.early")
    early = 'def pytest_configure(config): config.early = by_id(read(config, "--waives-file"))'
    one_shard.write(conftest, one_shard.read(conftest) + early)
    assert outcomes(one_shard, commands(one_shard), "--shardctl-run-waived", code=1)[FP8] == "PASSED"


def test_a_node_needs_only_the_files_that_its_command_names(one_shard):
    lines = commands(one_shard)
    (one_shard / WAIVES).unlink()
    found = outcomes(one_shard, lines, "--shardctl-run-bug=101")
    assert (found[FP8], found[RESTART]) == ("PASSED", "SKIPPED")


def test_a_pipelines_own_files_are_read_and_its_platforms_kept(one_shard):
    one_shard.write("l.txt", f"{FP8}\n{START}\n{RESTART} SKIP (3)\n{SMALL} SKIP (4)\n")
    one_shard.write("w.txt", f"test_models.py::test_generate SKIP (1)\nfull:A10/{START} SKIP (2)\n")
    line = "cd tests/integration; pytest --test-list=../../l.txt --waives-file=../../w.txt --test-prefix=A10"
    assert outcomes(one_shard, [line])[FP8] == "PASSED"
    found = outcomes(one_shard, [line], "--shardctl-run-bug=3")
    assert found == {FP8: "SKIPPED", START: "SKIPPED", RESTART: "PASSED", SMALL: "SKIPPED"}


def test_an_existing_commands_list_is_written_anew_only_if_it_must_be(one_shard):
    command = "pytest --test-list=../../l.txt --test-prefix=A --splits 1 --group 1"
    asked = ("command", "--pytest-command", command, "--format", "shell")
    one_shard.write("l.txt", f"{SMALL} TIMEOUT(5)\n")
    assert "tests.txt" not in one_shard(*asked, cwd="tests/integration").out
    one_shard.write("l.txt", f"{SMALL} TIMEOUT(5)\ntest_models.py::TestServer\n")
    line = one_shard(*asked, cwd="tests/integration").out
    assert list(outcomes(one_shard, [f"cd tests/integration; {line}"])) == [SMALL, START, RESTART]


@pytest.mark.parametrize("algorithm", ["least_duration", "setup_aware"])
def test_the_conftests_list_hides_no_new_test(one_shard, algorithm):
    edit(one_shard, "shardctl.yaml", "splits: 1", f"splits: 1\n    splitting-algorithm: {algorithm}")
    (line,) = commands(one_shard)
    edit(one_shard, "tests/integration/test_models.py", '"fp16"]', '"fp16", "fp4"]')
    assert "refused to start" in one_shard.bash(line, code=2).err


def test_a_function_whose_cases_come_from_a_fixture_is_spelt_out(one_shard):
    source = "import pytest\n@pytest.fixture(params=[1, 2])\ndef n(request): pass\ndef test_n(n): pass"
    one_shard.write("tests/integration/test_n.py", source)
    one_shard.write(LIST, f"full:H100/test_n.py::test_n\nfull:A10/{FP8}\n")
    assert list(outcomes(one_shard, commands(one_shard))) == ["test_n.py::test_n[1]", "test_n.py::test_n[2]"]


@pytest.mark.parametrize(
    ("entries", "waivers", "option", "cause"),
    [
        ("test_odd.py", "", "--format=shell", "cuts a line at #"),
        ("unittest/io", "unittest/io/t.py::t[a#b] SKIP (1)", "--format=shell", "cuts a line at #"),
        ("test_models.py", "", "--assume-functions", "matches ids exactly"),
        (f"{FP8} XFAIL (1) TIMEOUT (5)", "", "--no-guard", "one marker on a line"),
        (f"{FP8} TIMEOUT (0.5)", "", "--no-guard", "whole minutes"),
        (FP8, f"full:sm90/{FP8} SKIP (1)", "--no-guard", "only a machine knows"),
    ],
)
def test_what_the_parser_cannot_be_told_is_refused(one_shard, entries, waivers, option, cause):
    source = "import pytest\n@pytest.mark.parametrize('a', ['#1'])\ndef test_a(a): pass"
    one_shard.write("tests/integration/test_odd.py", source)
    one_shard.write(LIST, entries)
    one_shard.write(WAIVES, waivers)
    assert cause in one_shard.refused("command", "--stage", STAGE, option)


def test_without_a_list_select_names_ids_as_each_shard_runs_them(example):
    edit(example, "shardctl.yaml", f"    test-list: {LIST}\n", "    args: [-k, TestServer]\n")
    example.write(WAIVES, "test_models.py::TestServer XFAIL (do not SKIP it (yet))\n")
    really_ran = ran(example.bash(f"{commands(example)[1]} -v").out)
    assert set(really_ran.values()) == {"XPASS"}
    assert example("select", "--stage", f"{STAGE}-2").lines == list(really_ran)


@pytest.mark.parametrize("is_stamped", [True, False])
def test_junit_with_a_prefix_is_read_everywhere(example, is_stamped):
    edit(example, LIST, " ISOLATION", "")
    example.commit()
    example("plan", "--stage", STAGE, "-o", "output/plan.json")
    outcomes(example, example("command", "--plan", "output/plan.json", "--format", "shell").lines)
    for file in (example / "output").rglob("*.xml"):
        if not is_stamped:
            file.write_text(file.read_text().partition("<!-- shardctl")[0])
    verified(example, "output", "--plan", "output/plan.json", code=0)
    assert f"101: {FP16}" in example("report", "output").out.replace(f"{FP8}, ", "")
    example("durations", "update", "output", "--durations-path", "output/d.json")
    assert json.loads(example.read("output/d.json")).keys() == {START, SMALL, ENTRY}


def test_the_audit_reads_junit_with_a_prefix(one_shard):
    outcomes(one_shard, commands(one_shard), "--shardctl-run-bug=101")
    audit = ("waivers", "audit", "--offline", "--min-runs=1", "output")
    assert "passed in every run" in one_shard(*audit, code=None).out
    one_shard.write("output/other.xml", junit((f"{STAGE}-1.test_models", "test_generate[fp8]")))
    assert "it failed in output/other.xml" in one_shard(*audit, code=None).err


def junit(*cases):
    failed = "".join(f'<testcase classname="{c}" name="{name}"><failure/></testcase>' for c, name in cases)
    return f"<testsuite>{failed}</testsuite>"


def test_any_prefix_comes_off_but_no_folders_name(project):
    project.tests("test_a.py", "test_a", "test_b")
    project.tests("old/test_other.py", "test_a")
    project.write("merged.xml", junit(("cu12.8-1.test_a", "test_a"), ("cu13.0-2.test_a", "test_b")))
    project("waive", 1, "--junit", "merged.xml")
    assert project.read(WAIVES) == "test_a.py::test_a SKIP (1)\ntest_a.py::test_b SKIP (1)\n"
    project.write("gone.xml", junit(("old.test_a", "test_a")))
    assert "no test file here fits" in project.refused("waive", 1, "--junit", "gone.xml")


@pytest.mark.parametrize("guard", [(), ("--no-guard",)])
def test_a_later_and_narrower_line_beats_the_first_and_the_waivers_file(one_shard, guard):
    one_shard.write(LIST, f"test_models.py::test_generate\n{FP16} XFAIL (9)\n")
    assert outcomes(one_shard, commands(one_shard, *guard)) == {FP8: "SKIPPED", FP16: "XPASS"}


def test_without_the_guard_an_assumed_function_is_refused_if_it_is_seen_to_be_wide_or_else_noted(one_shard):
    args = ("command", "--stage", STAGE, "--no-guard", "--assume-functions")
    for wide in ("test_models.py::test_generate", "test_models.py::TestServer"):
        one_shard.write(LIST, wide)
        assert f"none of the tests in {wide}" in one_shard.refused(*args)
    (one_shard / "tests/integration/test_models.py").unlink()
    assert "nothing will notice" in one_shard(*args).err
    one_shard.write(LIST, FP8)
    assert "nothing will notice" not in one_shard(*args).err


def test_a_waiver_inside_an_entry_is_flagged_if_the_conftest_takes_no_waivers(example):
    edit(example, "shardctl.yaml", "  waives-file-option: --waives-file\n", "")
    found = example("which", INNER)
    assert "SKIP" not in found.out
    assert "waives-file-option" in found.err
    assert f"{INNER} runs inside" in example("stages", "check", "--no-collect", code=1).out


@pytest.mark.parametrize("listed", ["unittest/io", "unittest/io/"])
def test_a_slash_after_a_mapped_folder_makes_no_difference(one_shard, listed):
    one_shard.write(LIST, listed)
    one_shard("waive", 1, "unittest/io/")
    assert "unittest/io SKIP" in one_shard.read(WAIVES)
    for waived in ("unittest/io", "unittest/io/"):
        one_shard.write(WAIVES, f"{waived} SKIP (1)\n")
        assert list(outcomes(one_shard, commands(one_shard)).values()) == ["SKIPPED"]
        assert "SKIP" in one_shard("which", waived).out
        one_shard("unwaive", 1, waived)
        assert "unittest" not in one_shard.read(WAIVES)


def test_a_mapped_name_that_is_no_path_and_in_no_list_cannot_be_waived(example):
    assert "unittest/i does not exist" in example.refused("waive", 1, "unittest/i")
    example.write(WAIVES, "unittest/i SKIP (1)\n")
    example("waivers", "check", code=1)
    example("waivers", "check", "--collect", code=1)
    example.write(LIST, "unittest/i TIMEOUT (1)")
    example("waivers", "check")
