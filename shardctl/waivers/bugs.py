"""Bugs: finding one in a waiver, and telling when two spellings are the same one.

People write one bug as `7`, `#7`, `https://bugs.example.com/7` or `.../show_bug.cgi?id=7`. Each spelling
is reduced to an id, and to a tracker: the rest of the link, less the parts that vary. The project's
`bug-url` turns a bare id into a link, and its `bug-aliases` are other addresses of the same tracker.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.suite.grammar import Entry
from shardctl.waivers.file import until

#: A number, or a key such as PROJ-12.
_ID = r"(?:[A-Za-z][A-Za-z0-9_]*-)?[0-9]+"
#: A link with a path. One that runs into a brace is a template, and no bug.
_LINK = r"(?i)https?://[^\s/()]+/[^\s()<>{}]+(?![^\s()<>])"
#: How a reason starts that names its bug: `12`, `bug #12: hangs` or `PROJ-12 - hangs`.
_LEADING_ID = rf"(?i:bug\s*)?#?(?P<id>{_ID})(?:$|\s*[:,;]|\s+-)"

#: The place of a comment on a page. After `#/` or `#!` comes a page's route, which may hold the id.
_ANCHOR = r"#(?![/!]).*"
_ROUTE = r"#[/!]"
_ID_IN_QUERY = rf"(?:^|&)(?:id|bug_?id|issue|selectedissue)=(?P<id>{_ID})(?:&|$)"
_ID_ENDS_PAGE = rf"(?P<tracker>.*)/(?P<id>{_ID})"
#: A title or a tab after the id, as in /pull/7/files.
_SUBPAGE = rf"(?P<bug>/(?:bugs?|browse|issues?|pull)/{_ID})/\D.*"
#: Folders that a tracker adds to a link, or leaves out, for the same bug.
_OPTIONAL_FOLDER = r"/(?:bugs?|browse|issues?|pull|-|show_bug\.cgi)(?=/|$)"


class Bug(NamedTuple):
    """Compare two with `same`, since equal bugs may be spelled differently."""

    #: In upper case. For a link that shows no id, such as a chat thread's, its whole address.
    id: str
    #: None for such a link, and for a bare id in a project without `bug-url`.
    tracker: str | None
    #: As waives.txt shows it.
    text: str

    def same(self, other: "Bug | None") -> bool:
        if other is None or self.id != other.id:
            return False
        if not self.tracker or not other.tracker:  # a bare id may be of any tracker
            return True
        return self.tracker == other.tracker or self._is_short_for(other) or other._is_short_for(self)

    def _is_short_for(self, other: "Bug") -> bool:
        """An intranet name such as https://nvbugs/N stands for https://HOST/bug/N."""
        assert self.tracker and other.tracker
        return self.tracker.isalnum() and "." in other.tracker and "/bug/" in other.text


def bug_mention(entry: Entry) -> str | None:
    """The id that an entry's reason starts with, or else the first link in its reason or comment."""
    if found := re.match(_LEADING_ID, entry.reason):
        return found["id"]
    if found := re.search(_LINK, f"{entry.reason} {entry.comment}"):
        return found.group()
    return None


def _read_link(link: str) -> Bug:
    """What a link says by itself, without the project's settings."""
    link = re.sub(_ANCHOR, "", link).rstrip(".,;:")
    address = link.partition("://")[2]
    page, _, query = address.lower().removeprefix("www.").partition("?")
    page = page.rstrip("/")
    if found := re.search(_ID_IN_QUERY, query):
        tracker = page
    elif found := re.fullmatch(_ID_ENDS_PAGE, re.sub(_SUBPAGE, r"\g<bug>", page)):
        tracker = found["tracker"]
    else:
        return Bug(id=address.rstrip("/"), tracker=None, text=link)
    return Bug(id=found["id"].upper(), tracker=re.sub(_OPTIONAL_FOLDER, "", tracker), text=link)


def _as_reason(typed: str) -> str:
    """A typed link, fit for waives.txt, whose other readers cut a line at `#` and a reason at `)`."""
    if re.search(_ROUTE, typed):
        raise ShardctlError(
            f"'{typed}' needs its #, which a reason cannot hold. Give the bug's number or key."
        )
    link = typed.partition("#")[0].replace("(", "%28").replace(")", "%29")
    if not re.fullmatch(_LINK, link):
        raise ShardctlError(f"'{typed}' is not a bug. Give a number, a key such as PROJ-12, #12, or a link.")
    return link


class Bugs:
    """Reads bugs by the project's `bug-url` and `bug-aliases`."""

    def __init__(self, project: Project) -> None:
        settings = project.settings.waivers
        self._bug_url = settings.bug_url
        templates = [url for url in (settings.bug_url, *settings.bug_aliases) if url]
        #: The addresses of the project's tracker. The first stands for them all.
        self._own_trackers = [_read_link(url.replace("{id}", "1")).tracker for url in templates]
        #: By reason and comment, which many waivers share.
        self._found: dict[tuple[str, str], Bug | None] = {}

    def _is_own(self, bug: Bug) -> bool:
        return bool(bug.tracker) and bug.tracker in self._own_trackers

    def _from_link(self, link: str) -> Bug:
        bug = _read_link(link)
        if self._is_own(bug):
            return Bug(bug.id, self._own_trackers[0], bug.text)
        return bug

    def _from_id(self, bug_id: str) -> Bug:
        bug_id = bug_id.upper()
        if self._bug_url:
            return self._from_link(self._bug_url.replace("{id}", bug_id))
        return Bug(id=bug_id, tracker=None, text=bug_id)

    def parse(self, text: str) -> Bug:
        """A bug as typed on the command line, with the text to write for it."""
        text = text.strip()
        if found := re.fullmatch(rf"#?(?P<id>{_ID})", text):
            return self._from_id(found["id"])
        bug = self._from_link(_as_reason(text))
        if self._bug_url and self._is_own(bug):  # the project's bugs are all written in one way
            usual = self._from_id(bug.id)
            if usual.id == bug.id:  # not so where bug-url adds to the id, as .../PROJ-{id} does
                return usual
        return bug

    def of(self, entry: Entry) -> Bug | None:
        key = (entry.reason, entry.comment)
        if key not in self._found:
            self._found[key] = self._read(entry)
        return self._found[key]

    def _read(self, entry: Entry) -> Bug | None:
        mention = bug_mention(entry)
        if mention is None:
            return None
        if "://" in mention:
            return self._from_link(mention)
        return self._from_id(mention)

    def label(self, entry: Entry) -> str:
        """What messages and results call an entry's cause: its bug or, without one, its reason."""
        if bug := self.of(entry):
            return bug.text
        return entry.reason or "no bug"

    def is_label_of(self, label: str, entry: Entry) -> bool:
        """Whether a label, such as one stored in a result, names this entry's cause in any spelling."""
        if label == self.label(entry):
            return True
        bug = self.of(entry)
        return bug is not None and bug.same(self.of(Entry(test="", reason=label)))

    def agree(self, one: Entry, other: Entry) -> bool:
        """Whether two waivers have the same cause, marker and last day, however they are spelled."""
        return self._same_cause(one, other) and one.marker == other.marker and until(one) == until(other)

    def _same_cause(self, one: Entry, other: Entry) -> bool:
        if bug := self.of(one):
            return bug.same(self.of(other))
        return self.of(other) is None and one.reason == other.reason

    def held_by(self, bug: Bug, entries: Iterable[Entry]) -> list[Entry]:
        """The entries of a bug."""
        held = [entry for entry in entries if bug.same(self.of(entry))]
        if not bug.tracker:
            self._require_one_tracker(bug, held)
        return held

    def _require_one_tracker(self, bare: Bug, held: Iterable[Entry]) -> None:
        """A bare id fits that id in every tracker, and must not stand for two bugs."""
        links = [bug for bug in map(self.of, held) if bug and bug.tracker]
        for link in links[1:]:
            if not link.same(links[0]):
                raise ShardctlError(f"{bare.text} could be {links[0].text} or {link.text}. Give the link.")
