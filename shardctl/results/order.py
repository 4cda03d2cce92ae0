"""Which of two sessions came later. If neither did, they are one attempt, as the ranks of a shard are."""

from enum import Enum, auto

from shardctl.results.session import Found, Launch, Session


class Later(Enum):
    """How it is known that a session came after another, from the best evidence to the worst."""

    #: It found the other's record, finished.
    BY_RECORDS = auto()
    #: The CI counted it as a later attempt.
    BY_NUMBER = auto()
    BY_CLOCKS = auto()


def _are_ranks(one: Launch, other: Launch) -> bool:
    """One rank may well end before another has started."""
    together = (one.job, one.number, one.step) == (other.job, other.number, other.step)
    return together and "" not in (one.rank, other.rank) and one.rank != other.rank


def follows(later: Session, earlier: Session) -> Later | None:
    """None if `later` began before `earlier` had ended, or if nothing shows that it did not."""
    own, other = later.header, earlier.header
    if later is earlier or own.session in other.found or _are_ranks(own.launch, other.launch):
        return None
    if other.session in own.found:
        state = own.found[other.session]
        was_killed = state is Found.SILENT and earlier.exit is None
        return Later.BY_RECORDS if state is Found.ENDED or was_killed else None
    if own.launch.job and own.launch.job == other.launch.job:
        if own.launch.number != other.launch.number:
            return Later.BY_NUMBER if own.launch.number > other.launch.number else None
        if own.machine.host != other.machine.host:
            return None  # within one attempt of a job, only one machine's own clock is believed
    return Later.BY_CLOCKS if own.started > earlier.ended else None
