"""Reads records of format 1: a flat header, then a list for each test and an object for each set-up."""

from typing import Any

from msgspec.structs import replace

from shardctl.config.shards import shard_name
from shardctl.results.fields import finite, from_data
from shardctl.results.result import Cost, Details, Outcome, Phase, Result
from shardctl.results.session import Header, Origin, Selection, Session
from shardctl.suite.setups import Setup

_MAX_RERUNS = 1000


def _setup(values: list[str]) -> Setup:
    return from_data(Setup, dict(zip(("fixture", "node", "params"), values, strict=True)))


def _details(extra: dict[str, Any]) -> Details:
    """Earlier tries were only counted."""
    tries = [{"outcome": "failed"}] * min(extra.get("reruns", 0), _MAX_RERUNS)
    waiver = {"bug": extra["bug"], "is_lifted": extra["lifted"]} if "bug" in extra else None
    return from_data(Details, extra | {"earlier_tries": tries, "waiver": waiver})


def _result(row: list[Any], needs: list[tuple[Setup, ...]]) -> Result:
    test, start, outcome, setup, call, teardown, shared, number, extra = row
    own_needs = needs[number] if number < len(needs) else ()
    details = _details(extra) if extra else Details()
    return Result(test, start, Outcome(outcome), setup, call, teardown, shared, own_needs, details)


def _header(flat: dict[str, Any]) -> Header:
    """Its tags do not say whether the command or the machine gave them, so they count as the machine's."""
    tags = [tag for tag in flat["platforms"] if tag != shard_name(flat["stage"], flat["group"])]
    has_collected = bool(flat["suite"] or flat["tests"] or tags)
    nested = {
        "session": flat["run"],
        "environment": {"stage": flat["stage"]},
        "machine": {"tags": tags if has_collected else None},
    }
    return from_data(Header, flat | nested)


def session(name: str, flat: dict[str, Any], lines: list[Any]) -> Session:
    events = [line for line in lines if isinstance(line, dict)]
    needs = [(), *(tuple(map(_setup, event["needs"])) for event in events if "needs" in event)]
    results = [_result(line, needs) for line in lines if not isinstance(line, dict)]
    costs = [
        Cost(phase, _setup(event[phase]), finite(event["seconds"]))
        for event in events
        for phase in Phase
        if phase in event
    ]
    # It does not say whether it was to run all of its shard, so it answers only for what it ran.
    selection = replace(from_data(Selection, flat), only=())
    rootdir = from_data(str, flat["rootdir"])
    header = _header(flat)
    process = str(header.started)  # xdist workers differ in nothing else
    return Session(name, Origin.FORMAT_1, header, rootdir, selection, [results], costs, process=process)
