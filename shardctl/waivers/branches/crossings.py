"""Finds crossings: one side removes a waiver, and the other's change to a different waiver defeats its aim.

The two sides change different keys, so a merge key by key would take both changes and notice nothing. There
are three ways to cross. In each example, this side removes `t.py::a SKIP (1)`.

1. The other side adds a wider waiver, `t.py SKIP (2)`. This side wants the test to run, and it would stay
   waived: a hidden unwaive.
2. The other side removes a wider waiver of the same bug, `t.py SKIP (1)`, and keeps `t.py::a`. Each side
   still waives the test by the line that the other removes, so the merge would not: a lost waiver.
3. The other side removes `t.py::a` too, but only to narrow it to `t.py::a[1] SKIP (1)`, or to move it to
   `u.py::a SKIP (1)`. That is a hidden unwaive as well.
"""

from collections.abc import Iterator
from typing import NamedTuple

from shardctl.suite.ids import containers
from shardctl.waivers.branches.changes import Action, Change, ChangesByKey, WaiverKey
from shardctl.waivers.branches.collisions import CollisionKind
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.matching import platform_covers


class Crossing(NamedTuple):
    #: HIDDEN_UNWAIVE or LOST_WAIVER.
    kind: CollisionKind
    #: The waiver that this side removes.
    removed: WaiverKey
    #: The waiver that the other side adds or removes.
    other: WaiverKey


def crossings(bugs: Bugs, own: ChangesByKey, others: ChangesByKey) -> Iterator[Crossing]:
    """The crossings of the removals in `own`. For the other side's, call it with the two swapped."""
    removals = {key: change for key, change in own.items() if change.action is Action.REMOVED}
    if not removals:
        return
    other_side = _OtherSide(bugs, others, own)
    for key, removal in removals.items():
        yield from other_side.through_wider_waivers(key, removal)
        yield from other_side.through_replacements(key, removal)


class _OtherSide:
    """The changes that may cross a removal."""

    def __init__(self, bugs: Bugs, changes: ChangesByKey, own: ChangesByKey) -> None:
        self._bugs = bugs
        self._changes = changes
        #: The keys that only the other side changes. Those that both change are compared directly.
        self._keys = [key for key in changes if key not in own]
        self._keys_by_name: dict[str, list[WaiverKey]] = {}
        for key in self._keys:
            self._keys_by_name.setdefault(key.name, []).append(key)

    def through_wider_waivers(self, removed: WaiverKey, removal: Change) -> Iterator[Crossing]:
        """The first and second ways."""
        for wider in self._wider_keys(removed):
            change = self._changes[wider]
            if change.action is Action.ADDED:
                yield Crossing(CollisionKind.HIDDEN_UNWAIVE, removed, wider)
            elif change.action is Action.REMOVED:
                keeps_narrow_waiver = removed not in self._changes
                if keeps_narrow_waiver and self._have_same_bug(removal, change):
                    yield Crossing(CollisionKind.LOST_WAIVER, removed, wider)

    def through_replacements(self, removed: WaiverKey, removal: Change) -> Iterator[Crossing]:
        """The third way."""
        if removed not in self._changes or self._changes[removed].action is not Action.REMOVED:
            return
        additions = [key for key in self._keys if self._changes[key].action is Action.ADDED]
        replacements = [key for key in additions if _narrows_or_moves(key, removed)]
        for key in sorted(replacements, key=str):
            if self._have_same_bug(removal, self._changes[key]):
                yield Crossing(CollisionKind.HIDDEN_UNWAIVE, removed, key)

    def _wider_keys(self, narrow: WaiverKey) -> Iterator[WaiverKey]:
        for name in containers(narrow.name):
            for key in self._keys_by_name.get(name, ()):
                if _is_wider(key, narrow):
                    yield key

    def _have_same_bug(self, one: Change, other: Change) -> bool:
        bug = self._bugs.of(one.entry)
        return bug is not None and bug.same(self._bugs.of(other.entry))


def _is_wider(key: WaiverKey, narrow: WaiverKey) -> bool:
    """For a key whose name is that of `narrow`, or contains it: whether the platforms make it wider too."""
    if platform_covers(key.platform, narrow.platform):
        return True
    # One platform's waiver covers a part of a waiver for all. With the same name, it is the narrower one.
    return narrow.platform is None and key.name != narrow.name


def _narrows_or_moves(added: WaiverKey, removed: WaiverKey) -> bool:
    if removed.name in containers(added.name):
        return True
    name_in_file = _without_path(removed.name)
    return name_in_file != "" and name_in_file == _without_path(added.name)


def _without_path(test: str) -> str:
    return test.partition("::")[2]
