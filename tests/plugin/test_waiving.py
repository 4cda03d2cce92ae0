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


def short(output):
    return {test.rpartition("::")[2]: outcome for test, outcome in ran(output).items()}


def test_the_most_specific_waiver_wins(suite):
    done = suite.pytest("-v", "-o", "xfail_strict=true", "--shardctl-platform=B300")
    skipped = dict.fromkeys(["test_d", "test_a[1]", "test_a[2]", "test_1"], "SKIPPED")
    others = {
        "test_e": "PASSED",
        "test_ab": "PASSED",
        "test_bad": "XFAIL",
        "test_flaky": "XPASS",
        "test_2": "XFAIL",
    }
    assert short(done.out) == skipped | others
    assert "shardctl: 6 waivers on B300 from waivers/waives.txt" in done.out
    assert "SKIPPED (waived: 7)" in done.out and "7: 2 tests skipped" in done.out


def test_they_apply_from_any_folder_and_under_xdist(suite):
    assert short(suite.pytest("-v", cwd="sub").out)["test_1"] == "SKIPPED"
    assert short(suite.pytest("-v", "project/sub", cwd="..").out)["test_1"] == "SKIPPED"
    assert "7 tests waived" in suite.pytest("-n", 2).out


def test_platforms_come_from_an_option_the_environment_or_a_marker(suite):
    one = ("-v", "sub/test_t.py::test_ab")
    assert "SKIPPED" in suite.pytest(*one, "--shardctl-platform=sm90,GB300").out
    assert "SKIPPED" in suite.pytest(*one, env={"SHARDCTL_PLATFORM": "GB300"}).out
    suite.write("shardctl.yaml", 'platforms: {GB300: python_version >= "3"}')
    done = suite.pytest(*one)
    assert "SKIPPED" in done.out and "warning" not in done.out


def test_waived_tests_can_be_run(suite):
    outcomes = short(suite.pytest("-v", "--shardctl-run-bug=#7", "--shardctl-run-bug=99").out)
    assert (outcomes["test_a[1]"], outcomes["test_1"]) == ("PASSED", "SKIPPED")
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
    assert "waives.txt:1: gone.py matches no test" in output and "waives.txt:2: " in output
    suite.write(WAIVES, "<<<<<<< ours\n")
    assert "waives.txt:1: conflict marker" in suite.pytest(code=2).err


def test_odd_ids_are_skipped_exactly(project):
    odd = ["a b", "#", "a] SKIP (x)", "] # [", "[", '"q"', "\\n", "\xe9", " ", "", "a::b", "a/b", "x SKIP"]
    project.write(
        "test_o.py",
        "import pytest\n@pytest.mark.parametrize('x', "
        f"{odd + [f'{x}.' for x in odd]!r})\ndef test_o(x): pass",
    )
    ids = project.collected()
    project("waive", 1, *ids[: len(odd)])
    project("waivers", "check", "--collect")
    assert [test for test, outcome in ran(project.pytest("-v").out).items() if outcome == "PASSED"] == ids[
        len(odd) :
    ]
    project("unwaive", 1, "-", stdin="\n".join(ids[: len(odd)]))
    assert project.read(WAIVES) == ""


def test_the_plugin_is_idle_with_nothing_to_do(project):
    loaded = "sorted(name for name in sys.modules if name.startswith(('shardctl.plugin.', 'yaml', 'click')))"
    project.write("test_a.py", f"import sys\ndef test_a(): assert {loaded} == []")
    assert "shardctl:" not in project.pytest().out
