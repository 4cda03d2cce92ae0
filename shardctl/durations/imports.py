"""Learns from records what it costs to import each test file, and each package that test files need.

- An import's time is the median of its samples. Jitter changes nothing.
- A file needs what its latest records show. A file that is in none keeps its old needs.
- An import that no file needs, or that is too quick to tell from jitter, is forgotten.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from shardctl.durations.noise import is_jitter, rounded, typical
from shardctl.results.session import Session
from shardctl.suite.ids import path_of
from shardctl.suite.setups import IMPORT, LearnedImport


class _Measured(NamedTuple):
    """Both by the name of the file or package."""

    samples: dict[str, list[float]]
    files: dict[str, set[str]]


def import_times(
    old: Mapping[str, LearnedImport], records: Sequence[Session], tests: Iterable[str]
) -> dict[str, LearnedImport]:
    """By the name of the file or package. Only the files of `tests` count."""
    measured = _measure(records)
    names = old.keys() | measured.samples.keys()
    if not names:
        return {}
    existing = set(map(path_of, tests))
    seen = {path_of(result.id) for session in records for result in session.results}
    learned = {}
    for name in names:
        files = set(measured.files[name])
        if name in old:
            files.update(file for file in old[name].files if file not in seen)
        files &= existing
        seconds = _seconds(old.get(name), measured.samples[name])
        if files and not is_jitter(0, seconds):
            learned[name] = LearnedImport(rounded(seconds), sorted(files))
    return learned


def _measure(records: Sequence[Session]) -> _Measured:
    measured = _Measured(samples=defaultdict(list), files=defaultdict(set))
    for session in records:
        # A package's time is repeated for each file that needs it, and is still one sample.
        samples = set()
        for cost in session.costs:
            if cost.setup.fixture == IMPORT:
                name = cost.setup.imported
                samples.add((name, cost.seconds))
                measured.files[name].add(cost.setup.node)
        for name, seconds in samples:
            measured.samples[name].append(seconds)
    return measured


def _seconds(old: LearnedImport | None, samples: Sequence[float]) -> float:
    if old is None:
        return typical(samples)
    if not samples or is_jitter(old.seconds, typical(samples)):
        return old.seconds
    return typical(samples)
