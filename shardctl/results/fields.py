"""Turns named tuples into JSON data and back, by their fields' names and declared types."""

import math
from collections.abc import Mapping
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

Value = TypeVar("Value")
#: What reading damaged data can raise.
DAMAGE = (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError, RecursionError)


def to_data(value: Any) -> Any:
    """Fields that have their default are left out."""
    if hasattr(value, "_asdict"):
        fields, defaults = value._asdict().items(), value._field_defaults
        return {name: to_data(own) for name, own in fields if name not in defaults or own != defaults[name]}
    if isinstance(value, tuple) and value and not isinstance(value[0], str):
        return [to_data(item) for item in value]
    return value


def from_data(kind: type[Value], data: object) -> Value:
    """Raises one of `DAMAGE` if the data is not of that type. Unknown fields are ignored."""
    return cast(Value, _read(kind, data))


_field_types = cache(get_type_hints)


def _read(kind: Any, data: Any) -> Any:
    container, arguments = get_origin(kind), get_args(kind)
    if container is UnionType:  # `X | None`
        return None if data is None else _read(arguments[0], data)
    if container is tuple:
        return _read_items(arguments[0], _checked(list, data))
    if container is Mapping:
        return {key: _read(arguments[1], value) for key, value in data.items()}
    if issubclass(kind, tuple):
        types = _field_types(kind)
        return kind(**{name: _read(types[name], value) for name, value in data.items() if name in types})
    if issubclass(kind, Enum):
        return kind(data)
    if kind is float:
        return finite(data)
    return _checked(kind, data)


def finite(number: Any) -> float:
    if not math.isfinite(number):
        raise ValueError("not a finite number")
    return float(number)


def _read_items(kind: Any, items: list[Any]) -> tuple[Any, ...]:
    if kind is str:  # a shard's ids, which may be very many
        return tuple(_checked(str, item) for item in items)
    return tuple(_read(kind, item) for item in items)


def _checked(kind: type, data: Any) -> Any:
    if type(data) is not kind:
        raise TypeError(f"expected {kind.__name__}")
    return data
