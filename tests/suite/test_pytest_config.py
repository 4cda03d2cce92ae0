"""Real pytest is the oracle for finding its configuration."""

import pytest

from shardctl.suite.pytest_config import predict_config


@pytest.mark.parametrize(
    ("files", "args"),
    [
        ({"a/pytest.toml": "", "tox.ini": "[pytest]"}, ["a"]),
        ({"a/pyproject.toml": "[tool.pytest]\nxfail_strict = true", "setup.cfg": "[tool:pytest]"}, ["a"]),
        ({"a/pyproject.toml": "[tool.pytest-other]", "tox.ini": "[pytest]"}, ["a"]),
        ({"a/tox.ini": "[pytest]"}, ["a", "b"]),
        ({"a/setup.py": ""}, ["-k", "b", "a"]),
        ({"b/other.ini": "[pytest]"}, ["-cb/other.ini"]),
    ],
)
def test_the_rootdir_is_pytests(project, files, args):
    for name, text in {"a/x": "", "b/x": "", **files}.items():
        project.write(name, text)
    header = project.pytest(*args, code=5).lines
    assert f"rootdir: {predict_config(project.root, args).rootdir}" in header
