"""Lengths of time, as people write and read them."""

import re

from shardctl.errors import ShardctlError

_UNITS = {"h": 3600, "m": 60, "s": 1}
_MAX_SECONDS = 1e9


def parse_span(text: str | float) -> float:
    """Seconds in `90s`, `20m` or `1h30m`. A bare number is minutes, as in `TIMEOUT (90)`."""
    compact = "".join(str(text).lower().split())
    if compact[-1:].isdigit() and compact.replace(".", "").isdigit():
        compact += "m"
    part = r"(\d+(?:\.\d+)?)([hms])"
    if re.fullmatch(f"(?:{part})+", compact):
        seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, compact))
        if 0 < seconds < _MAX_SECONDS:
            return seconds
    raise ShardctlError(f"'{text}' is not a length of time. Write it like 90s, 20m or 1h30m.")


def show_span(seconds: float) -> str:
    """Such as 0.25s, 12.5s, 3m05s or 1h30m."""
    if seconds < 1:
        return f"{seconds:.2f}s"
    if seconds < 59.95:  # more would be rounded to 60.0s
        return f"{seconds:.1f}s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{seconds:02}s"
