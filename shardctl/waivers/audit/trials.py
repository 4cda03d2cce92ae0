"""Decides whether a waiver's tests have passed often enough for it to go.

A trial is a run with the waiver lifted. A waiver is a candidate once it has been tried and no test under it
has failed. It may go when nothing is in doubt, and each of its tests has enough clean passes on each platform
that is known to run it, at least one of them with the test's file as it is in this checkout.
"""

from collections.abc import Callable, Collection, Mapping

from shardctl.results.ledger import Ledger
from shardctl.results.order import follows
from shardctl.results.session import Session
from shardctl.suite.grammar import Entry
from shardctl.waivers.audit.evidence import Sighting, Tags, gather_evidence, platform_of
from shardctl.waivers.audit.relevance import Relevance
from shardctl.waivers.matching import Waivers

#: It has no tags, so every run is on it.
_ANY_PLATFORM = Tags()
#: Whether a test, by its name, is known not to need a waiver where it showed up.
IsSpared = Callable[[Entry, str, Sighting], bool]


class Trials:
    def __init__(self, waivers: Waivers, ledger: Ledger, relevance: Relevance) -> None:
        self._waivers = waivers
        self._relevance = relevance
        self._evidence = gather_evidence(waivers, ledger, relevance)

    def candidates(self) -> list[Entry]:
        """The waivers that were tried, and under which no test has failed."""
        return [
            waiver
            for waiver, evidence in self._evidence.items()
            if evidence.was_tried and not evidence.failed_in
        ]

    def failed_despite_passes(self) -> dict[Entry, str]:
        """The waivers whose every test has passed too, each with the file of a failure."""
        return {
            waiver: evidence.failed_in
            for waiver, evidence in self._evidence.items()
            if evidence.failed_in and evidence.has_pass_of_every_test
        }

    def seen_names(self, candidate: Entry) -> Collection[str]:
        """The tests under a candidate that the results show."""
        return self._evidence[candidate].tests.keys()

    def missing_evidence(
        self,
        candidate: Entry,
        expected: Mapping[str, Collection[Tags]],
        min_runs: int,
        is_spared: IsSpared,
    ) -> str | None:
        """The first thing that a candidate lacks; None if it may go.

        `expected` has tests under it, each with platforms that run it. The results may show more of both.
        """
        evidence = self._evidence[candidate]
        if evidence.doubt:
            return evidence.doubt
        for name, platforms in self._needed(candidate, expected, is_spared).items():
            for platform in sorted(platforms or [_ANY_PLATFORM], key=sorted):
                if self._waivers.find(name, platform) is candidate:
                    missing = self._missing_passes(candidate, name, platform, min_runs)
                else:
                    missing = self._missing_listing(candidate, platform)
                if missing:
                    return missing
        return None

    def _needed(
        self, candidate: Entry, expected: Mapping[str, Collection[Tags]], is_spared: IsSpared
    ) -> dict[str, set[Tags]]:
        """Each test that must have passed, with the platforms that are known to run it."""
        needed: dict[str, set[Tags]] = {}
        for name, sightings in self._evidence[candidate].tests.items():
            for seen in sightings.places:
                if not is_spared(candidate, name, seen):
                    needed.setdefault(name, set()).add(seen.platform)
        for name, platforms in expected.items():
            needed.setdefault(name, set()).update(platforms)
        return needed

    def _missing_passes(self, candidate: Entry, name: str, platform: Tags, min_runs: int) -> str | None:
        evidence = self._evidence[candidate]
        passes = evidence.of_test(name).clean_passes
        runs = _count_runs([session for session in passes if platform <= platform_of(session, candidate)])
        if runs < min_runs:
            missing = f"{name} has {runs} of the {min_runs} passes that it needs{_on(platform)}"
            if evidence.discounted:
                missing += f"; {evidence.discounted}"
            return missing
        if not any(self._relevance.ran_current_file(session, name) for session in passes):
            return f"the file of {name} has changed since it last passed"
        return None

    def _missing_listing(self, candidate: Entry, platform: Tags) -> str | None:
        """Where a narrower waiver answers for a test, the platform may have others that only it collects."""
        if any(platform <= listed for listed in self._evidence[candidate].listed_on):
            return None
        return f"no trial shows which tests it has{_on(platform)}"


def _count_runs(sessions: Collection[Session]) -> int:
    """Sessions that overlap, as the ranks of a shard do, count once."""
    counted: list[Session] = []
    for session in sessions:
        if not counted or follows(session, counted[-1]) or follows(counted[-1], session):
            counted.append(session)
    return len(counted)


def _on(platform: Tags) -> str:
    if not platform:
        return ""
    return f" on {', '.join(sorted(platform))}"
