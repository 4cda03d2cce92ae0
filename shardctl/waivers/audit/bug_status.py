"""What a tracker says of a bug."""

from typing import NamedTuple

from shardctl.enums import StrEnum

#: How long any tracker may take to answer.
TIMEOUT_SECONDS = 20


class BugState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    UNKNOWN = "unknown"


class BugStatus(NamedTuple):
    state: BugState
    #: Why it was closed, or why its state is unknown.
    detail: str = ""

    @classmethod
    def unknown(cls, why: str) -> "BugStatus":
        return cls(BugState.UNKNOWN, why)
