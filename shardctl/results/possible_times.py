"""Tells times that no test can have taken. A test that freezes or sets the clock makes pytest report such."""

from collections.abc import Mapping

_MAX_SECONDS = 30 * 24 * 3600


def is_possible(seconds: float) -> bool:
    """False for NaN too."""
    return 0 <= seconds <= _MAX_SECONDS


def only_possible(times: Mapping[str, float]) -> dict[str, float]:
    return {test: seconds for test, seconds in times.items() if is_possible(seconds)}
