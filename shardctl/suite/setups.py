"""Set-ups: the instances of fixtures that several tests share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

#: Stands for the fixture of a resource from `shardctl_pool`.
POOL = "pool"
#: Stands for the fixture of an import. Its node is a test file. Its `params` name a package that the file
#: needs, or are empty for the file itself.
IMPORT = "import"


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

    @property
    def imported(self) -> str:
        """Of an import: the name of its package or file."""
        return self.params or self.node


class LearnedImport(NamedTuple):
    """What is known of importing one test file, or one package. A process pays for it once."""

    seconds: float
    #: The test files that need it, as ids name them.
    files: Sequence[str]
