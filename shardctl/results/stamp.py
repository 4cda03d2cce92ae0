"""What JUnit XML has no place for, and the plugin adds to it.

Properties of a test case hold its waiver and its number of tries. Comments after the root element hold a
record's header and exit, and the tests under lifted waivers. Other readers of the file pass over both.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from shardctl.files import write_atomic
from shardctl.masking import Secrets
from shardctl.results.fields import Value, from_data, to_data
from shardctl.results.result import Waived
from shardctl.results.session import Exit, Header, Selection

WAIVER_PROPERTY = "shardctl_waiver"
TRY_PROPERTY = "shardctl_failed_try"


class Stamp(NamedTuple):
    header: Header
    exit: Exit | None
    lifted: tuple[str, ...]


def waiver_property(waiver: Waived) -> tuple[str, str]:
    return WAIVER_PROPERTY, json.dumps(to_data(waiver))


def hide_secrets(path: Path, secrets: Secrets) -> None:
    """Here their values are known, which they may not be where the file is read."""

    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        element.text = element.text and secrets.hide(element.text)
        for key, hide in (("message", secrets.hide), ("value", secrets.hide_in_output)):
            if key in element.attrib:
                element.set(key, hide(element.attrib[key]))
        if element.tag == "testcase":
            element.set("name", secrets.hide_in_name(element.get("name", "")))
    write_atomic(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode())


def append(path: Path, value: Header | Selection | Exit) -> None:
    data = json.dumps(to_data(value)).replace("--", "-\\u002d")  # a comment cannot hold two hyphens
    with open(path, "a", encoding="utf-8") as file:
        file.write(f"\n<!-- shardctl {type(value).__name__.lower()} {data} -->")


def _values(kind: type[Value], comments: str) -> list[Value]:
    found = re.findall(f"<!-- shardctl {kind.__name__.lower()} (.*?) -->", comments)
    return [from_data(kind, json.loads(data)) for data in found]


def read(text: str) -> Stamp | None:
    """If several processes wrote one file, the worst exit counts."""
    comments = text[text.rfind("</testsuites>") :]
    headers, exits = _values(Header, comments), _values(Exit, comments)
    if not headers:
        return None
    worst = max(exits, key=lambda own: abs(own.status)) if len(exits) >= len(headers) else None
    lifted = tuple(test for selection in _values(Selection, comments) for test in selection.lifted_tests)
    return Stamp(headers[-1], worst, lifted)
