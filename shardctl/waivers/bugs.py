"""Bugs: finding one in a waiver, and telling when two spellings are the same one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.suite.grammar import Entry
from shardctl.waivers.file import until

_NUMBER_OR_KEY = r"(?:[A-Za-z][A-Za-z0-9_]*-)?[0-9]+"
_LINK = r"(?i)https?://[^\s/()]+/[^\s()<>{}]+(?![^\s()<>])"
_NAMED = rf"(?i:bug\s*)?#?({_NUMBER_OR_KEY})(?:$|\s*[:,;]|\s+-)"
# Folders that a tracker adds to a link, or leaves out, for the same bug.
_FILLER = r"/(?:bugs?|browse|issues?|pull|-|show_bug\.cgi)(?=/|$)"

_AFTER_ID = rf"(/(?:bugs?|browse|issues?|pull)/{_NUMBER_OR_KEY})/\D.*"  # a title, or a tab


class Bug(NamedTuple):
    id: str
    tracker: str | None  # None: a bare number or key, in a project without bug-url
    text: str  # as waives.txt shows it

    def same(self, other: "Bug | None") -> bool:
        if other is None or self.id != other.id:
            return False
        if self.tracker == other.tracker or not (self.tracker and other.tracker):
            return True
        return self._is_short_for(other) or other._is_short_for(self)

    def _is_short_for(self, other: "Bug") -> bool:
        """An intranet name such as https://nvbugs/N stands for https://HOST/bug/N."""
        return str(self.tracker).isalnum() and "." in str(other.tracker) and "/bug/" in other.text


def _from_link(link: str) -> Bug:
    link = re.sub("#(?![/!]).*", "", link).rstrip(".,;:")  # a comment's anchor, but not a page's route
    address = link.partition("://")[2].lower().removeprefix("www.")
    page, _, query = address.partition("?")
    page = page.rstrip("/")
    if number := re.search(rf"(?:^|&)(?:id|bug_?id|issue|selectedissue)=({_NUMBER_OR_KEY})(?:&|$)", query):
        tracker, bug_id = page, number[1]
    elif found := re.fullmatch(rf"(.*)/({_NUMBER_OR_KEY})", re.sub(_AFTER_ID, r"\1", page)):
        tracker, bug_id = found.groups()
    else:
        return Bug(link.partition("://")[2].rstrip("/"), None, link)  # such as a chat thread
    return Bug(bug_id.upper(), re.sub(_FILLER, "", tracker), link)


class Bugs:
    """Reads bugs by the project's `bug-url` and `bug-aliases`."""

    def __init__(self, project: Project) -> None:
        self._url: str | None = project.settings.waivers.bug_url
        aliases = project.settings.waivers.bug_aliases
        self._own_trackers = [
            _from_link(url.replace("{id}", "1")).tracker for url in (self._url, *aliases) if url
        ]
        self._seen: dict[tuple[str, str], Bug | None] = {}

    def _link(self, link: str) -> Bug:
        bug = _from_link(link)
        if bug.tracker and bug.tracker in self._own_trackers:
            return bug._replace(tracker=self._own_trackers[0])
        return bug

    def _number(self, name: str) -> Bug:
        name = name.upper()
        return self._link(self._url.replace("{id}", name)) if self._url else Bug(name, None, name)

    def parse(self, text: str) -> Bug:
        """A bug as typed on the command line, with the text to write for it."""
        text = text.strip()
        if found := re.fullmatch(rf"#?({_NUMBER_OR_KEY})", text):
            return self._number(found[1])
        # Other readers of waives.txt cut a line at `#` and a reason at `)`.
        if re.search("#[/!]", text):
            raise ShardctlError(
                f"'{text}' needs its #, which a reason cannot hold. Give the bug's number or key."
            )
        link = text.partition("#")[0].replace("(", "%28").replace(")", "%29")
        if not re.fullmatch(_LINK, link):
            raise ShardctlError(
                f"'{text}' is not a bug. Give a number, a key such as PROJ-12, #12, or a link."
            )
        bug = self._link(link)
        return (
            self._number(bug.id)
            if self._url and bug.tracker and bug.tracker == self._own_trackers[0]
            else bug
        )

    def of(self, entry: Entry) -> Bug | None:
        """The bug in an entry's reason or, as in older lines, the link in its comment."""
        key = (entry.reason, entry.comment)
        if key not in self._seen:
            if named := re.match(_NAMED, entry.reason):
                self._seen[key] = self._number(named[1])
            elif link := re.search(_LINK, f"{entry.reason} {entry.comment}"):
                self._seen[key] = self._link(link[0])
            else:
                self._seen[key] = None
        return self._seen[key]

    def is_linked(self, entry: Entry) -> bool:
        """Whether `of` would find a bug, without the cost of reading it."""
        return bool(re.match(_LINK, entry.reason) or self.of(entry))

    def label(self, entry: Entry) -> str:
        if "#" not in entry.reason and re.fullmatch(_LINK, entry.reason):
            return entry.reason
        bug = self.of(entry)
        return bug.text if bug else entry.reason or "no bug"

    def is_label_of(self, label: str, entry: Entry) -> bool:
        """Whether a result that names this bug was made under such a waiver."""
        bug = self.of(entry)
        return label == self.label(entry) or bool(bug and bug.same(self.of(Entry("", reason=label))))

    def agree(self, one: Entry, other: Entry) -> bool:
        """Whether two waivers say the same, however they are spelled."""
        bug = self.of(one)
        same_cause = bug.same(self.of(other)) if bug else not self.of(other) and one.reason == other.reason
        return same_cause and one.marker == other.marker and until(one) == until(other)

    def held_by(self, bug: Bug, entries: Iterable[Entry]) -> list[Entry]:
        """The entries of a bug. A bare number must not stand for two bugs."""
        needle = bug.id.lower()
        held = [e for e in entries if needle in f"{e.reason} {e.comment}".lower() and bug.same(self.of(e))]
        links = [found for entry in held if (found := self.of(entry)) and found.tracker]
        other = next((link for link in links if not link.same(links[0])), None)
        if other and not bug.tracker:
            raise ShardctlError(f"{bug.text} could be {links[0].text} or {other.text}. Give the link.")
        return held
