"""One report on all shards. `summary` works out what it says, and each format has a file that lays it out.

A new format is one more such file, a name here, and a line in `cli/report.py`.
"""

from shardctl.results.report.html import as_html
from shardctl.results.report.json import as_json
from shardctl.results.report.junit import as_junit
from shardctl.results.report.markdown import as_markdown
from shardctl.results.report.summary import Report
from shardctl.results.report.text import as_text

__all__ = ["Report", "as_html", "as_json", "as_junit", "as_markdown", "as_text"]
