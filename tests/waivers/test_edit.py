import random
import subprocess
import time

import pytest
from support import WAIVES

URL = "waivers: {bug-url: 'https://bugs.example.com/{id}'}"


@pytest.fixture
def suite(project):
    project.tests("t.py", "test_a", "test_b", "test_m", "test_z")
    return project


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b"# heading",
        b"\xef\xbb\xbf# heading\r\n\r\n# about z\r\nt.py::test_z SKIP (1)\r\n",
        b"t.py::test_a SKIP (1)",
        b"\xef\xbb\xbft.py::test_z  SKIP(1)\n\nt.py::test_a\tXFAIL (2) # unsorted\r\n",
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
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (before, 0o640)


def test_what_is_written_suits_simpler_parsers(suite):
    suite.write("shardctl.yaml", URL)
    suite("waive", "#12", "t.py::test_z", "--xfail", "--until", "2030-01-31")
    suite("waive", "proj-3", "t.py::test_a", "--platform", "H100")
    suite("waive", "https://other.example.com/a(b)/5#note", "./t.py::test_b", "--unstable")
    assert suite.read(WAIVES).splitlines() == [
        "full:H100/t.py::test_a SKIP (https://bugs.example.com/PROJ-3)",
        "t.py::test_b UNSTABLE (https://other.example.com/a%28b%29/5)",
        "t.py::test_z XFAIL (https://bugs.example.com/12) # until=2030-01-31",
    ]
    suite("waivers", "check")
    assert [
        w["test"] for w in suite("waivers", "list", "--platform", "B300", "--bug", 12, "--format=json").json
    ] == ["t.py::test_z"]


@pytest.mark.parametrize(
    ("written", "typed", "same"),
    [
        ("https://bugs.example.com/7", "#7", True),
        ("7", "http://www.bugs.example.com/bug/7/", True),
        ("flaky, see https://bugs.example.com/show_bug.cgi?id=7.", "7", True),
        ("https://nvbugs/7", "https://pro.example.com/bug/7", True),
        ("https://old.example.com/t/7", "7", True),
        ("https://github.com/o/r/pull/7/files#top", "https://github.com/o/r/issues/7", True),
        (
            "https://t.example.com/2/board?selectedIssue=A-1",
            "https://t.example.com/2/board?selectedIssue=A-2",
            False,
        ),
        ("https://bugs.example.com/77", "7", False),
        ("https://github.com/o/r/issues/7", "7", False),
        ("https://github.com/o/r/issues/7", "https://github.com/o/other/issues/7", False),
    ],
)
def test_spellings_of_a_bug(suite, written, typed, same):
    suite.write("shardctl.yaml", URL[:-1] + ", bug-aliases: ['https://old.example.com/t/{id}']}")
    suite.write(WAIVES, f"t.py::test_a SKIP ({written})\n")
    assert suite("unwaive", typed, "t.py::test_a", code=None).code == (0 if same else 2)


def test_a_bare_number_must_not_mean_two_bugs(suite):
    suite.write(
        WAIVES, "t.py::test_a SKIP (https://a.example.com/7)\nt.py::test_b SKIP (https://b.example.com/7)\n"
    )
    assert "Give the link" in suite.refused("unwaive", 7)


def test_another_bugs_waiver_is_refused_until_relinked(suite):
    suite.write(WAIVES, "t.py::test_a SKIP (1) # keep me\nt.py::test_b SKIP (no driver)\n")
    assert "waives.txt:1: t.py::test_a is held by 1" in suite.refused(
        "waive", 2, "t.py::test_z", "t.py::test_a"
    )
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


def test_ids_from_stdin_junit_and_other_folders(suite):
    suite.write(
        "sub/test_f.py", "class TestA:\n    def test_bad(self): assert 0\n    def test_ok(self): pass"
    )
    suite.pytest("sub", "--junitxml=r.xml", code=1)
    assert suite("waive", 1, "--junit", "r.xml").lines == ["+ sub/test_f.py::TestA::test_bad SKIP (1)"]
    assert suite("waive", 1, "test_f.py::TestA::test_ok", cwd="sub").lines == [
        "+ sub/test_f.py::TestA::test_ok SKIP (1)"
    ]
    suite("waive", 2, stdin="t.py::test_a\r\n\r\nt.py::test_b\r\n")
    assert suite.run("shardctl", "unwaive", 2, stdin="t.py::test_a\n").lines == ["- t.py::test_a SKIP (2)"]
    assert "no test was given" in suite.refused("unwaive", 2, "-", stdin="")


def test_fifty_edits_at_once_lose_nothing(suite):
    edits = [
        subprocess.Popen(
            ["shardctl", "waive", str(n), f"t.py::test_a[{n}]"], cwd=suite.root, stdout=subprocess.DEVNULL
        )
        for n in range(50)
    ]
    assert [edit.wait() for edit in edits] == [0] * 50
    assert len(suite("waivers", "list").lines) == 50
    assert suite.git("status", "--porcelain", "-uall").lines == ["?? t.py", f"?? {WAIVES}"]


def test_a_kill_leaves_the_old_file_or_the_new(suite):
    old = "".join(f"t.py::test_a[{n:05}] SKIP (1)\n" for n in range(20_000))
    suite.write(WAIVES, old)
    began = time.monotonic()
    suite.run("shardctl", "waive", 2, "t.py::test_b")
    whole, new, chance = time.monotonic() - began, suite.read(WAIVES), random.Random(0)
    for _ in range(10):
        suite.write(WAIVES, old)
        with subprocess.Popen(
            ["shardctl", "waive", "2", "t.py::test_b"], cwd=suite.root, stdout=subprocess.DEVNULL
        ) as edit:
            time.sleep(whole * chance.uniform(0.5, 1))
            edit.kill()
        assert suite.read(WAIVES) in (old, new)
    suite("waive", 3, "t.py::test_z")  # no lock is left behind


def test_dates_as_people_write_them_and_output_in_any_locale(project):
    project.write(
        WAIVES, "a.py::t SKIP (1) # until = 2020-01-05\nb.py::t[\u6a21] SKIP (2, until=2020-01-06)\n"
    )
    listed = project("waivers", "list", "--format", "json").json
    assert [waiver["until"] for waiver in listed] == ["2020-01-05", "2020-01-06"]
    assert "\u6a21" in project.run("shardctl", "waivers", "list", env={"PYTHONIOENCODING": "cp1252"}).out
