"""Which of two sessions came later.

A pass replaces a failure only if it came later, and machines' clocks disagree. So the first of these kinds
of evidence that is there decides, even if it decides that neither came later:

1. Ranks. Processes that a launcher started together are never one after the other.
2. Records. When a session starts, it notes the state of the other records in its folder. It is later than
   those that were over, and not later than one that was running or that found its own record.
3. Attempt numbers. Within one CI job, the higher number is later.
4. Clocks. A session is later if it started after the other had ended. Within one attempt of a CI job,
   that is believed only of two sessions on one machine.

Sessions of which neither came later are one attempt, and a failure in any of them stands.
"""

from enum import Enum, auto

from shardctl.results.session import Launch, RecordState, Session


class Later(Enum):
    """How it is known that a session came after another, from the best evidence to the worst."""

    BY_RECORDS = auto()
    BY_NUMBER = auto()
    BY_CLOCKS = auto()


def follows(later: Session, earlier: Session) -> Later | None:
    """None if `later` began before `earlier` had ended, or if nothing shows that it did not."""
    own, other = later.header, earlier.header
    if later is earlier or _are_ranks(own.launch, other.launch):
        return None
    if own.session in other.found:
        return None
    if other.session in own.found:
        return _by_records(own.found[other.session], earlier)
    if own.launch.is_same_job(other.launch):
        if own.launch.number > other.launch.number:
            return Later.BY_NUMBER
        if own.launch.number < other.launch.number or own.machine.host != other.machine.host:
            return None
    if own.started > earlier.ended:
        return Later.BY_CLOCKS
    return None


def _are_ranks(one: Launch, other: Launch) -> bool:
    """One rank may well end before another has started."""
    if not one.rank or not other.rank:
        return False
    started_together = (one.job, one.number, one.step) == (other.job, other.number, other.step)
    return started_together and one.rank != other.rank


def _by_records(found: RecordState, earlier: Session) -> Later | None:
    """A record that was found silent, and has an exit after all, was running on a disk without locks."""
    was_killed = found is RecordState.SILENT and earlier.exit is None
    if found is RecordState.ENDED or was_killed:
        return Later.BY_RECORDS
    return None
