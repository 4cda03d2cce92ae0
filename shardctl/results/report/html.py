"""The report as one self-contained page, with a timeline. `page.html` is its template."""

from pathlib import Path

from shardctl.results.report.summary import COLUMNS, Report
from shardctl.results.report.timeline import timeline_of
from shardctl.results.verdict import Verdict

_TEMPLATE = Path(__file__).with_name("page.html")
#: Of the failures, and of the flaky tests.
_MAX_SHOWN = 1000


def as_html(report: Report, verdict: Verdict) -> str:
    import jinja2  # large, and no other format needs it

    source = _TEMPLATE.read_text(encoding="utf-8")
    page: jinja2.Template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return page.render(report=report, columns=COLUMNS, timeline=timeline_of(verdict), max_shown=_MAX_SHOWN)
