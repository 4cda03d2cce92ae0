import pytest


@pytest.fixture
def suite(project):
    """A project whose one file, t.py, has four tests."""
    project.tests("t.py", "test_a", "test_b", "test_m", "test_z")
    return project
