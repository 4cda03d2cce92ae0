"""Names a fixture's parameter or a pool's key the same way in every process.

A label is the value's `repr`, less what differs between processes: addresses, and the order of sets.
"""

import re
import reprlib
from dataclasses import is_dataclass

from shardctl import masking
from shardctl.digests import digest

_ADDRESS = r" at 0x[0-9a-fA-F]+| id='[0-9]+'"  # the second is a Mock's
#: A longer label gives way to its digest.
_MAX_LABEL = 80
#: How much of a value counts: levels of nesting, characters of one value, members of one container, and
#: values in all.
_MAX_DEPTH = 8
_MAX_CHARACTERS = 10_000
_MAX_MEMBERS = 100
_MAX_VALUES = 2000


class _StableRepr(reprlib.Repr):
    """reprlib already sorts sets and the keys of dicts."""

    def __init__(self, for_address: str) -> None:
        super().__init__()
        self._for_address = for_address
        self._values_seen = 0
        self.maxlevel = _MAX_DEPTH
        self.maxstring = self.maxlong = self.maxother = _MAX_CHARACTERS
        self.maxtuple = self.maxlist = self.maxdict = self.maxset = self.maxfrozenset = _MAX_MEMBERS

    def repr1(self, x: object, level: int) -> str:
        self._values_seen += 1
        if self._values_seen >= _MAX_VALUES:
            level = 0  # reprlib goes no deeper
        try:
            text = super().repr1(x, level)
        except Exception:  # an odd object is no reason to fail its test
            return f"<{type(x).__name__}{self._for_address}>"
        return re.sub(_ADDRESS, self._for_address, text)

    def repr_instance(self, x: object, level: int) -> str:
        text = super().repr_instance(x, level)
        if (" at 0x" in text or is_dataclass(x)) and getattr(x, "__dict__", None):
            # Its attributes tell it from others of its class. They may be secret, so only their digest shows.
            return f"<{type(x).__name__} {digest([self.repr1(vars(x), level - 1)])}>"
        return text


def label(value: object, for_address: str = "") -> str:
    """`for_address` stands in for the address of an object that has nothing else to be known by."""
    text = masking.in_force.hide(_StableRepr(for_address).repr(value))
    if len(text) > _MAX_LABEL:
        return digest([text])
    return text
