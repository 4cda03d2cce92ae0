"""Names a fixture's parameter or a pool's key the same way in every process."""

import re
import reprlib
from dataclasses import is_dataclass

from shardctl import masking
from shardctl.digests import digest

_ADDRESS = r" at 0x[0-9a-fA-F]+| id='[0-9]+'"  # the second is a Mock's
_MAX_VALUES = 2000


class _Labels(reprlib.Repr):
    """reprlib sorts sets and the keys of dicts."""

    def __init__(self, for_address: str) -> None:
        super().__init__()
        self._for_address, self._values = for_address, 0
        self.maxlevel = 8
        self.maxstring = self.maxlong = self.maxother = 10_000
        self.maxtuple = self.maxlist = self.maxdict = self.maxset = self.maxfrozenset = 100

    def repr1(self, x: object, level: int) -> str:
        self._values += 1
        try:
            text = super().repr1(x, level if self._values < _MAX_VALUES else 0)
        except Exception:  # an odd object is no reason to fail its test
            return f"<{type(x).__name__}{self._for_address}>"
        return re.sub(_ADDRESS, self._for_address, text)

    def repr_instance(self, x: object, level: int) -> str:
        text = super().repr_instance(x, level)
        if (" at 0x" in text or is_dataclass(x)) and getattr(x, "__dict__", None):
            # Its attributes tell it from its like. They may be secret, so only their digest shows.
            return f"<{type(x).__name__} {digest([self.repr1(vars(x), level - 1)])}>"
        return text


def label(value: object, for_address: str = "") -> str:
    text = masking.in_force.hide(_Labels(for_address).repr(value))
    return text if len(text) <= 80 else digest([text])
