"""The report as one self-contained page.

page.html   its template, which holds all that matters without a script, as Jenkins allows none
page.css    its style, light and dark
page.js     the filter, which draws its table from `filter_data`
listing     the failures that it spells out, each with an anchor
timeline    its lanes and bars
"""

import base64
import json
from pathlib import Path

from shardctl.results.lines import BRIEF, Cutter, Limits, problem_lines
from shardctl.results.report.html.filter_data import data_of
from shardctl.results.report.html.listing import Listing
from shardctl.results.report.html.timeline import timeline_of
from shardctl.results.report.rows import shares_of, table_of
from shardctl.results.report.summary import Report, likeness_of, places_of
from shardctl.text import printable

#: A page can fold its lists, so it has room for more than other formats. Its filter finds any missing test.
_BRIEF = BRIEF._replace(causes=500, tests=10, problems=200)
_MAX_FAILURES = 3000


def as_html(report: Report, limits: Limits = BRIEF) -> str:
    import jinja2  # large, and no other format needs it

    is_brief = limits == BRIEF
    cutter = Cutter(_BRIEF if is_brief else limits)
    listing = Listing(report, cutter, room=_MAX_FAILURES if is_brief else None)
    timeline = timeline_of(report.shards, listing)
    script = _read("page.js")
    page: jinja2.Template = jinja2.Template(
        _read("page.html"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    text = page.render(
        report=report,
        problems=problem_lines(report.verdict, cutter),
        listing=listing,
        timeline=timeline,
        table=table_of(report.shards),
        how_to_see_all=report.how_to_see_all.replace("`", "") if cutter.has_cut else "",
        likeness_of=likeness_of,
        places_of=places_of,
        shares_of=shares_of,
        style=_read("page.css"),
        script=script,
        script_hash=_hash(script),
    )
    # The data goes in last. It is most of a large page, and as JSON it is printable already.
    before, _, after = printable(text).rpartition("<!-- data -->")
    return before + _inert(data_of(report.verdict, timeline, listing)) + after


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """The page's policy lets only the script with this hash run."""
    import hashlib

    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _inert(data: object) -> str:
    """JSON that cannot end the element that it stands in."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
