"""The last few lines of a terminal, redrawn in place.

The cursor rests at the start of the line below them, and is never hidden. So however shardctl ends, the
terminal needs no mending, and the `^C` that it echoes is erased with the rest.
"""

import os
import sys
import unicodedata
from collections.abc import Sequence

from shardctl import masking
from shardctl.text import printable

_ERASE_LINE_END = "\x1b[K"
_ERASE_BELOW = "\x1b[J"
#: For a terminal that does not tell.
_USUAL_SIZE = os.terminal_size((80, 24))


def can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM", "") not in ("", "dumb", "unknown")


class Screen:
    def __init__(self) -> None:
        self._drawn = 0

    def size(self) -> os.terminal_size:
        try:
            size = os.get_terminal_size(sys.stderr.fileno())
        except OSError:  # it has hung up
            return _USUAL_SIZE
        return size if size.columns and size.lines else _USUAL_SIZE

    def forget(self) -> None:
        """The lines above the cursor are the shell's by now, and must stay."""
        self._drawn = 0

    def draw(self, lines: Sequence[str]) -> None:
        """Replaces what was drawn before. Lines are cut to fit, and of too many the last are kept."""
        if _is_in_background():
            self.forget()
            return
        if not (lines or self._drawn):
            return
        size = self.size()
        lines = lines[max(0, len(lines) - (size.lines - 1)) :]
        text = "\r"
        if self._drawn:
            text += f"\x1b[{self._drawn}A"
        for line in lines:
            # In the last column, some terminals wrap at once.
            text += f"{_fitted(masking.in_force.hide_in_output(line), size.columns - 1)}{_ERASE_LINE_END}\n"
        self._drawn = len(lines)
        sys.stderr.write(text + _ERASE_BELOW)
        sys.stderr.flush()


def _is_in_background() -> bool:
    try:
        return os.tcgetpgrp(sys.stderr.fileno()) != os.getpgrp()
    except OSError:  # it is not this process's controlling terminal, so no shell competes for it
        return False


def _fitted(line: str, columns: int) -> str:
    """As much of it as fits on one line. stderr writes an escape for what its encoding lacks."""
    encoding = sys.stderr.encoding
    line = printable(line).encode(encoding, "backslashreplace").decode(encoding)
    line = line.replace("\n", " ").replace("\t", " ")
    for index, character in enumerate(line):
        columns -= 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if columns < 0:
            return line[:index]
    return line
