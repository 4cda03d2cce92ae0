"""Turns the values that are stored in records into JSON and back. msgspec checks their declared types.

The text itself is written and parsed by `json`: msgspec's own codec refuses lone surrogates, and a test's
id can hold one.
"""

import json
from typing import Annotated, Any, TypeVar

import msgspec

Value = TypeVar("Value")
#: A float that is neither NaN nor infinite, and small enough that sums of such floats are not either.
Finite = Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)]
#: What reading damaged data can raise.
DAMAGE = (msgspec.ValidationError, ValueError, OverflowError, RecursionError)


class Stored(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value that is written by its fields' names. Unknown fields are ignored when it is read."""


def to_data(value: object) -> Any:
    return msgspec.to_builtins(value)


def from_data(kind: type[Value], data: object) -> Value:
    """Raises one of `DAMAGE` if the data is not of that type."""
    return msgspec.convert(data, kind)


def to_json(value: object) -> str:
    return json.dumps(to_data(value))


def from_json(kind: type[Value], text: str) -> Value:
    """Raises one of `DAMAGE` if the text is not JSON of that type."""
    return from_data(kind, json.loads(text))
