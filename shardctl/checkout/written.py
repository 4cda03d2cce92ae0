"""Keeps what tests write into a checkout out of its source.

Each process that runs tests looks at the checkout's changes when it starts and when it ends. A file that
changed while any such process was alive was written by tests, and counts as it was before. The exceptions
are tests, and code that was already there: only people and builds change those.
"""

import json
import os
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from shardctl.checkout.kinds import is_code, is_test_code
from shardctl.errors import ShardctlError
from shardctl.files import read_own, write_atomic
from shardctl.locks import create_held, is_held

#: The content of each file that differs from the commit's, or `DELETED`.
Changes = dict[str, str]
DELETED = ""


class WriteLog(NamedTuple):
    """A checkout's changes, and which of them are the work of tests."""

    #: The changes at the last look.
    seen: Changes
    #: The files that tests wrote, each with its content before that. None if it was as committed.
    before: dict[str, str | None]

    def updated(self, changes: Changes, tracked: Container[str], by_tests: bool) -> "WriteLog":
        """After another look. `by_tests`: tests have been running since the last one."""
        before = dict(self.before)
        for path in changes.keys() | self.seen.keys():
            if changes.get(path) == self.seen.get(path):
                continue
            was_there = path in tracked or (path in self.seen and path not in before)
            is_peoples_work = is_test_code(path) or (is_code(path) and was_there)
            if by_tests and not is_peoples_work:
                before.setdefault(path, self.seen.get(path))
            else:
                before.pop(path, None)
        return WriteLog(changes, before)

    def changes_without_tests(self) -> Changes:
        """The changes as they would be if no test had run."""
        changes = {**self.seen, **self.before}
        return {path: content for path, content in changes.items() if content is not None}


class Journal:
    """Where the processes of one checkout share what they have seen."""

    def __init__(self, state_dir: Path) -> None:
        self.file = state_dir / "written.json"
        self._marks = state_dir / "running"

    def load(self) -> WriteLog:
        try:
            data = read_own(self.file, "shardctl_written")
            return WriteLog(dict(data["seen"]), dict(data["before"]))
        except (ShardctlError, KeyError, TypeError, ValueError):  # then every change counts, which is safe
            return WriteLog({}, {})

    def save(self, written: WriteLog) -> None:
        if written != self.load():
            write_atomic(self.file, json.dumps({"shardctl_written": 1, **written._asdict()}))

    def tests_are_running(self) -> bool:
        return any(map(is_held, self._marks.glob("*")))

    @contextmanager
    def marked_as_running(self) -> Iterator[None]:
        self._marks.mkdir(exist_ok=True)
        mark = self._marks / os.urandom(6).hex()
        try:
            with create_held(mark):
                yield
        finally:
            mark.unlink(missing_ok=True)
