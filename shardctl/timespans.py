"""Lengths of time, as people write and read them."""

import re

from shardctl.errors import ShardctlError

_UNITS = {"h": 3600, "m": 60, "s": 1}


def parse_span(text: str | float) -> float:
    """Seconds in `90s`, `20m` or `1h30m`. A bare number is minutes, as in `TIMEOUT (90)`."""
    compact = "".join(str(text).lower().split())
    if compact[-1:].isdigit() and compact.replace(".", "").isdigit():
        compact += "m"
    part = r"(\d+(?:\.\d+)?)([hms])"
    if re.fullmatch(f"(?:{part})+", compact):
        seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, compact))
        if 0 < seconds < 1e9:
            return seconds
    raise ShardctlError(f"'{text}' is not a length of time. Write it like 90s, 20m or 1h30m.")


def show_span(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.2f}s" if seconds < 1 else f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"
