"""The tests that a split is made of."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from shardctl.ids import own_name
from shardctl.waivers.grammar import Entry


class Test(NamedTuple):
    #: The id that pytest-split sees, and that durations are keyed by.
    id: str
    #: The same test as waivers and lists name it: from the project's root.
    name: str
    #: `str(item)`, which orders ties. None if only the id is known.
    form: str | None = None
    #: The line of a test list that asked for it.
    entry: Entry | None = None
    #: The id it runs under, if a hook renames it after the split; empty if a hook drops it.
    renamed: str | None = None
    #: Its position in the run, if hooks reorder the tests after the split.
    rank: int = 0
    #: The groups that it cannot be parted from, by its markers.
    together: tuple[str, ...] = ()
    #: The key of the pooled resource that it needs.
    resource: str | None = None
    #: The id and the form as pytest-split sees them, if they hold a secret. They are never stored.
    unmasked: Sequence[str] = ()

    @property
    def id_for_split(self) -> str:
        return self.unmasked[0] if self.unmasked else self.id

    @property
    def form_for_split(self) -> str:
        return self.unmasked[1] if self.unmasked else self.assumed_form

    @property
    def runs_as(self) -> str:
        return self.id if self.renamed is None else self.renamed

    @property
    def assumed_form(self) -> str:
        return self.form or f"<Function {own_name(self.id)}>"

    def details(self) -> dict[str, object]:
        """What a file must store beside the id to give this test back, with `from_details`."""
        stored: dict[str, object] = {"name": self.name} if self.name != self.id else {}
        for key in ("renamed", "rank", "together", "resource"):
            if getattr(self, key) != self._field_defaults[key]:
                stored[key] = getattr(self, key)
        return stored

    @classmethod
    def from_details(cls, test: str, details: Mapping[str, Any]) -> "Test":
        return cls(test, test)._replace(**details)


class Suite(NamedTuple):
    tests: list[Test]
    #: Every test file by name, and whether pytest could import it. None for a list, which is closed.
    files: dict[str, bool] | None = None
    #: pytest's configured arguments, if pytest itself was asked.
    addopts: list[str] | None = None
    #: The names of tests that exist, but that `-k`, `-m` or a hook removed before the split.
    deselected: Sequence[str] = ()
    #: Only `python -m pytest` can import it.
    as_module: bool = False
    #: Of a list: the functions, classes, files and folders that it names. A new test in one belongs to it.
    scopes: Sequence[str] = ()
    #: Of a plan: the id of the source that it was made from.
    source: str = ""
