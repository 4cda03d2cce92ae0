"""shardctl.yaml becomes settings that are complete: a stage needs no second look at the defaults."""

from shardctl.config.project import Project
from shardctl.config.settings import DbQuery, Settings, Trigger

CONFIG = """
    pytest: {args: [-q], env: {SHARED: 1, LEVEL: low}, launcher: nice -n 1}
    stage-defaults: {splits: 4, test-list: all.txt, env: {LEVEL: middle}, timeout: 90s}
    stages:
      - name: CPU-Unit
      - name: H100-Large
        nodes: 2
        gpus: 16
        when: post-merge
        args: [-x]
        env: {CUDA: 12.10}
        launcher: [srun]
        test-db: {file: db.yml, match: {arch: sm90}}
"""


def settings_of(project, config):
    project.write("shardctl.yaml", config)
    return Project(project.root).settings


def test_a_stage_that_says_nothing_has_the_defaults(project):
    unit, _ = settings_of(project, CONFIG).stages
    assert unit.splits == 4
    assert unit.test_list == "all.txt"
    assert unit.timeout == 90
    assert unit.platforms == ["CPU"]
    assert unit.when is Trigger.PRE_MERGE
    assert unit.pytest.launcher == ["nice", "-n", "1"]
    assert not unit.one_test


def test_a_stage_adds_arguments_and_variables_and_replaces_the_rest(project):
    _, large = settings_of(project, CONFIG).stages
    assert large.pytest.args == ["-q", "-x"]
    assert large.pytest.env == {"SHARED": "1", "LEVEL": "middle", "CUDA": "12.10"}
    assert large.pytest.launcher == ["srun"]
    assert large.test_list is None
    facts = {"system_gpu_count": 16, "stage": "post_merge", "arch": "sm90"}
    assert large.test_db == DbQuery("db.yml", facts, match_keys=["arch"])
    assert large.one_test


def test_a_file_of_comments_is_the_same_as_none(project):
    assert settings_of(project, "# stages:\n\n") == Settings()


def test_keys_with_nothing_under_them_keep_their_defaults(project):
    settings = settings_of(project, "waivers:\npytest:\nstages:\nplatforms:\nsource:\n")
    assert settings.waivers == Settings().waivers
    assert not settings.pytest.args
    assert not settings.stages
