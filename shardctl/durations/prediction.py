"""Predicts a shard's time from the durations and the set-ups alone."""

from collections.abc import Collection, Mapping

from shardctl.durations.setups import SetupsFile
from shardctl.durations.shares import without_shares


def predicted_seconds(lines: Mapping[str, float], file: SetupsFile, tests: Collection[str]) -> float | None:
    """How long a shard should take that no plan estimates. None if none of its tests is known."""
    known = {test: lines[test] for test in tests if test in lines}
    if not known:
        return None
    in_shard = set(tests)
    needed = [setup for setup in file.setups.values() if not in_shard.isdisjoint(setup.tests)]
    mean = sum(without_shares(known, needed).values()) / len(known)
    # Without a plan, a shard imports every file.
    imports = sum(imported.seconds for imported in file.imports.values())
    return imports + mean * len(tests) + sum(setup.seconds for setup in needed)
