"""Waivers in real pytest runs."""

import pytest
from support import WAIVES, ran

SOURCE = """
    import pytest
    @pytest.mark.parametrize("x", [1, 2])
    def test_a(x): pass
    def test_ab(): pass
    def test_bad(): assert 0
    def test_flaky(): pass
    class TestC:
        def test_1(self): pass
        def test_2(self): assert 0
"""
WAIVERS = """
    dir SKIP (1)
    full:GB300/sub/test_t.py::test_ab SKIP (2)
    sub/test_t.py::TestC SKIP (3)
    sub/test_t.py::TestC::test_2 XFAIL (4)
    sub/test_t.py::test_a SKIP (7)
    sub/test_t.py::test_bad UNSTABLE (5)
    sub/test_t.py::test_flaky UNSTABLE (5)
"""


@pytest.fixture
def suite(project):
    project.write("sub/test_t.py", SOURCE)
    project.tests("dir/deep/test_d.py", "test_d")
    project.tests("dir2/test_e.py", "test_e")
    project.write(WAIVES, WAIVERS)
    return project


def outcomes_by_name(output):
    """From the output of `pytest -v`, by each test's own name."""
    return {test.rpartition("::")[2]: outcome for test, outcome in ran(output).items()}


def test_the_most_specific_waiver_wins(suite):
    done = suite.pytest("-v", "-o", "xfail_strict=true", "--shardctl-platform=B300")
    assert outcomes_by_name(done.out) == {
        "test_d": "SKIPPED",  # by its folder
        "test_e": "PASSED",  # dir2 is not in dir
        "test_a[1]": "SKIPPED",
        "test_a[2]": "SKIPPED",
        "test_ab": "PASSED",  # not a case of test_a, and B300 is not GB300
        "test_bad": "XFAIL",
        "test_flaky": "XPASS",
        "test_1": "SKIPPED",  # by its class
        "test_2": "XFAIL",  # its own waiver beats that of its class
    }
    assert "shardctl: 6 waivers on B300 from waivers/waives.txt" in done.out
    assert "SKIPPED (waived: 7)" in done.out
    assert "7: 2 tests skipped" in done.out


def test_they_apply_from_any_folder_and_under_xdist(suite):
    assert outcomes_by_name(suite.pytest("-v", cwd="sub").out)["test_1"] == "SKIPPED"
    assert outcomes_by_name(suite.pytest("-v", "project/sub", cwd="..").out)["test_1"] == "SKIPPED"
    assert "7 tests waived" in suite.pytest("-n", 2).out


def test_platforms_come_from_an_option_the_environment_or_a_marker(suite):
    one_test = ("-v", "sub/test_t.py::test_ab")
    assert "SKIPPED" in suite.pytest(*one_test, "--shardctl-platform=sm90,GB300").out
    assert "SKIPPED" in suite.pytest(*one_test, env={"SHARDCTL_PLATFORM": "GB300"}).out
    suite.write("shardctl.yaml", 'platforms: {GB300: python_version >= "3"}')
    done = suite.pytest(*one_test)
    assert "SKIPPED" in done.out
    assert "warning" not in done.out


def test_waived_tests_can_be_run(suite):
    outcomes = outcomes_by_name(suite.pytest("-v", "--shardctl-run-bug=#7", "--shardctl-run-bug=99").out)
    assert outcomes["test_a[1]"] == "PASSED"  # waived for bug 7
    assert outcomes["test_1"] == "SKIPPED"  # waived for bug 3
    assert "2 failed, 7 passed" in suite.pytest("--shardctl-run-waived", code=1).out


def test_waivers_never_change_a_shard_and_select_shows_them(suite):
    options = ("--splits", 2, "--group", 1, "--splitting-algorithm=least_duration")
    plain = suite.collected(*options, "-m", "not skip", "-p", "no:shardctl")
    tests = suite("select", *options, "--format=json", "--", "-m", "not skip").json["tests"]
    assert [test["id"] for test in tests] == plain == suite.collected(*options, "-m", "not skip")
    assert {test["waiver"]["bug"] for test in tests if test["waiver"]} == {"1", "3", "5", "7"}
    assert "waived: sub/test_t.py::TestC::test_1 SKIP (3)" in suite("select", *options).err


def test_a_dead_waiver_only_warns_and_a_broken_file_stops_the_run(suite):
    suite.write(WAIVES, "gone.py SKIP (1)\nsub/test_t.py::test_a[3] SKIP (1)\n")
    output = suite.pytest("-W", "error", "-k", "test_ab").out
    assert "waives.txt:1: gone.py matches no test" in output
    assert "waives.txt:2: " in output
    suite.write(WAIVES, "<<<<<<< ours\n")
    assert "waives.txt:1: conflict marker" in suite.pytest(code=2).err


def test_odd_ids_are_skipped_exactly(project):
    odd = ["a b", "#", "a] SKIP (x)", "] # [", "[", '"q"', "\\n", "\xe9", " ", "", "a::b", "a/b", "x SKIP"]
    lookalikes = [f"{text}." for text in odd]
    mark = f"@pytest.mark.parametrize('x', {odd + lookalikes!r})"
    project.write("test_o.py", f"import pytest\n{mark}\ndef test_o(x): pass")
    ids = project.collected()
    odd_ids = ids[: len(odd)]
    lookalike_ids = ids[len(odd) :]

    project("waive", 1, *odd_ids)
    project("waivers", "check", "--collect")
    outcomes = ran(project.pytest("-v").out)
    assert [test for test, outcome in outcomes.items() if outcome == "PASSED"] == lookalike_ids

    project("unwaive", 1, "-", stdin="\n".join(odd_ids))
    assert project.read(WAIVES) == ""
