"""Groups failures by their cause, as far as their signatures tell it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from shardctl.results.signature import signature
from shardctl.results.verdict import Failure


class Cause(NamedTuple):
    signature: str
    #: They all have one outcome.
    failures: list[Failure]

    @property
    def first(self) -> Failure:
        """The one whose message is shown for all."""
        return self.failures[0]

    @property
    def raised_at(self) -> list[str]:
        """Each different file and line."""
        return list(dict.fromkeys(failure.where for failure in self.failures if failure.where))

    @property
    def messages_differ(self) -> bool:
        return any(failure.message != self.first.message for failure in self.failures)

    def as_json(self) -> dict[str, object]:
        return {
            "signature": self.signature,
            "outcome": self.first.outcome,
            "message": self.first.message,
            "where": self.raised_at,
            "tests": list(dict.fromkeys(failure.test for failure in self.failures)),
        }


def causes_of(failures: Iterable[Failure]) -> list[Cause]:
    """The one with the most failures comes first."""
    groups: dict[tuple[str, str], list[Failure]] = defaultdict(list)
    for failure in failures:
        groups[failure.outcome, signature(failure.message, failure.where)].append(failure)
    causes = [Cause(text, own) for (_outcome, text), own in groups.items()]
    return sorted(causes, key=lambda cause: -len(cause.failures))
