import pytest

from shardctl.stages.testdb import Condition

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
