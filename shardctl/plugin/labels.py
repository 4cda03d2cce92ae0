"""Names a fixture's parameter or a pool's key the same way in every process."""

import re
import reprlib

from shardctl.ids import digest

_ADDRESS = " at 0x[0-9a-fA-F]+"


class _Labels(reprlib.Repr):
    """reprlib sorts sets, and bounds the work on a large value."""

    def __init__(self, for_address: str) -> None:
        super().__init__()
        self._for_address = for_address
        self.maxlevel = 4
        self.maxstring = self.maxlong = self.maxother = 10_000
        self.maxtuple = self.maxlist = self.maxdict = self.maxset = self.maxfrozenset = 50

    def repr_instance(self, x: object, level: int) -> str:
        text = super().repr_instance(x, level)
        if re.search(_ADDRESS, text) and getattr(x, "__dict__", None):
            # Its attributes tell it from its like. They may be secret, so only their digest shows.
            return f"<{type(x).__name__} {digest([self.repr1(vars(x), min(level - 1, 2))])}>"
        return re.sub(_ADDRESS, self._for_address, text)


def label(value: object, for_address: str = "") -> str:
    text = _Labels(for_address).repr(value)
    return text if len(text) <= 80 else digest([text])
