import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ran

from shardctl.errors import ShardctlError
from shardctl.stages.comment import COMMANDS, parse_comment

CONFIG = """
    stages:
      - {name: A30-Torch, splits: 2, backend: pytorch, gpus: 1}
      - {name: A30-Cpp, backend: cpp}
      - {name: H100-Docs}
      - {name: H100-Multi, gpus: 4}
      - {name: H100-Post, when: post-merge}
      - {name: "B200[x]?", when: on-demand}
"""
TORCH, CPP, DOCS = ["A30-Torch-1", "A30-Torch-2"], ["A30-Cpp-1"], ["H100-Docs-1"]
MULTI, POST, ODD = ["H100-Multi-1"], ["H100-Post-1"], ["B200[x]?-1"]


@pytest.fixture
def staged(project):
    project.write("shardctl.yaml", CONFIG)
    return project


@pytest.mark.parametrize(
    ("options", "stages", "partial"),
    [
        ("", TORCH + CPP + DOCS, False),
        ("--post-merge", TORCH + CPP + DOCS + MULTI + POST, False),
        ("--add-multi-gpu-test --disable-fail-fast", TORCH + CPP + DOCS + MULTI, False),
        ("--only-multi-gpu-test", MULTI, True),
        ("--post-merge --disable-multi-gpu-test", TORCH + CPP + DOCS + POST, True),
        ('--gpu-type "A30, B200[x]?"', TORCH + CPP, True),
        ("--test-backend=cpp", CPP + DOCS, True),
        ("--skip-test", [], True),
        ("--skip-test --extra-stage H100-Post", POST, True),
        ('--extra-stage "B200[x]?-1"', TORCH + CPP + DOCS + ODD, False),
        (
            "--post-merge --stage-list \u201cA30-Torch-2 ,B200[x]*\u201d\r\nthanks! --debug",
            TORCH[1:] + ODD,
            True,
        ),
        (
            "  \u2014stage-list=\u2018A30-Torch\u2019\xa0 --stage-list H100-Docs-1, *-Post-*",
            TORCH + DOCS + POST,
            True,
        ),
        ("--debug --stage-list *Cpp --reuse-test 12", CPP, True),
    ],
)
def test_options(staged, options, stages, partial):
    answer = staged("bot", "-", stdin=f"/bot run {options}").json
    assert (answer["command"], answer["stages"], answer["partial"]) == ("run", stages, partial)


def test_other_commands_and_what_is_passed_on(staged):
    options = staged("bot", "/bot run --reuse-test --detailed-log --high-priority --disable-reuse-test").json[
        "options"
    ]
    assert options == dict.fromkeys(
        ["reuse_test", "detailed_log", "high_priority", "disable_reuse_test"], True
    )
    skip = '/bot skip --comment "don\u2019t ping @all `now`"'
    assert staged("bot", skip).json["options"] == {"comment": "don\u2019t ping @all `now`"}
    assert "`` don\u2019t ping @all `now` ``" in staged("bot", skip, "--format", "markdown").out
    assert [
        staged("bot", f"/bot {word}").json["command"] for word in ("kill", "reuse-pipeline", "", "-h")
    ] == ["kill", "reuse-pipeline", "help", "help"]
    assert "--stage-list" in staged("bot", "/bot help", "--format", "markdown").out
    assert "does not count" in staged("bot", "/bot run --gpu-type A30", "--format", "markdown").out


@pytest.mark.parametrize(
    ("comment", "cause"),
    [
        ("/bot run --stage-list a30-torch-1", "Nearest: A30-Torch-1"),
        ("/bot run --stage-list A30-Torch-?", "unknown stage"),
        ("/bot run --stage-list Z*", "no stage matches"),
        ('/bot run --stage-list ""', "needs a value"),
        ('/bot run --stage-list "A30-Cpp', "not closed"),
        ("/bot run --stage-lst A", "Nearest: --stage-list"),
        ("/bot run --gpu-type H10", "Nearest: H100"),
        ("/bot run --only-multi-gpu-test --gpu-type A30", "no stage to run"),
        ("/bot run --debug", "exactly one stage"),
        ("/bot run please", "unexpected 'please'"),
        ("/bot rnu", "Nearest: run"),
        ("/bot skip", "needs a reason"),
        ("> /bot run", "no line that starts with /bot"),
    ],
)
def test_refusals(staged, comment, cause):
    assert cause in staged.refused("bot", comment)


@given(
    st.lists(
        st.sampled_from([*COMMANDS, *COMMANDS["run"], *"\"'\u201c =,*\n\\", "x"]) | st.text(max_size=3)
    ).map("".join)
)
def test_any_comment_is_read_or_refused(text):
    with contextlib.suppress(ShardctlError):
        assert parse_comment(f"/bot run {text}").command in COMMANDS


def test_a_matrix_for_a_bug_runs_its_waived_test(project):
    project.copy_example("gpu-ci")
    (job,) = project("bot", "/bot run --bug 4100001", "--format", "matrix").json["include"]
    assert (job["stage"], job["platform"], job["timeout"]) == ("H100-PyTorch-2", "H100", 240)
    outcomes = ran(project.bash(job["command"].replace(" pytest ", " pytest -v ")).out)
    assert outcomes["accuracy/test_models.py::TestSmall::test_fp8[cache=on]"] == "PASSED"
    answer = project("bot", "/bot run --test 'test_fp8[cache=on]'").json
    assert answer["stages"] == ["H100-PyTorch-2"] and "will skip it" in answer["notes"][0]


def test_what_stands_on_other_lines():
    text = "<!--\n/bot kill\n-->\n/bot run --stage-list A,\nB-1, C\n\u2014debug\n/bot kill\nthanks"
    comment = parse_comment(text)
    assert (comment.command, comment.options) == ("run", {"stage_list": ["A", "B-1", "C"]})
    assert [note.rpartition(": ")[2] for note in comment.notes] == ["\u2014debug", "/bot kill"]
