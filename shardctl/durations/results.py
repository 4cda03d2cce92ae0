"""Reads what shards recorded."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.durations.setups import Setup
from shardctl.errors import ShardctlError
from shardctl.files import check_format, parse_json, read_text, shown, unix_lines

#: `died`: the process ended while the test was running.
BAD_OUTCOMES = frozenset(("failed", "timeout", "died"))
OUTCOMES = BAD_OUTCOMES | {"passed", "skipped", "xfailed", "xpassed"}


class Result(NamedTuple):
    """One line of a record. Times are seconds; `start` counts from the start of the attempt."""

    id: str
    start: float
    outcome: str
    setup: float = 0.0
    call: float = 0.0
    teardown: float = 0.0
    #: The part of those three that is not the test's own: shared set-ups, and attempts that were rerun.
    shared: float = 0.0
    #: Which of the attempt's `needs` are this test's.
    needs: int = 0
    #: message, where, reruns, bug, lifted: each only where it applies.
    extra: dict[str, Any] | None = None

    @property
    def seconds(self) -> float:
        return self.setup + self.call + self.teardown


class Attempt(NamedTuple):
    """One pytest process. The workers of one xdist run share their `run`."""

    file: str
    run: str
    started: float
    results: list[Result]
    stage: str | None = None
    #: None for JUnit XML, which does not say.
    group: int | None = None
    splits: int | None = None
    split: str | None = None
    suite: str = ""
    platforms: Sequence[str] = ()
    #: pytest's rootdir, from the folder that waivers name tests from.
    rootdir: str = "."
    errors: Sequence[str] = ()
    tests: Sequence[str] = ()
    dropped: Sequence[str] = ()
    needs: Sequence[Sequence[Setup]] | None = None
    #: ("setup", "teardown" or "aborted", the instance, seconds).
    costs: Sequence[tuple[str, Setup, float]] = ()
    #: JUnit test cases whose id could not be recovered.
    unmatched: Sequence[str] = ()

    @property
    def ended(self) -> float:
        last = self.results[-1] if self.results else Result("", 0, "")
        return self.started + last.start + last.seconds


def _require(kinds: set[type], *columns: Iterable[Any]) -> None:
    if any(set(map(type, column)) - kinds for column in columns):
        raise ValueError


def _from_rows(name: str, header: dict[str, Any], rows: list[Any]) -> Attempt:
    lines = [row for row in rows if type(row) is list]
    events = [row for row in rows if type(row) is dict] if len(lines) < len(rows) else []
    needs = [[], *([Setup(*setup) for setup in event["needs"]] for event in events if "needs" in event)]
    phases = ("setup", "teardown", "aborted")
    costs = [(phase, Setup(*e[phase]), float(e["seconds"])) for e in events for phase in phases if phase in e]
    facts = {key: header[key] for key in Attempt._fields[4:14]}
    _require(
        {str}, [header["run"], facts["suite"], facts["rootdir"], facts["stage"] or "", facts["split"] or ""]
    )
    _require({str}, *(facts[key] for key in ("platforms", "errors", "tests", "dropped")), *chain(*needs))
    _require({str}, *(setup for _, setup, _ in costs))
    if lines:
        ids, starts, outcomes, *times, numbers, extras = zip(*lines, strict=True)
        _require({str}, ids)
        _require({int}, numbers)
        _require({dict, type(None)}, extras)
        _require({str}, (e.get(key, "") for e in filter(None, extras) for key in ("message", "where", "bug")))
        if len(times) != 4 or set(outcomes) - OUTCOMES or not math.isfinite(sum(map(sum, (starts, *times)))):
            raise ValueError
    _require({int}, [facts["group"], facts["splits"]])
    if not 0 < facts["group"] <= facts["splits"] or not math.isfinite(
        header["started"] + sum(cost[2] for cost in costs)
    ):
        raise ValueError
    # Past NamedTuple's constructor, which would double the time for a large record.
    results: list[Result] = list(map(tuple.__new__, repeat(Result), lines))
    return Attempt(name, header["run"], header["started"], results, **facts, needs=needs, costs=costs)


def read_record(path: Path) -> Attempt | None:
    """None if the shard died before it had collected its tests."""
    name = shown(path)
    head, newline, body = unix_lines(read_text(path)).partition("\n")
    if not newline:
        return None
    header = parse_json(head, name)
    check_format(header, "shardctl_record", name)
    whole, _, unfinished = body.rpartition("\n")
    with suppress(ValueError, RecursionError):
        json.loads(unfinished)
        whole, unfinished = body, ""  # only the last line's end is missing
    try:
        attempt = _from_rows(name, header, json.loads("[" + whole.strip().replace("\n", ",") + "]"))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ShardctlError(
            f"{name} is damaged: it is not a record as --shardctl-record writes it."
        ) from None
    if unfinished.startswith('["'):
        try:
            test, end = json.JSONDecoder().raw_decode(unfinished, 1)
            attempt.results.append(Result(test, float(unfinished[end + 1 :].partition(",")[0]), "died"))
        except ValueError:
            pass  # cut off within the id: the test counts as never run
    return attempt


def find_results(paths: Iterable[str], stored: bool = False) -> list[Path]:
    """The files meant. A folder gives its records or else its XML or, with `stored`, its durations files."""
    patterns = ["*.jsonl", "*.xml", *(["*durations*", "*.json"] if stored else [])]
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise ShardctlError(
                f"{path} does not exist. RESULTS are --shardctl-record folders, or JUnit XML files."
            )
        kinds = (sorted(filter(Path.is_file, path.rglob(pattern))) for pattern in patterns)
        found += next(filter(None, kinds), []) if path.is_dir() else [path]
    return list({path.resolve(): path for path in found}.values())


def read_results(paths: Iterable[Path], rootdir: Path, known: Mapping[str, str] = {}) -> list[Attempt]:
    """Every attempt, oldest first. JUnit's ids are recovered from `known` ids, or the files in `rootdir`."""
    attempts, ids = [], None
    for path in paths:
        if path.suffix.lower() == ".xml":
            from shardctl.durations.junit import IdRecovery, read_junit

            ids = ids or IdRecovery(rootdir, known)
            attempts.append(read_junit(path, ids))
        elif attempt := read_record(path):
            attempts.append(attempt)
    # A copy of a record, as a twice-downloaded artifact leaves, is not a second run.
    unique = {(a.run, a.started, len(a.results), a.results[0].id if a.results else ""): a for a in attempts}
    return sorted(unique.values(), key=lambda attempt: (attempt.started, attempt.file))
