"""Set-ups: the instances of fixtures that several tests share."""

from dataclasses import dataclass
from typing import NamedTuple

#: Stands for the fixture of a resource from `shardctl_pool`.
POOL = "pool"


class Slot(NamedTuple):
    """Holds one set-up at a time, so the set-ups of one slot end each other."""

    fixture: str
    node: str


@dataclass(frozen=True, order=True)
class Setup:
    """One instance of a shared fixture."""

    fixture: str
    #: It lives until the run leaves this class, file or package. Empty for the whole session.
    node: str
    #: Its parameter, and those of the fixtures that it uses.
    params: str

    @property
    def slot(self) -> Slot:
        return Slot(self.fixture, self.node)
