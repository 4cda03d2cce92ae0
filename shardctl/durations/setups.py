"""The file beside the durations: what shared set-ups cost, and which tests need them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.durations.file import MAX_SECONDS, MAX_TIMESTAMP, setups_path
from shardctl.durations.runs import Kind, MeasuredRun, Sample
from shardctl.errors import ShardctlError
from shardctl.files import read_own, shown
from shardctl.suite.ids import without_group
from shardctl.suite.setups import LearnedImport, Setup

#: A cheaper shared fixture counts as part of the test that sets it up.
MIN_SETUP_SECONDS = 0.01

_FORMAT_KEY = "shardctl_setups"
_FORMAT = 2


class LearnedSetup(NamedTuple):
    """What is known of one set-up."""

    #: Its teardown included.
    seconds: float
    #: The ids of the tests that need it.
    tests: Sequence[str]
    #: How much of it each of those tests' lines in the durations file includes. See `shares`.
    share: float = 0.0


class SetupsFile(NamedTuple):
    """Besides the set-ups, it holds what one `durations update` must tell the next."""

    setups: dict[Setup, LearnedSetup]
    #: Lone measurements far from a test's duration, which wait for a second run. A test's are all of one run.
    held: dict[str, list[Sample]]
    #: The times that files of --store-durations replaced, and that other shards' files still repeat.
    replaced: dict[str, float]
    #: By the name of the test file or package.
    imports: Mapping[str, LearnedImport] = {}


def load_setups(durations: Path) -> SetupsFile:
    """Takes the path of the durations file."""
    path = setups_path(durations)
    if not path.exists():
        return SetupsFile(setups={}, held={}, replaced={})
    data = read_own(path, _FORMAT_KEY, newest=_FORMAT)
    with suppress(KeyError, TypeError, AttributeError, ValueError):
        if data[_FORMAT_KEY] == 1:
            data = _from_format_1(data)
        file = _parsed(data)
        if _is_sound(file):
            return file
    raise ShardctlError(
        f"{shown(path)} is damaged. Delete it, and `shardctl durations update` learns it again."
    )


def with_plain_tests(file: SetupsFile) -> SetupsFile:
    """For looking up collected tests: an id that ends in xdist's `@group` is there without it too."""
    setups = {}
    for setup, learned in file.setups.items():
        if grouped := {without_group(test) for test in learned.tests if "@" in test}:
            learned = learned._replace(tests=sorted(grouped.union(learned.tests)))
        setups[setup] = learned
    return file._replace(setups=setups)


def _from_format_1(data: Mapping[str, Any]) -> dict[str, Any]:
    """The durations beside it include no shares, and a held time does not tell its run."""
    held = {
        test: [_sample_as_data(Sample(seconds, seconds, MeasuredRun(Kind.STORED)))]
        for test, seconds in data["held"].items()
    }
    rows = [{**row, "share": 0.0} for row in data["setups"]]
    return {**data, "held": held, "imports": {}, "setups": rows}


def _parsed(data: Mapping[str, Any]) -> SetupsFile:
    setups = {}
    for row in data["setups"]:
        setup = Setup(row["fixture"], row["node"], row["params"])
        setups[setup] = LearnedSetup(row["seconds"], sorted(row["tests"]), row["share"])
    held = {test: [_parsed_sample(row) for row in rows] for test, rows in data["held"].items()}
    imports = {name: LearnedImport(row["seconds"], row["files"]) for name, row in data["imports"].items()}
    return SetupsFile(setups, held, data["replaced"], imports)


def _parsed_sample(row: Mapping[str, Any]) -> Sample:
    run = MeasuredRun(Kind(row["kind"]), row["name"], row["started"], row["ended"])
    return Sample(row["seconds"], row["total"], run)


def _is_sound(file: SetupsFile) -> bool:
    """A value of the wrong type may raise an error instead."""
    times = list(file.replaced.values())
    moments: list[float] = []
    names: list[str] = []
    for setup, learned in file.setups.items():
        if not learned.tests:
            return False
        times += [learned.seconds, learned.share]
        names += [setup.fixture, setup.node, setup.params, *learned.tests]
    for samples in file.held.values():
        for sample in samples:
            times += [sample.seconds, sample.total]
            moments += [sample.run.started, sample.run.ended]
    for imported in file.imports.values():
        times.append(imported.seconds)
        names += imported.files
    return (
        _are_within(times, MAX_SECONDS)
        and _are_within(moments, MAX_TIMESTAMP)
        and all(isinstance(name, str) for name in names)
    )


def _are_within(numbers: Sequence[float], limit: float) -> bool:
    return all(0 <= number < limit for number in numbers)


def setups_as_data(file: SetupsFile) -> dict[str, Any]:
    return {
        _FORMAT_KEY: _FORMAT,
        "held": {test: list(map(_sample_as_data, samples)) for test, samples in file.held.items()},
        "imports": {name: learned._asdict() for name, learned in file.imports.items()},
        "replaced": file.replaced,
        "setups": [{**asdict(setup), **learned._asdict()} for setup, learned in sorted(file.setups.items())],
    }


def _sample_as_data(sample: Sample) -> dict[str, Any]:
    return {"seconds": sample.seconds, "total": sample.total, **sample.run._asdict()}
