"""`enum.StrEnum`, which Python 3.10 lacks."""

from enum import Enum


class StrEnum(str, Enum):
    """Its members are written as their values, in messages and in JSON."""

    __str__ = str.__str__
