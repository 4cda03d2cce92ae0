"""Puts shared set-ups into the durations file, for pytest-split.

pytest-split knows one number for each test, so a test's *line* in the file is its own time plus a *share* of
each set-up that it needs. The shares of one set-up are equal: which test paid for it is chance, and must not
move any line. The set-ups file holds each share, so that `without_shares` can take it out again.

- A set-up that nearly all tests need has no share, since every shard pays for it whatever the split.
  Nor has an import: under pytest-split, every shard imports every file.
- A share stays as it is until the lines of its tests, taken together, are off by more than jitter.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from shardctl.durations.noise import is_jitter
from shardctl.durations.setups import LearnedSetup
from shardctl.suite.setups import Setup

#: A share, and a line that includes one, is whole microseconds.
SHARE_DIGITS = 6
_NEARLY_ALL = 0.9


def shares_by_test(setups: Collection[LearnedSetup]) -> dict[str, float]:
    shares: dict[str, float] = defaultdict(float)
    for learned in setups:
        if learned.share:
            for test in learned.tests:
                shares[test] += learned.share
    return shares


def without_shares(lines: Mapping[str, float], setups: Collection[LearnedSetup]) -> dict[str, float]:
    """Each test's own time. A line too small for its shares was written by something else, without them."""
    own = dict(lines)
    for test, share in shares_by_test(setups).items():
        if test in lines and (rest := round(lines[test] - share, SHARE_DIGITS)) >= 0:
            own[test] = abs(rest)  # rounding can leave -0.0
    return own


def with_shares(
    own: Mapping[str, float], setups: Collection[LearnedSetup], old_lines: Mapping[str, float]
) -> dict[str, float]:
    """Each test's line. An old one stays if it has only more digits."""
    lines = dict(own)
    for test, share in shares_by_test(setups).items():
        if test not in own:
            continue
        lines[test] = round(own[test] + share, SHARE_DIGITS)
        if test in old_lines and round(old_lines[test], SHARE_DIGITS) == lines[test]:
            lines[test] = old_lines[test]
    return lines


def overwritten(lines: Mapping[str, float], learned: LearnedSetup) -> bool:
    """Whether something else, such as --store-durations, has written its tests' lines without it."""
    return any(lines[test] < learned.share for test in learned.tests if test in lines)


def shared_out(setups: Mapping[Setup, LearnedSetup], own: Mapping[str, float]) -> dict[Setup, LearnedSetup]:
    """The same set-ups, each with the share that it is to have."""
    return {setup: learned._replace(share=_share(learned, own)) for setup, learned in setups.items()}


def _share(learned: LearnedSetup, own: Mapping[str, float]) -> float:
    times = [own[test] for test in learned.tests if test in own]
    if not times:
        return 0.0
    work = sum(times)
    if learned.share and is_jitter(work + learned.share * len(times), work + learned.seconds):
        return learned.share
    if len(times) > _NEARLY_ALL * len(own):
        return 0.0
    return round(learned.seconds / len(times), SHARE_DIGITS)
