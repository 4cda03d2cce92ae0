"""pytest's exit statuses."""

from enum import IntEnum


class ExitCode(IntEnum):
    """Part of `pytest.ExitCode`, which cannot be had without importing all of pytest."""

    OK = 0
    TESTS_FAILED = 1
    NO_TESTS_COLLECTED = 5
