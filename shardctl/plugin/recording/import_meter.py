"""Measures what it costs to collect each test file, apart from the packages that it is the first to import.

A package is billed to no single file, since any other file that imports it would have paid in its place.

The packages' time comes from looking at the stack every few milliseconds. Wrapping Python's import machinery
would be exact, but its frame would change tracebacks, and the module that a warning is blamed on.
"""

import re
import sys
from _thread import allocate_lock, get_ident, start_new_thread
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType

import pytest

from shardctl.durations.setups import MIN_SETUP_SECONDS
from shardctl.plugin.clocks import clock
from shardctl.results.record import RecordWriter
from shardctl.results.result import Cost, Phase
from shardctl.suite.ids import path_of
from shardctl.suite.setups import IMPORT, Setup

_SECONDS_BETWEEN_LOOKS = 0.005
#: It finds the top-level package, or the dot of a relative import.
_IMPORTED_NAME = re.compile(rb"""(?m)(?:^[ \t]*(?:from|import)[ \t]+|importorskip\(\s*["'])(\.|\w+)""")


@dataclass
class _File:
    path: Path
    #: All its time, and the part of that which went into packages.
    seconds: float = 0.0
    seconds_in_packages: float = 0.0
    #: The packages that it was seen to import.
    packages: set[str] = field(default_factory=set)


@dataclass
class _Package:
    seconds: float = 0.0
    #: Itself, and the packages that were seen to import it, directly or not.
    imported_by: set[str] = field(default_factory=set)


class ImportMeter:
    def __init__(self, writer: RecordWriter) -> None:
        self._writer = writer
        #: By the path in their ids.
        self._files: dict[str, _File] = {}
        self._packages: dict[str, _Package] = defaultdict(_Package)
        #: The file that is being collected.
        self._current: _File | None = None
        #: Each is held for as long as its name is true.
        self._is_collecting = allocate_lock()
        self._is_watching = allocate_lock()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        self._is_collecting.acquire()
        self._is_watching.acquire()
        # `threading` must not know of it: gevent's patch, for one, acts otherwise if it finds another thread.
        start_new_thread(self._watch, (get_ident(),))
        try:
            return (yield)
        finally:
            self._is_collecting.release()
            self._is_watching.acquire()
            for cost in self._costs():
                self._writer.cost(cost)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        if not isinstance(collector, pytest.File | pytest.Class):
            return (yield)
        file = self._files.setdefault(path_of(collector.nodeid), _File(collector.path))
        began = clock()
        self._current = file
        try:
            return (yield)
        finally:
            self._current = None
            file.seconds += clock() - began

    def _watch(self, thread: int) -> None:
        try:
            last_look = clock()
            while not self._is_collecting.acquire(timeout=_SECONDS_BETWEEN_LOOKS):
                now = clock()
                self._look(thread, seconds=now - last_look)
                last_look = now
        finally:
            self._is_watching.release()

    def _look(self, thread: int, seconds: float) -> None:
        """Bills the seconds since the last look to the package that is being imported, if one is."""
        file = self._current
        if file and (packages := _being_imported(sys._current_frames().get(thread), file.path)):
            innermost = self._packages[packages[0]]
            innermost.seconds += seconds
            innermost.imported_by.update(packages)
            file.seconds_in_packages += seconds
            file.packages.update(packages)

    def _costs(self) -> Iterator[Cost]:
        costly = {name: one for name, one in self._packages.items() if one.seconds >= MIN_SETUP_SECONDS}
        for node, file in self._files.items():
            own_seconds = file.seconds - file.seconds_in_packages
            if own_seconds >= MIN_SETUP_SECONDS:
                yield _cost(node, "", own_seconds)
            imported = file.packages | _named_packages(file.path) if costly else set()
            for name, package in costly.items():
                if not imported.isdisjoint(package.imported_by):
                    yield _cost(node, name, package.seconds)


def _cost(file: str, package: str, seconds: float) -> Cost:
    return Cost(Phase.SETUP, Setup(IMPORT, file, package), round(seconds, 6))


def _being_imported(frame: FrameType | None, test_file: Path) -> list[str]:
    """The top-level packages that are being imported on behalf of a test file, with the innermost first."""
    packages: list[str] = []
    while frame:
        if frame.f_code.co_name == "<module>":
            if frame.f_globals.get("__file__") == str(test_file):
                return packages
            if spec := frame.f_globals.get("__spec__"):  # code that `exec` runs has none
                packages.append(spec.name.partition(".")[0])
        frame = frame.f_back
    return []


def _named_packages(test_file: Path) -> set[str]:
    """An import of a package that is already there takes no time, so only the file's text tells of it."""
    names = set()
    with suppress(OSError):  # a plugin may collect a file that does not exist
        names = {name.decode() for name in _IMPORTED_NAME.findall(test_file.read_bytes())}
    if "." in names:
        names.update(folder.name for folder in test_file.parents)
    return names
