"""A change to waives.txt, and the one way in which it is written."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.files import write_atomic
from shardctl.suite.grammar import Entry
from shardctl.waivers.file import WaivesFile


class Edit(NamedTuple):
    #: The whole file afterwards.
    text: str
    #: A waiver that changed is in both.
    added: list[Entry]
    removed: list[Entry]
    notes: list[str]
    #: The comment lines that went with each removed waiver.
    comments_above: Mapping[Entry, list[str]] = {}


def removal(file: WaivesFile, waivers: list[Entry]) -> Edit:
    """Take out waivers with their comments, which would otherwise come to head the next waiver."""
    numbers = []
    for waiver in waivers:
        numbers += [*file.comments_above(waiver), waiver.line]
    return Edit(
        text=file.edited(remove=numbers),
        added=[],
        removed=waivers,
        notes=[],
        comments_above={waiver: file.comments_of(waiver) for waiver in waivers},
    )


def apply_edit(project: Project, make: Callable[[WaivesFile], Edit], dry_run: bool = False) -> Edit:
    """Read the file, `make` an edit of it and write that, under a lock so that no other edit is lost."""
    if dry_run:
        return make(WaivesFile.of(project, must_exist=False))
    with project.editing(project.waives_file):
        file = WaivesFile.of(project, must_exist=False)
        edit = make(file)
        if edit.text != file.text:
            write_atomic(project.waives_file, edit.text)
    return edit
