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
        self._say = say
        self._pid = os.getpid()

    def __call__(self) -> None:
        pass

    def __del__(self) -> None:
        if os.getpid() == self._pid:  # not in a forked child
            self._say()


def after_atexit_handlers(say: Callable[[], None]) -> None:
    """Call `say` once all atexit handlers have run, and so not if one of them crashes the process."""
    atexit.register(_LastWord(say))


def before_os_exit(say: Callable[[int], None]) -> None:
    """Call `say` with the status if the process calls `os._exit`, which runs no handler at all.

    Suites do that to escape libraries that hang on the way out.
    """
    real_exit = os._exit
    pid = os.getpid()

    def _exit(status: int) -> NoReturn:
        try:
            if os.getpid() == pid:
                say(int(status))
        finally:
            real_exit(status)

    # Under the real one's name, it can still be pickled.
    _exit.__module__ = "os"
    _exit.__qualname__ = "_exit"
    os._exit = _exit
