"""Puts new content into a JSON file, and leaves all that stays the same as its owner wrote it.

An object or a list is cut into its members. Those that stay keep their text and their order. A new one goes
after the member that sorts just before it, so a sorted file stays sorted, and is laid out like the others.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from shardctl.files import BOM

_DECODER = json.JSONDecoder()
#: All that can stand between two values in valid JSON.
_PUNCTUATION = re.compile(r"[\s,:]*")
#: The white space that starts a line, with the line end before it.
_LINE_START = re.compile(r"(\r\n|\r|\n)([ \t]*)\Z")


class _Member(NamedTuple):
    #: What stands before it: white space, and a comma unless it is the first.
    gap: str
    #: Its key with the colon, as they are written. Empty in a list.
    label: str
    #: Its value, as it is written.
    text: str
    name: Any
    value: Any


class _Style(NamedTuple):
    """How a file spells what it has no model for."""

    #: None if it is all on one line.
    indent: str | None
    newline: str
    comma: str
    colon: str

    @classmethod
    def of(cls, text: str) -> "_Style":
        """`text` is an object or a list with members."""
        space = ""
        if re.search(r'"\s*[:,] ', text):
            space = " "
        if line := re.match(r".[ \t]*(\r\n|\r|\n)+([ \t]*)", text):
            return cls(indent=line[2], newline=line[1], comma=f",{space}", colon=f":{space}")
        return cls(indent=None, newline="\n", comma=f",{space}", colon=f":{space}")

    def on_one_line(self, value: Any) -> str:
        return json.dumps(value, sort_keys=True, separators=(self.comma, self.colon))

    def spell(self, value: Any, gap: str) -> str:
        """A value that is to follow this gap."""
        line = _LINE_START.search(gap)
        if self.indent is None or line is None:
            return self.on_one_line(value)
        text = json.dumps(value, sort_keys=True, indent=self.indent, separators=(",", self.colon))
        return text.replace("\n", line[0])


def rewritten(text: str, new: Any) -> str:
    """`text` is valid JSON, of an object or a list with members."""
    body = text.removeprefix(BOM).strip()
    start = text.index(body[0])
    style = _Style.of(body)
    edited = _Editor(style).edit(body, json.loads(body), new, gap=style.newline)
    return text[:start] + edited + text[start + len(body) :]


class _Editor:
    def __init__(self, style: _Style) -> None:
        self._style = style

    def edit(self, text: str, old: Any, new: Any, gap: str) -> str:
        """The text of the value `old`, which follows `gap`, changed to stand for `new`."""
        if old == new:
            return text
        if not (old and new and isinstance(old, dict | list) and type(old) is type(new)):
            return self._style.spell(new, gap)
        members = list(_members(text))
        wanted = _by_name(new)
        closing = text[len(text[:-1].rstrip()) :]
        first, *others = self._merged(members, wanted)
        parts = [text[0], members[0].gap, first.label, first.text]
        parts += [member.gap + member.label + member.text for member in others]
        return "".join(parts) + closing

    def _merged(self, members: Sequence[_Member], wanted: Mapping[Any, Any]) -> Iterator[_Member]:
        """Each with the gap that it needs if it is not the first."""
        model = members[0]._replace(gap=self._usual_gap(members))
        counting = {member.name: member for member in members}  # of a name that is there twice, the last
        followers = _followers(counting, wanted)
        for name in followers[None]:
            yield self._added(name, wanted[name], model)
        for member in members:
            if member.name not in wanted:
                continue
            gap = member.gap
            if member is members[0]:
                gap = model.gap
            if member is not counting[member.name]:
                yield member._replace(gap=gap)
                continue
            yield member._replace(
                gap=gap, text=self.edit(member.text, member.value, wanted[member.name], gap)
            )
            for name in followers.get(member.name, ()):
                yield self._added(name, wanted[name], model)

    def _usual_gap(self, members: Sequence[_Member]) -> str:
        if len(members) > 1:
            return Counter(member.gap for member in members[1:]).most_common(1)[0][0]
        if members[0].gap:
            return f",{members[0].gap}"
        return self._style.comma

    def _added(self, name: Any, value: Any, model: _Member) -> _Member:
        label = ""
        if model.label:
            label = json.dumps(name) + model.label.rpartition('"')[2]
        is_like_model = type(value) is type(model.value) and bool(model.value)
        if is_like_model and self._style.newline not in model.text:
            text = self._style.on_one_line(value)
        else:
            text = self._style.spell(value, model.gap)
        return _Member(model.gap, label, text, name, value)


def _name_of(item: Any) -> tuple[str, ...]:
    """An item of a list is known by the texts in it, such as a pair by its id. Its numbers may change."""
    parts = [item]
    if isinstance(item, dict):
        parts = [item[key] for key in sorted(item)]
    elif isinstance(item, list):
        parts = item
    return tuple(part for part in parts if isinstance(part, str))


def _by_name(container: Any) -> Mapping[Any, Any]:
    if isinstance(container, dict):
        return container
    return {_name_of(item): item for item in container}


def _members(text: str) -> Iterator[_Member]:
    end = 1
    while (start := _past_punctuation(text, end)) < len(text) - 1:
        gap = text[end:start]
        value_start = start
        if text[0] == "{":
            name, key_end = _DECODER.raw_decode(text, start)
            value_start = _past_punctuation(text, key_end)
        value, end = _DECODER.raw_decode(text, value_start)
        if text[0] == "[":
            name = _name_of(value)
        yield _Member(gap, text[start:value_start], text[value_start:end], name, value)


def _past_punctuation(text: str, position: int) -> int:
    found = _PUNCTUATION.match(text, position)
    assert found  # it matches the empty text too
    return found.end()


def _followers(old: Mapping[Any, _Member], wanted: Iterable[Any]) -> dict[Any, list[Any]]:
    """The new names, by the old one that each is to follow. Under None are those that come first."""
    followers = defaultdict(list)
    previous = None
    for name in sorted(wanted):
        if name in old:
            previous = name
        else:
            followers[previous].append(name)
    return followers
