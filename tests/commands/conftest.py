"""The small suite that these tests make commands for."""

import pytest


@pytest.fixture
def suite(project):
    """Longest first, its tests are c, b and a."""
    project.tests("test_a.py", "test_a", "test_b", "test_c")
    project.write(
        ".test_durations", {"test_a.py::test_a": 1, "test_a.py::test_b": 2, "test_a.py::test_c": 10}
    )
    return project
