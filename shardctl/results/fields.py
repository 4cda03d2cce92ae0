"""The values that records hold, as JSON data and back."""

import math
from typing import Any, TypeVar

import msgspec

Value = TypeVar("Value")
#: What reading damaged data can raise.
DAMAGE = (
    msgspec.ValidationError,
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    IndexError,
    OverflowError,
    RecursionError,
)


class Stored(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value that is written by its fields' names. Unknown fields are ignored when it is read."""


def to_data(value: object) -> Any:
    return msgspec.to_builtins(value)


def from_data(kind: type[Value], data: object) -> Value:
    """Raises one of `DAMAGE` if the data is not of that type."""
    return msgspec.convert(data, kind)


def finite(number: Any) -> float:
    if not math.isfinite(number):
        raise ValueError("not a finite number")
    return float(number)
