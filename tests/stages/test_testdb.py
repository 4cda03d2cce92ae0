import pytest

from shardctl.sharding.plan_file import plan_text, read_plan
from shardctl.stages.testdb import Condition

#: What stored plans hold for the stage A with `match: {gpu: H100}`, if no trigger chose its blocks.
DIGEST_WITHOUT_TRIGGER = "ab2d38843c88"
FACTS = {"stage": "pre_merge", "gpus": 4, "gpu": "DGX_H100"}


@pytest.mark.parametrize(
    "condition",
    [
        {"terms": {"stage": "pre_merge", "unknown": "x"}},
        {"ranges": {"gpus": {"gte": 4, "lte": 4}}},
        {"wildcards": {"gpu": ["*a100*", "*h100*"]}},
    ],
)
def test_conditions_that_hold(condition):
    assert Condition.from_yaml(condition).holds(FACTS)


@pytest.mark.parametrize(
    "condition",
    [
        {"terms": {"stage": "PRE_MERGE"}},
        {"ranges": {"gpus": {"gte": 5}}},
        {"wildcards": {"gpu": "b*"}, "terms": {"stage": "pre_merge"}},
    ],
)
def test_conditions_that_do_not_hold(condition):
    assert not Condition.from_yaml(condition).holds(FACTS)


def test_a_key_in_another_letter_case_is_refused(project):
    block = {"condition": {"terms": {"Backend": "a"}}, "tests": ["t.py::t"]}
    project.write("db.yml", {"version": "0.0.1", "x": [block]})
    project.write("shardctl.yaml", "stages: [{name: A, backend: b, test-db: {file: db.yml}}]")
    assert "says Backend, and the stage backend" in project.refused("stages", "list")


@pytest.fixture
def with_stage(project):
    """Declares the stage A on a test-db with a block for each trigger, and one for another GPU."""
    test_db = """
        version: 1
        l0:
        - {condition: {terms: {stage: pre_merge}, wildcards: {gpu: "*h100*"}}, tests: ["t.py::t[pre]"]}
        - {condition: {terms: {stage: post_merge}, wildcards: {gpu: "*h100*"}}, tests: ["t.py::t[post]"]}
        - {condition: {terms: {stage: on_demand}, wildcards: {gpu: "*h100*"}}, tests: ["t.py::t[asked]"]}
        - {condition: {wildcards: {gpu: "*b200*"}}, tests: ["t.py::t[b200]"]}
        - {condition: {terms: {arch: sm90}}, tests: }
    """
    project.write("db.yml", test_db)

    def declare(match, **settings):
        stage = {"name": "A", "test-db": {"file": "db.yml", "match": match}, **settings}
        project.write("shardctl.yaml", {"stages": [stage]})
        return project

    return declare


@pytest.mark.parametrize(
    ("match", "settings", "when", "cases"),
    [
        ({}, {}, "pre-merge", ["pre"]),
        ({"arch": "sm90", "cpu": None}, {"gpus": 1, "backend": "cpp"}, "pre-merge", ["pre"]),
        ({}, {"when": "post-merge"}, "post-merge", ["post"]),
        ({"stage": "post_merge"}, {}, "post-merge", ["post"]),
        ({"stage": "post_merge"}, {"when": "pre-merge"}, "pre-merge", ["post"]),
        ({"stage": None}, {}, "pre-merge", ["pre", "post", "asked"]),
        ({}, {"when": "on-demand"}, "on-demand", ["pre", "post", "asked"]),
        ({"stage": "on_demand"}, {"when": "on-demand"}, "on-demand", ["asked"]),
    ],
)
def test_what_is_listed_is_what_runs(with_stage, match, settings, when, cases):
    project = with_stage({"gpu": "H100", **match}, **settings)
    (shard,) = project("stages", "list", "--format", "json").json
    assert shard["when"] == when
    assert project("select", "--stage", "A-1").lines == [f"t.py::t[{case}]" for case in cases]


@pytest.mark.parametrize(
    ("match", "cause"),
    [
        ({"gpus": "H100"}, "no block of db.yml uses the fact 'gpus'"),
        ({"GPU": "H100"}, "Nearest: gpu"),
        ({"os": "linux"}, "In use: arch, gpu, stage"),
        ({"stage": "pre-merge"}, "is pre-merge, but db.yml says pre_merge"),
    ],
)
@pytest.mark.parametrize("args", [("select", "--stage", "A-1"), ("stages", "list"), ("which", "t.py")])
def test_a_misspelt_fact_is_refused(with_stage, match, cause, args):
    error = with_stage(match).refused(*args)
    assert "shardctl.yaml:1: stages[0]: " in error
    assert cause in error


def test_a_stored_plan_whose_stage_took_the_blocks_of_every_trigger_is_refused(with_stage):
    project = with_stage({"gpu": "H100"})
    project("plan", "--stage", "A", "-o", "plan.json")
    with_stage({"gpu": "H100"}, when="pre-merge")
    assert project("select", "--plan", "plan.json", "--group", 1).lines == ["t.py::t[pre]"]

    with_stage({"gpu": "H100"})
    stored = read_plan(project / "plan.json")._replace(definition={"shardctl.yaml": DIGEST_WITHOUT_TRIGGER})
    project.write("plan.json", plan_text(stored))
    assert "Plan, or run, anew" in project.refused("select", "--plan", "plan.json", "--group", 1)
