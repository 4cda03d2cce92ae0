"""Makes one session out of its records: those of its xdist controller and workers, and copies of them."""

from collections.abc import Iterable, Sequence

from shardctl.results.record import Record
from shardctl.results.result import Outcome
from shardctl.results.session import Selection, Session


def join(records: Iterable[Record]) -> Session:
    parts = _one_for_each_process(records)
    if len(parts) == 1:
        return parts[0]
    first = parts[0]
    session = Session(first.file, first.origin, first.header, first.rootdir)
    for part in parts:
        session.lanes += [lane for lane in part.lanes if lane]
        session.costs += part.costs
        if session.exit is None:
            session.exit = part.exit
    session.selection = _worst_selection(parts)
    return session


def _one_for_each_process(records: Iterable[Record]) -> list[Session]:
    """An artifact that is downloaded twice leaves a copy, which is no second process. The longest counts."""
    longest: dict[str, Session] = {}
    for process, part in records:
        if process not in longest or _progress(part) > _progress(longest[process]):
            longest[process] = part
    return list(longest.values())


def _progress(part: Session) -> float:
    """How many lines a copy holds after its header. The line of a test that had only begun is a half."""
    (lane,) = part.lanes
    begun = sum(result.outcome is Outcome.DIED for result in lane)
    others = [line for line in (part.selection, part.exit) if line is not None]
    return len(lane) - begun / 2 + len(others)


def _worst_selection(parts: Sequence[Session]) -> Selection | None:
    """Each worker collects by itself, and an error in any of them counts."""
    selections = [part.selection for part in parts if part.selection]
    return max(selections, key=lambda selection: len(selection.errors), default=None)
