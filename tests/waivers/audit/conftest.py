import pytest
from auditing import RESULTS


@pytest.fixture
def waived(project):
    """A committed project with one test, which passes and is waived for bug 1."""
    project.write(".gitignore", f"{RESULTS}/\n__pycache__/\n")
    project.tests("test_a.py", "test_a")
    project.commit(waives="test_a.py::test_a SKIP (1)\n")
    return project
