"""Every result, for the page's filter. Each lane's are in columns, which are quick to write and to parse."""

from collections import defaultdict
from operator import attrgetter

from shardctl.results.report.html.listing import Listing
from shardctl.results.report.html.timeline import Lane, Timeline
from shardctl.results.result import Outcome
from shardctl.results.verdict import Verdict

#: A result's outcome is written as one digit.
_DIGITS = {outcome: str(number) for number, outcome in enumerate(Outcome)}


def data_of(verdict: Verdict, timeline: Timeline, listing: Listing) -> dict[str, object]:
    missing: dict[str, list[str]] = defaultdict(list)
    for shard in verdict.shards:
        missing[shard.name] += shard.missing
    return {
        "outcomes": list(Outcome),
        "milliseconds": timeline.seconds * 1000,
        "steps": timeline.steps,
        "lanes": [_lane(lane, listing) for lane in timeline.lanes],
        "missing": missing,
    }


def _lane(lane: Lane, listing: Listing) -> dict[str, object]:
    results = lane.results
    links = {}
    for number, result in enumerate(results):
        if not (result.is_failed_or_retried and lane.session):
            continue
        if link := listing.link(result, lane.session, lane.shard):
            links[number] = link._asdict()
    return {
        "shard": lane.shard,
        "ids": list(map(attrgetter("id"), results)),
        "outcomes": "".join([_DIGITS[result.outcome] for result in results]),
        "starts": [int((lane.origin + result.start) * 1000) for result in results],
        "lengths": [int(result.seconds * 1000) for result in results],
        "links": links,
    }
