"""The waivers file that a project's own conftest gets. It names each waived test exactly.

A command names one that was written for its shard. The plugin writes it again when the shard starts, since
only then are the machine's tags and the lifted waivers known. The heading tells the two apart.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from shardctl.suite.grammar import Entry
from shardctl.suite.simple_lines import text_of, waiver_line, why_unreadable
from shardctl.text import comma_separated
from shardctl.waivers.matching import Waivers

WRITTEN_FOR_RUN = "# shardctl wrote this for one pytest run"
_COMMANDS_HEADING = re.compile(r"# shardctl wrote this from (?P<source>.+)\n# for the platforms:(?P<tags>.*)")


class WrittenFrom(NamedTuple):
    """What a command's file was written from."""

    #: The waivers file, from the project's root.
    source: str
    #: A command without the guard tells the plugin its tags in no other way.
    tags: Collection[str]

    @property
    def heading(self) -> str:
        return f"# shardctl wrote this from {self.source}\n# for the platforms: {','.join(sorted(self.tags))}"

    @classmethod
    def of(cls, text: str) -> "WrittenFrom | None":
        found = _COMMANDS_HEADING.match(text)
        if found is None:
            return None
        return cls(found["source"], comma_separated(found["tags"]))


class ExactWaiver(NamedTuple):
    #: As the conftest's lines name it.
    test: str
    waiver: Entry
    #: It is for a platform that the machine may or may not be.
    is_conditional: bool


def exact_waivers(
    waivers: Waivers, tests: Mapping[str, str], tags: Collection[str], possible_tags: Collection[str]
) -> Iterator[ExactWaiver]:
    """`tests` has each test's name by its spelling. A test's winner comes last, as the conftest has it."""
    for test, name in tests.items():
        own = []
        for waiver in waivers.covering(name):
            if waiver.applies_on(tags):
                own.append(ExactWaiver(test, waiver, is_conditional=False))
                break
            if waiver.platform in possible_tags:
                own.append(ExactWaiver(test, waiver, is_conditional=True))
        yield from reversed(own)


def conftest_text(heading: str, waivers: Waivers, exact: Iterable[ExactWaiver]) -> str:
    """It leaves out the tests that the conftest's parser would misread."""
    lines = [heading]
    for test, waiver, is_conditional in exact:
        if why_unreadable(waivers.project, test):
            continue
        line = waiver_line(test, waiver, waivers.bugs.label(waiver))
        if is_conditional:
            line = f"full:{waiver.platform}/{line}"
        lines.append(line)
    return text_of(lines)
