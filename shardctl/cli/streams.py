"""Makes the standard streams safe to use, so that a command's exit status does not depend on its readers."""

import io
import os
import sys
from typing import Any, TextIO


class _Outlet(io.FileIO):
    """Once a write has failed, it drops all that follows. It raises that error unless it is `harmless`."""

    def __init__(self, descriptor: int, harmless: type[OSError]) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._harmless = harmless
        self._has_failed = False

    def write(self, data: Any) -> int:
        if not self._has_failed:
            try:
                return super().write(data)
            except OSError as error:
                self._has_failed = True
                if not isinstance(error, self._harmless):
                    raise
        return len(data)


def _null_device() -> TextIO:
    """It gets the lowest free descriptor. Otherwise the next file to be opened would become that stream."""
    stream = open(os.devnull, "r+", encoding="utf-8", errors="replace")  # noqa: SIM115
    os.set_inheritable(stream.fileno(), True)
    return stream


def _guarded(stream: TextIO, harmless: type[OSError]) -> TextIO:
    if stream not in (sys.__stdout__, sys.__stderr__):  # the null device, or a caller's own stream
        return stream
    if sys.platform == "win32" and stream.isatty():  # a console there is no plain file
        return stream
    stream.flush()
    buffer = io.BufferedWriter(_Outlet(stream.fileno(), harmless))
    return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=True)


def prepare_streams() -> None:
    # A stream that was closed when Python started is None.
    sys.stdin = sys.stdin or _null_device()
    # Notes may always be lost, but a result that a full disk cuts short is an error.
    sys.stdout = _guarded(sys.stdout or _null_device(), harmless=BrokenPipeError)
    sys.stderr = _guarded(sys.stderr or _null_device(), harmless=OSError)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # like every file
