import pytest


@pytest.fixture
def project_with_driver(project):
    """A repository in which git merges waives.txt through shardctl."""
    project("init")
    # The hook would refuse these tests' waivers, which name tests that do not exist.
    (project / ".git/hooks/pre-commit").unlink()
    return project
