"""One report on all shards. `summary` works out what it says, and each format has a file that lays it out.

A new format is one more such file, a name here, and a choice in `cli/report.py`.
"""

from shardctl.results.report.html import as_html
from shardctl.results.report.markdown import as_markdown
from shardctl.results.report.summary import Predict, Report, summarize
from shardctl.results.report.text import as_text

__all__ = ["Predict", "Report", "as_html", "as_markdown", "as_text", "summarize"]
