"""Machine-hours and GPU-hours: a shard's time, multiplied by what it holds meanwhile."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import NamedTuple

from shardctl.config.settings import Stage
from shardctl.timespans import show_span

_HOUR = 3600
#: Below this many hours, people read a span more easily.
_FEW_HOURS = 0.1


class Hardware(NamedTuple):
    """What one shard holds while it runs."""

    nodes: int = 1
    #: Over all of its nodes. None if nothing says.
    gpus: int | None = None

    @classmethod
    def of(cls, stage: Stage | None) -> "Hardware":
        if stage is None:
            return cls()
        return cls(stage.nodes, stage.gpus)

    def machine_hours(self, seconds: float | None) -> float | None:
        if seconds is None:
            return None
        return seconds * self.nodes / _HOUR

    def gpu_hours(self, seconds: float | None) -> float | None:
        if self.gpus == 0:
            return 0.0
        if seconds is None or self.gpus is None:
            return None
        return seconds * self.gpus / _HOUR


def total_hours(amounts: Iterable[float | None]) -> float | None:
    """None if any is unknown, or if there is none."""
    hours = list(amounts)
    if not hours or None in hours:
        return None
    return sum(filter(None, hours), 0.0)


def show_hours(hours: float | None) -> str:
    """Such as 1,250, 12.5, 0.25 or 0.00042. Only nothing at all is shown as 0."""
    if hours is None:
        return "unknown"
    if hours >= 100:
        return f"{hours:,.0f}"
    if hours >= 1:
        return f"{hours:.1f}"
    return format(Decimal(f"{hours:.2g}"), "f")


def hours_in_words(amounts: Iterable[float | None], unit: str, is_partial: bool = False) -> str:
    """The sum, such as `at least 0.025 GPU-hours (1m30s)`. With `is_partial`, some amounts are too low."""
    hours = list(amounts)
    known = sum(filter(None, hours), 0.0)
    is_partial = is_partial or total_hours(hours) is None
    if not known and total_hours(hours) is None:
        return f"{unit} unknown"
    text = f"{show_hours(known)} {unit}"
    if 0 < known < _FEW_HOURS:
        text += f" ({show_span(known * _HOUR)})"
    if known and is_partial:
        return f"at least {text}"
    return text


def cost_in_words(
    machine_hours: Iterable[float | None], gpu_hours: Collection[float | None], is_partial: bool = False
) -> str:
    """GPUs are left out if nothing is known of any, as in most projects."""
    machines = hours_in_words(machine_hours, "machine-hours", is_partial)
    if all(hours is None for hours in gpu_hours):
        return machines
    return f"{machines}, {hours_in_words(gpu_hours, 'GPU-hours', is_partial)}"
