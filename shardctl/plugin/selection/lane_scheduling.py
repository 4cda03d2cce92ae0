"""xdist's `--dist load`, with a lane of pinned tests for each worker."""

from collections.abc import Callable, Sequence
from typing import Any

from shardctl.plugin import internals

LoadScheduling = internals.default_scheduler_class()

#: Takes the ids that the workers collected and their number, and gives each one's lane of indices.
FindLanes = Callable[[Sequence[str], int], list[list[int]]]


def is_xdists_default(scheduler: object) -> bool:
    """Not true of a subclass, which is somebody's own."""
    return type(scheduler) is LoadScheduling


class LaneScheduling(LoadScheduling):  # type: ignore[misc,valid-type]
    """After the lanes are sent, xdist's own rules hand out the rest, and the tests of a worker that dies."""

    collection: list[str] | None
    maxschedchunk: int | None

    def __init__(self, config: Any, log: Any, find_lanes: FindLanes) -> None:
        super().__init__(config, log)
        internals.check_scheduler(self)
        self._find_lanes = find_lanes

    def schedule(self) -> None:
        collection, *others = self.node2collection.values()
        is_start = self.collection is None and all(other == collection for other in others)
        if is_start and collection:
            workers = [node for node in self.nodes if node in self.node2collection]
            lanes = self._find_lanes(collection, len(workers))
            if any(lanes):
                self._send_lanes(collection, workers, lanes)
                return
        super().schedule()

    def _send_lanes(self, collection: list[str], workers: list[Any], lanes: list[list[int]]) -> None:
        pinned = set[int]().union(*lanes)
        self.collection = collection
        self.pending[:] = [index for index in range(len(collection)) if index not in pinned]
        # Little at a time, since a worker that is handed more may still be busy with a long lane.
        self.maxschedchunk = self.maxschedchunk or max(1, len(self.pending) // len(workers) // 8)
        for worker, lane in zip(workers, lanes, strict=True):
            if lane:
                self.node2pending[worker].extend(lane)
                worker.send_runtest_some(lane)
        # A worker starts a test only once it knows the next, or that there is none.
        for worker in sorted(workers, key=lambda worker: len(self.node2pending[worker])):
            self.check_schedule(worker)
        if not self.pending:
            for worker in workers:
                self.check_schedule(worker)
