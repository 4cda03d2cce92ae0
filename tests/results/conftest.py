import pytest


@pytest.fixture
def command(project):
    """The command of a shard that records into `r`. Its one test fails if FAIL is set."""
    project.tests("test_a.py", "test_a", body="assert not os.environ.get('FAIL'), 'on demand'")
    return project("command", "--splits", 1, "--record", "r").out
