"""`shardctl waive` and `shardctl unwaive`."""

import random
import subprocess
import time
from codecs import BOM_UTF8 as BOM

import pytest
from support import WAIVES


@pytest.mark.parametrize(
    "before",
    [
        pytest.param(b"", id="empty"),
        pytest.param(b"# heading", id="only a heading"),
        pytest.param(b"# heading\n\n# t.py::test_old SKIP (1)\n", id="only comments"),
        pytest.param(BOM + b"# heading\r\n\r\n# about z\r\nt.py::test_z SKIP (1)\r\n", id="from Windows"),
        pytest.param(b"t.py::test_a SKIP (1)", id="no last line end"),
        pytest.param(BOM + b"t.py::test_z  SKIP(1)\n\nt.py::test_a\tXFAIL (2) # unsorted\r\n", id="untidy"),
    ],
)
def test_waive_then_unwaive_restores_the_bytes(suite, before):
    path = suite.write(WAIVES, before)
    path.chmod(0o640)

    assert suite("waive", 7, "t.py::test_m").out == "+ t.py::test_m SKIP (7)\n"
    waived = path.read_bytes()
    assert b"# about z\r\nt.py::test_m" not in waived

    assert "nothing to change" in suite("waive", "#7", "t.py::test_m").err
    assert suite("unwaive", 7, "--dry-run").out == "- t.py::test_m SKIP (7)\n"
    assert path.read_bytes() == waived

    suite("unwaive", 7, "t.py::test_m")
    assert path.read_bytes() == before
    assert path.stat().st_mode & 0o777 == 0o640


def test_what_is_written_suits_simpler_parsers(suite):
    suite.write("shardctl.yaml", "waivers: {bug-url: 'https://bugs.example.com/{id}'}")
    suite("waive", "#12", "t.py::test_z", "--xfail", "--until", "2030-01-31")
    suite("waive", "proj-3", "t.py::test_a", "--platform", "H100")
    suite("waive", "https://other.example.com/a(b)/5#note", "./t.py::test_b", "--unstable")
    assert suite.read(WAIVES).splitlines() == [
        "full:H100/t.py::test_a SKIP (https://bugs.example.com/PROJ-3)",
        "t.py::test_b UNSTABLE (https://other.example.com/a%28b%29/5)",
        "t.py::test_z XFAIL (https://bugs.example.com/12) # until=2030-01-31",
    ]
    suite("waivers", "check")
    listed = suite("waivers", "list", "--platform", "B300", "--bug", 12, "--format=json").json
    assert [waiver["test"] for waiver in listed] == ["t.py::test_z"]


def test_another_bugs_waiver_is_refused_until_relinked(suite):
    suite.write(WAIVES, "t.py::test_a SKIP (1) # keep me\nt.py::test_b SKIP (no driver)\n")
    refusal = suite.refused("waive", 2, "t.py::test_z", "t.py::test_a")
    assert "waives.txt:1: t.py::test_a is held by 1" in refusal
    assert "is held by 1" in suite.refused("unwaive", 2, "t.py::test_a")

    suite("waive", 2, "t.py::test_a", "t.py::test_b", "--relink")
    assert suite.read(WAIVES) == "t.py::test_a SKIP (2) # keep me\nt.py::test_b SKIP (2) # no driver\n"


def test_a_wider_waiver_is_pointed_out(suite):
    suite.write(WAIVES, "t.py SKIP (1)\nt.py::test_a SKIP (2)\n")
    assert "still waived by waivers/waives.txt:1" in suite("unwaive", 2).err
    assert "has no waiver of its own" in suite.refused("unwaive", 1, "t.py::test_a")
    assert "already covers" in suite("waive", 1, "t.py::test_b").err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((1, "t.py::test_zz"), "Nearest: test_z"),
        ((1, "tt.py::test_a"), "Nearest: t.py"),
        (("soon", "t.py::test_a"), "is not a bug"),
        ((1, "t.py::test_a", "--platform", "a b"), "cannot be a platform"),
        ((1, "./"), "is not a test, file or folder"),
        ((1, "t.py::tset_a"), "Nearest: test_a"),
        ((1, "t.py::test_a()"), "has no test_a()"),
        ((1, "t.py::"), "t.py has no"),
        (("https://t.example.com/#/bug/7", "t.py"), "needs its #"),
        ((1, ""), "no test was given"),
    ],
)
def test_refusals_change_nothing(suite, args, cause):
    assert cause in suite.refused("waive", *args)
    assert not (suite / WAIVES).exists()


def test_a_file_with_conflict_markers_is_left_alone(suite):
    text = "<<<<<<< ours\nt.py::test_a SKIP (1)\n=======\n>>>>>>> theirs\n"
    suite.write(WAIVES, text)
    assert "waives.txt:1: conflict marker" in suite.refused("waive", 2, "t.py::test_b")
    assert suite.read(WAIVES) == text


def start_waiving(suite, bug, test):
    """`shardctl waive` in a process of its own, which is not waited for."""
    return subprocess.Popen(["shardctl", "waive", str(bug), test], cwd=suite.root, stdout=subprocess.DEVNULL)


def test_fifty_edits_at_once_lose_nothing(suite):
    edits = [start_waiving(suite, bug, f"t.py::test_a[{bug}]") for bug in range(50)]
    exit_codes = [edit.wait() for edit in edits]
    assert exit_codes == [0] * 50
    assert len(suite("waivers", "list").lines) == 50
    assert suite.git("status", "--porcelain", "-uall").lines == ["?? t.py", f"?? {WAIVES}"]


def test_a_kill_leaves_the_old_file_or_the_new(suite):
    old = "".join(f"t.py::test_a[{n:05}] SKIP (1)\n" for n in range(20_000))
    suite.write(WAIVES, old)
    began = time.monotonic()
    suite.run("shardctl", "waive", 2, "t.py::test_b")
    seconds_for_an_edit = time.monotonic() - began
    new = suite.read(WAIVES)

    chance = random.Random(0)
    for _ in range(10):
        suite.write(WAIVES, old)
        with start_waiving(suite, 2, "t.py::test_b") as edit:
            time.sleep(seconds_for_an_edit * chance.uniform(0.5, 1))
            edit.kill()
        assert suite.read(WAIVES) in (old, new)
    suite("waive", 3, "t.py::test_z")  # no lock is left behind


def test_identical_lines_each_go_with_their_own_comments(suite):
    suite.write(WAIVES, "# heading\n\n# first\nt.py::test_a SKIP (1)\n# second\nt.py::test_a SKIP (1)\n")
    assert suite("unwaive", 1, "-n", "--format=json").json["comments"] == ["# first", "# second"]
    assert suite("unwaive", 1).lines[::2] == ["- # first", "- # second"]
