"""Follows the records of a running shard. Each look reads only the lines that are new."""

from contextlib import suppress
from pathlib import Path

from shardctl.errors import ShardctlError
from shardctl.results.record import RECORD_SUFFIX, parse_record
from shardctl.results.result import FAILURES, Outcome, Result


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        #: Its first line, without which no other can be parsed, and how many bytes have been parsed.
        self._opening = b""
        self._offset = 0

    def new_results(self) -> list[Result]:
        with open(self._path, "rb") as file:
            file.seek(self._offset)
            whole_lines, newline, _unfinished = file.read().rpartition(b"\n")
        if not newline:
            return []
        text = self._opening + whole_lines + newline
        record = parse_record(self._path.name, text.decode(errors="replace"))
        self._opening = text[: text.index(b"\n") + 1]
        self._offset += len(whole_lines + newline)
        return record.session.results if record else []


class Follower:
    """The tests that have finished in one folder's records, however many processes write those."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._readers: dict[Path, _Reader] = {}
        self.finished: set[str] = set()
        #: A dict for its order.
        self.failed: dict[str, None] = {}

    def look(self) -> None:
        for path in self._folder.glob(f"*{RECORD_SUFFIX}"):
            reader = self._readers.setdefault(path, _Reader(path))
            # On NFS, a record that is being written can look damaged for a moment. The next look tries again.
            with suppress(OSError, ShardctlError):
                self._add(reader.new_results())

    def _add(self, results: list[Result]) -> None:
        for result in results:
            if result.outcome is not Outcome.DIED:
                self.finished.add(result.id)
            if result.outcome in FAILURES:
                self.failed[result.id] = None
