"""The tests that a split is made of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers, own_name
from shardctl.suite.marker_names import TOGETHER


class Unmasked(NamedTuple):
    """A test's id and form with a secret's value still in them. They are never stored."""

    id: str
    form: str


class Test(NamedTuple):
    #: The id that pytest-split sees, and that durations are keyed by.
    id: str
    #: The same test as waivers and lists name it: from the project's base folder.
    name: str
    #: `str(item)`, by which pytest-split orders tests of equal duration. None if only the id is known.
    form: str | None = None
    #: The line of a test list that asked for it, with the markers of all lines that cover it.
    entry: Entry | None = None
    #: What hooks do after the split: they may drop it, give it another id, or move it to this position.
    dropped: bool = False
    renamed: str | None = None
    rank: int = 0
    #: The groups that it cannot be parted from, by its markers.
    together: tuple[str, ...] = ()
    #: The key of the pooled resource that it needs.
    resource: str | None = None
    unmasked: Unmasked | None = None
    #: The `@group` that xdist 3.8 and older add to the id before pytest-split looks up its duration.
    suffix: str = ""

    @property
    def id_for_split(self) -> str:
        if self.unmasked:
            return self.unmasked.id + self.suffix
        return self.id + self.suffix

    @property
    def form_for_split(self) -> str:
        if self.unmasked:
            return self.unmasked.form
        return self.assumed_form

    @property
    def runs_as(self) -> str:
        return self.renamed or self.id

    @property
    def assumed_form(self) -> str:
        return self.form or f"<Function {own_name(self.id)}>"

    @property
    def declared_bonds(self) -> tuple[str, ...]:
        """Those of `together` that come from shardctl's own marker, whose name they start with."""
        return tuple(bond for bond in self.together if bond.startswith(TOGETHER))

    def details(self) -> dict[str, object]:
        """What plans and collected lists store beside an id. They write a dropped test as renamed to ""."""
        stored: dict[str, object] = {}
        if self.name != self.id:
            stored["name"] = self.name
        if self.dropped or self.renamed:
            stored["renamed"] = self.renamed or ""
        if self.rank:
            stored["rank"] = self.rank
        if self.together:
            stored["together"] = self.together
        if self.resource is not None:
            stored["resource"] = self.resource
        if self.suffix:
            stored["suffix"] = self.suffix
        return stored

    @classmethod
    def from_details(cls, test_id: str, details: Mapping[str, Any], entry: Entry | None = None) -> "Test":
        return cls(
            id=test_id,
            name=details.get("name", test_id),
            form=details.get("form"),
            entry=entry,
            dropped=details.get("renamed") == "",
            renamed=details.get("renamed") or None,
            rank=details.get("rank", 0),
            together=tuple(details.get("together", ())),
            resource=details.get("resource"),
            suffix=details.get("suffix", ""),
        )


class Suite(NamedTuple):
    """Tests in the order in which pytest-split gets them."""

    tests: list[Test]
    #: Every test file by name, and whether pytest could import it. None if a list chose the tests.
    files: dict[str, bool] | None = None
    #: pytest's configured arguments, if pytest itself was asked.
    addopts: list[str] | None = None
    #: The names of tests that exist, but that `-k`, `-m` or a hook removed before the split.
    deselected: Sequence[str] = ()
    #: Only `python -m pytest` can import it.
    as_module: bool = False
    #: Of a list: the functions, classes, files and folders that it names. A new test in one belongs to it.
    scopes: Sequence[str] = ()
    #: The error of each file or folder that failed to import, and that a waiver skips on some platform.
    waived_files: Mapping[str, str] = {}
    #: What had to be assumed about it, for the user to read.
    notes: Sequence[str] = ()
    #: A plugin or a hook has put the tests in an order, which every shard must keep.
    has_imposed_order: bool = False

    @property
    def is_from_list(self) -> bool:
        """Whether a list chose the tests, so that they need not be all there are."""
        return self.files is None

    @property
    def skipped_files(self) -> list[str]:
        """Their tests are unknown, not absent."""
        return [path for path, imported in (self.files or {}).items() if not imported]

    def is_in_waived_file(self, name: str) -> bool:
        return bool(self.waived_files) and not self.waived_files.keys().isdisjoint(containers(name))

    def ranked(self, order: Iterable[int]) -> "Suite":
        """The same suite, whose tests run in the order of these indices."""
        tests = list(self.tests)
        for rank, index in enumerate(order):
            tests[index] = tests[index]._replace(rank=rank)
        return self._replace(tests=tests)

    def with_note(self, note: str) -> "Suite":
        return self._replace(notes=[*self.notes, note])
