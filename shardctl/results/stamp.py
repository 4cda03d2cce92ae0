"""What JUnit XML has no place for, and the plugin adds to it.

Properties of a test case hold its waiver and its failed tries. The stamp is a few comments after the root
element, which hold a record's header and exit, the tests under lifted waivers, and the waived files:

    <!-- shardctl exit {"status": 0, "seconds": 1.5} -->

Other readers of the file pass over both.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from shardctl.files import write_atomic
from shardctl.masking import Secrets
from shardctl.results.result import UsedWaiver
from shardctl.results.session import Exit, Header, Selection
from shardctl.results.stored import Value, from_json, to_json

WAIVER_PROPERTY = "shardctl_waiver"
TRY_PROPERTY = "shardctl_failed_try"


class Stamp(NamedTuple):
    header: Header
    #: None unless every process that wrote the file has exited.
    exit: Exit | None
    lifted_tests: tuple[str, ...]
    waived_files: Mapping[str, str] = {}


def waiver_property(waiver: UsedWaiver) -> tuple[str, str]:
    """A name and a value, as pytest's `user_properties` takes them."""
    return WAIVER_PROPERTY, to_json(waiver)


def hide_secrets(path: Path, secrets: Secrets) -> None:
    """Masks a file where it is written, as the machine that reads it may not know the secrets' values."""
    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        if element.text:
            element.text = secrets.hide(element.text)
        if "message" in element.attrib:
            element.set("message", secrets.hide(element.attrib["message"]))
        if "value" in element.attrib:
            element.set("value", secrets.hide_in_output(element.attrib["value"]))
        if element.tag == "testcase":
            element.set("name", secrets.hide_in_name(element.get("name", "")))
    write_atomic(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode())


def _comment(kind: type, content: str) -> str:
    return f"<!-- shardctl {kind.__name__.lower()} {content} -->"


def append(path: Path, value: Header | Selection | Exit) -> None:
    content = to_json(value).replace("--", "-\\u002d")  # a comment cannot hold two hyphens
    with open(path, "a", encoding="utf-8") as file:
        file.write(f"\n{_comment(type(value), content)}")


def _values(kind: type[Value], comments: str) -> list[Value]:
    return [from_json(kind, content) for content in re.findall(_comment(kind, "(.*?)"), comments)]


def read(text: str) -> Stamp | None:
    """If several processes wrote one file, the last header and the worst exit count."""
    comments = text[text.rfind("</testsuites>") :]
    headers = _values(Header, comments)
    exits = _values(Exit, comments)
    if not headers:
        return None
    worst = None
    if len(exits) >= len(headers):
        worst = max(exits, key=lambda ending: abs(ending.status))
    lifted_tests: list[str] = []
    waived_files: dict[str, str] = {}
    for selection in _values(Selection, comments):
        lifted_tests += selection.lifted_tests
        waived_files.update(selection.waived_files)
    return Stamp(headers[-1], worst, tuple(lifted_tests), waived_files)
