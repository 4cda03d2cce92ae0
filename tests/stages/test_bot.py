"""Which shards a /bot comment starts."""

import pytest

# The shards of the fixture `staged`.
TORCH = ["A30-Torch-1", "A30-Torch-2"]
CPP = ["A30-Cpp-1"]
DOCS = ["H100-Docs-1"]
MULTI_GPU = ["H100-Multi-1"]
POST_MERGE = ["H100-Post-1"]
ON_DEMAND = ["B200[x]?-1"]
USUAL = TORCH + CPP + DOCS


def run_with(project, options):
    """The shards that `/bot run` starts with these options, and whether that run is partial."""
    answer = project("bot", "-", stdin=f"/bot run {options}").json
    assert answer["command"] == "run"
    return answer["stages"], answer["partial"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", USUAL),
        ("--post-merge", USUAL + MULTI_GPU + POST_MERGE),
        ("--add-multi-gpu-test --disable-fail-fast", USUAL + MULTI_GPU),
        ('--extra-stage "B200[x]?-1"', USUAL + ON_DEMAND),
    ],
)
def test_options_that_only_add_give_a_full_run(staged, options, expected):
    shards, partial = run_with(staged, options)
    assert shards == expected
    assert partial is False


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--only-multi-gpu-test", MULTI_GPU),
        ("--post-merge --disable-multi-gpu-test", USUAL + POST_MERGE),
        ('--gpu-type "A30, B200[x]?"', TORCH + CPP),
        ("--test-backend=cpp", CPP + DOCS),
        ("--skip-test", []),
        ("--skip-test --extra-stage H100-Post", POST_MERGE),
        pytest.param(
            "--post-merge --stage-list \u201cA30-Torch-2 ,B200[x]*\u201d\r\nthanks! --debug",
            ["A30-Torch-2", *ON_DEMAND],
            id="curly quotes, and a second line",
        ),
        pytest.param(
            "  \u2014stage-list=\u2018A30-Torch\u2019\xa0 --stage-list H100-Docs-1, *-Post-*",
            TORCH + DOCS + POST_MERGE,
            id="a phone's dash, and a list given twice",
        ),
        ("--debug --stage-list *Cpp --reuse-test 12", CPP),
    ],
)
def test_options_that_narrow_or_replace_give_a_partial_run(staged, options, expected):
    shards, partial = run_with(staged, options)
    assert shards == expected
    assert partial is True


def test_options_for_the_pipeline_are_passed_on_in_the_order_given(staged):
    answer = staged("bot", "/bot run --reuse-test --detailed-log --high-priority --disable-reuse-test").json
    assert list(answer["options"].items()) == [
        ("reuse_test", True),
        ("detailed_log", True),
        ("high_priority", True),
        ("disable_reuse_test", True),
    ]


def test_a_test_names_its_shard_and_a_waiver_is_pointed_out(gpu_ci):
    answer = gpu_ci("bot", "/bot run --test 'test_fp8[cache=on]'").json
    assert answer["stages"] == ["H100-PyTorch-2"]
    assert "will skip it" in answer["notes"][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--stage-list a30-torch-1", "Nearest: A30-Torch-1"),
        ("--stage-list A30-Torch-?", "unknown stage"),
        ("--stage-list Z*", "no stage matches"),
        ("--stage-list a30-*", "no stage matches"),
        ("--stage-list A3?-*", "no stage matches"),
        ("--stage-list [A]30-*", "no stage matches"),
        ("--gpu-type H10", "Nearest: H100"),
        ("--only-multi-gpu-test --gpu-type A30", "no stage to run"),
        ("--debug", "exactly one stage"),
    ],
)
def test_refusals(staged, options, cause):
    assert cause in staged.refused("bot", f"/bot run {options}")


def test_a_pattern_with_many_stars_does_not_take_exponential_time(project):
    project.write("shardctl.yaml", {"stages": [{"name": "a" * 60}]})
    pattern = "*a" * 30 + "b"
    assert "no stage matches" in project.refused("bot", f"/bot run --stage-list {pattern}")
