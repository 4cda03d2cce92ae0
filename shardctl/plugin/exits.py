"""Lets a process say how it ends, at the last moment at which it can know."""

import atexit
import os
from collections.abc import Callable
from typing import NoReturn


class _LastWord:
    """atexit lets go of its handlers only when all of them have run, in whatever order they were added.

    So this handler does nothing when it is called, and speaks when it is let go.
    """

    def __init__(self, say: Callable[[], None]) -> None:
        self._say, self._pid = say, os.getpid()

    def __call__(self) -> None:
        pass

    def __del__(self) -> None:
        if os.getpid() == self._pid:  # not in a forked child
            self._say()


def after_atexit_handlers(say: Callable[[], None]) -> None:
    """It is not called if one of them crashes the process."""
    atexit.register(_LastWord(say))


def before_os_exit(say: Callable[[int], None]) -> None:
    """Suites call `os._exit` to escape libraries that hang on the way out. It runs no handler at all."""
    real, pid = os._exit, os.getpid()

    def _exit(status: int) -> NoReturn:
        try:
            if os.getpid() == pid:
                say(int(status))
        finally:
            real(status)

    _exit.__module__, _exit.__qualname__ = "os", "_exit"  # so that it can still be pickled
    os._exit = _exit
