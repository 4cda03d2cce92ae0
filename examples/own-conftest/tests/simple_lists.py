"""What both conftests need: a simple parser for lists and waivers, and a prefix for ids."""

from pathlib import Path
from typing import NamedTuple

import pytest

MARKERS = ("SKIP", "XFAIL", "UNSTABLE", "TIMEOUT")


class Line(NamedTuple):
    test: str
    marker: str = ""
    text: str = ""


def parse(line):
    for marker in MARKERS:
        test, found, rest = line.partition(f" {marker}")
        if found:
            return Line(test.strip(), marker, rest.partition("(")[2].partition(")")[0])
    return Line(line)


def read(config, option):
    """The lines of an option's file that are for this platform, by their tests. The last one wins."""
    path = config.getoption(option)
    if not path:
        return {}
    platform = config.getoption("--test-prefix").partition("-")[0]
    lines = {}
    for raw in Path(path).read_text(encoding="utf-8").splitlines():
        text = raw.partition("#")[0].strip().removeprefix(f"full:{platform}/")
        if text and not text.startswith("full:"):
            line = parse(text)
            lines[line.test] = line
    return lines


def mark(item, line):
    if line.marker == "SKIP":
        item.add_marker(pytest.mark.skip(reason=line.text))
    elif line.marker == "TIMEOUT":
        item.add_marker(pytest.mark.timeout(int(line.text) * 60))
    elif line.marker:
        item.add_marker(pytest.mark.xfail(reason=line.text))


def add_prefix(config, items):
    """pytest has no public way to change an id, and keeps it under another name since 9.2."""
    prefix = config.getoption("--test-prefix")
    if not prefix:
        return
    for item in items:
        prefixed = f"{prefix}/{item.nodeid}"
        if hasattr(item, "_id"):
            item._id = item._id.parse(prefixed)
        else:
            item._nodeid = prefixed
