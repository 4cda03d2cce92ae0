"""Tells a real change of a time from noise, for tests and for set-ups alike."""

from collections.abc import Sequence
from typing import NamedTuple


class _Gap(NamedTuple):
    """Two times are this far apart if they differ both by the factor and by the seconds."""

    factor: float
    seconds: float


#: A change within either of these is jitter.
_JITTER_SHARE = 0.25
_JITTER_SECONDS = 0.05
#: A change beyond either of these is drastic.
_DRASTIC_GAPS = (_Gap(factor=10, seconds=1.0), _Gap(factor=3, seconds=60.0))
#: No time is stored as zero, on which pytest-split's duration_based_chunks can crash.
_LEAST_SECONDS = 1e-6


def is_jitter(old: float, new: float) -> bool:
    return abs(new - old) <= max(_JITTER_SECONDS, _JITTER_SHARE * old)


def is_drastic(old: float, new: float) -> bool:
    low, high = sorted((old, new))
    return any(high > gap.factor * low and high - low > gap.seconds for gap in _DRASTIC_GAPS)


def typical(samples: Sequence[float], old: float | None = None) -> float:
    """The median. Of two middle values it is the one nearer to the old time, or else the lower.

    So an outlier never wins a tie.
    """
    ordered = sorted(samples)
    lower = ordered[(len(ordered) - 1) // 2]
    upper = ordered[len(ordered) // 2]
    if old is not None and abs(upper - old) < abs(lower - old):
        return upper
    return lower


def rounded(seconds: float) -> float:
    """As it is stored: to microseconds below a second, and to milliseconds above."""
    if seconds >= 1:
        return round(seconds, 3)
    return max(round(seconds, 6), _LEAST_SECONDS)
