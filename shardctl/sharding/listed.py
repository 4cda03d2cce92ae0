"""Turns a test list into tests, asking pytest only what the list cannot tell."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from shardctl.errors import ShardctlError, count, nearest, some
from shardctl.ids import containers, function_of, path_of, rebase
from shardctl.masking import MASK
from shardctl.project import Project
from shardctl.pytest_args import filters, narrows, shaping, with_files_read
from shardctl.sharding.collection import collect, configured_words
from shardctl.sharding.spec import Spec
from shardctl.sharding.suite import Suite, Test
from shardctl.sharding.testlist import TestList
from shardctl.waivers.existence import source_tree
from shardctl.waivers.grammar import Entry

_WAYS_OUT = (
    "Write the list with `shardctl collect` where the tests can be imported, "
    "or pass --assume-functions if they are all plain functions that the list names one by one."
)


class CannotAsk(ShardctlError):
    """pytest cannot import the tests on this machine."""


def wanted(project: Project, listing: TestList, tags: Collection[str]) -> dict[str, Entry]:
    """The entries for these platforms, by the name they are collected under, each once."""
    entries: dict[str, Entry] = {}
    for entry in listing.entries:
        if entry.platform is None or entry.platform in tags:
            entries.setdefault(entry.test if listing.printed else project.test_name(entry.test), entry)
    return entries


def is_here(project: Project, suite: Suite) -> bool:
    """Whether this machine has a collected list's files, and so the configuration that goes with them."""
    return any(source_tree(project).has_file(test.name) for test in suite.tests[:100])


def match(entries: Iterable[str], *namings: Sequence[str]) -> dict[str, list[int]]:
    """The positions of the collected tests that each entry stands for: itself, or all inside it."""
    found: dict[str, list[int]] = {entry: [] for entry in entries}
    for names in namings:
        open_entries = {entry for entry, tests in found.items() if not tests}
        for index, name in enumerate(names if open_entries else ()):
            if name in open_entries:
                found[name].append(index)
        open_entries = {entry for entry in open_entries if not found[entry] and function_of(entry) == entry}
        for index, name in enumerate(names if open_entries else ()):
            for scope in open_entries.intersection(containers(name)):
                found[scope].append(index)
    return found


def no_match(listing_name: str, dead: Mapping[Entry, str], explain: Callable[[str], str]) -> ShardctlError:
    """`dead` gives the name that each entry was looked for under."""
    lines = [
        f"{listing_name}:{entry.line}: {entry.test} matches no test.{explain(name)}"
        for entry, name in islice(dead.items(), 20)
    ]
    return ShardctlError("\n".join(lines) + (f"\n... and {len(dead) - 20} more" if len(dead) > 20 else ""))


class Listed:
    """The tests of a list. `tests` changes when pytest is asked."""

    def __init__(self, spec: Spec, listing: TestList, need_markers: bool = False) -> None:
        self._spec, self._listing = spec, listing
        self._tree = source_tree(spec.project)
        self.tests: list[Test] = []
        self.notes: list[str] = []
        self.as_module = False
        #: The functions, classes, files and folders that its entries stand for.
        self.scopes: list[str] = []
        self._here = True
        if listing.suite:
            self._take_collected(listing.suite)
        else:
            self._take_entries()
            self._complete(need_markers)

    def _take_collected(self, suite: Suite) -> None:
        name, spec = self._listing.name, self._spec
        self.tests = suite.tests
        if suite.files is None:
            self.notes.append(f"{name} was edited or cut short, so only the tests left in it count.")
        if spec.assume_functions or not is_here(spec.project, suite):
            return
        if shaping(suite.addopts or []) != shaping(with_files_read(spec.cwd, spec.pytest_setup().addopts)):
            raise ShardctlError(
                f"pytest's addopts have changed since {name} was collected. Collect it again."
            )
        added = [*spec.words_from_environment, *spec.extra_args[len(self._listing.args) :]]
        if filters(added):
            self._ask(self.tests, f"what {' '.join(filters(added))} selects")
        elif masked := self._masked():
            self._ask(masked, "for the ids that hold a secret")
        elif doubt := self._doubt(added):
            self._ask_if_possible(doubt)

    def _masked(self) -> list[Test]:
        """pytest-split sees these ids with their secrets, which only pytest can tell."""
        return [test for test in self.tests if MASK in test.id] if self._spec.project.secrets.names else []

    def _take_entries(self) -> None:
        spec = self._spec
        entries = wanted(spec.project, self._listing, spec.tags())
        rootdir = spec.pytest_setup().rootdir
        folders = {path: self._locate(path, rootdir) for path in set(map(path_of, entries))}
        self._here = any(folders.values())
        if rootdir == spec.project.base or not self._here:
            self.tests = [Test(name, name, None, entry) for name, entry in entries.items()]
        else:
            self.tests = [
                self._test(name, entry, folders[path_of(name)], rootdir) for name, entry in entries.items()
            ]

    def _shaping_words(self) -> list[str]:
        """The arguments that still act on the list. A printed list has met the configured ones."""
        spec = self._spec
        configured = [] if self._listing.printed else [*configured_words(spec), *spec.args]
        return with_files_read(spec.cwd, [*configured, *spec.extra_args])

    def _complete(self, need_markers: bool) -> None:
        """Ask pytest wherever the list alone could give another answer."""
        spec, words = self._spec, self._shaping_words()
        active = filters(words)
        if not spec.existing and narrows(spec.cwd, spec.extra_args):
            active = list(spec.extra_args)
        if spec.assume_functions or not self._here:
            if active:
                self.notes.append(
                    f"assumed that {' '.join(active)} deselects nothing in {self._listing.name}."
                )
            return
        is_by_hand = not self._listing.printed
        if is_by_hand:
            self._refuse_dead()
        has_scopes = is_by_hand and any(self._tree.is_wide(test.name) for test in self.tests)
        if active or need_markers or has_scopes or self._masked():
            self._ask(self.tests, "which tests the list stands for")
        elif doubt := self._doubt(words):
            self._ask_if_possible(doubt)

    def _doubt(self, words: list[str]) -> str | None:
        """What may drop or add tests here. A conftest with its own list option follows the list."""
        if self._spec.own_list_option:
            return None
        if options := [argument.option for argument in shaping(words) if argument.option]:
            return options[0]
        if self._listing.printed:
            return None
        if any(map(self._tree.has_selecting_hook, {path_of(test.name) for test in self.tests})):
            return "a conftest's hook"
        return (
            "a fixture's parameter" if any(self._tree.may_be_wide(test.name) for test in self.tests) else None
        )

    def _ask_if_possible(self, doubt: str) -> None:
        try:
            self._ask(self.tests, f"what {doubt} does to the list")
        except CannotAsk:
            self.notes.append(
                f"pytest cannot collect here, so {doubt} was taken to change nothing in the list."
            )

    def _locate(self, path: str, rootdir: Path) -> Path | None:
        """Where an entry's path counts from: the project's folder or, for pytest's ids, the rootdir."""
        base = self._spec.project.base
        folders = (rootdir, base) if self._listing.printed else (base, rootdir)
        return next((folder for folder in folders if self._tree.has_file(rebase(path, folder, base))), None)

    def _test(self, text: str, entry: Entry, folder: Path | None, rootdir: Path) -> Test:
        if folder is None:
            return Test(text, text, None, entry)
        as_it_is = self._spec.own_list_option or self._listing.printed
        name = rebase(text, folder, self._spec.project.base)
        return Test(text if as_it_is else rebase(text, folder, rootdir), name, None, entry)

    def _refuse_dead(self) -> None:
        dead = {test.entry: test.name for test in self.tests if test.entry and self._tree.missing(test.name)}
        if dead:
            raise no_match(self._listing.name, dead, lambda name: f" {self._tree.missing(name)}")

    def _ask(self, about: Iterable[Test], question: str) -> None:
        """Replace the tests of the files concerned by what pytest finds there."""
        # A conftest with its own list option complains about entries whose files are left out.
        files = {path_of(test.name) for test in (self.tests if self._spec.own_list_option else about)}
        try:
            suite = collect(self._spec, sorted(filter(self._tree.has_file, files)) or sorted(files))
        except ShardctlError as error:
            raise CannotAsk(f"{error}\npytest was asked {question}. {_WAYS_OUT}") from None
        if skipped := [path for path, imported in (suite.files or {}).items() if not imported]:
            raise CannotAsk(
                f"pytest was asked {question}, but {some(skipped)} skips itself here. {_WAYS_OUT}"
            )
        self.as_module = suite.as_module
        asked = [test for test in self.tests if path_of(test.name) in files]
        names = [test.name for test in suite.tests]
        found = match([test.name for test in asked], names)
        absent = [test for test in asked if not found[test.name]]
        deselected = match([test.name for test in absent], suite.deselected)
        if dead := {test.entry: test.name for test in absent if test.entry and not deselected[test.name]}:
            raise no_match(self._listing.name, dead, lambda name: nearest(name, names))
        collected = set(names)
        self.scopes += [
            test.name for test in asked if test.name not in collected and not test.name.endswith("]")
        ]
        tests: dict[str, Test] = {}
        for test in self.tests:
            if test.name not in found:
                tests.setdefault(test.name, test)
            for index in found.get(test.name, ()):
                real = suite.tests[index]
                own_id = test.id if real.name == test.name else self._id_inside(test, real)
                tests.setdefault(
                    real.name,
                    real._replace(id=own_id, entry=test.entry, rank=0, renamed=real.renamed and None),
                )
        self.tests = list(tests.values())

    @staticmethod
    def _id_inside(wide: Test, real: Test) -> str:
        # Not pytest's answer: naming files on the command line can move its rootdir.
        return wide.id + real.name[len(wide.name) :]

    def settle(self, ties: Iterable[list[int]]) -> bool:
        """Learn the printed forms that these ties depend on. True if that changed `tests`."""
        tests = self.tests
        unknown = [
            tests[index]
            for tie in ties
            # One function's cases share their class, so their names alone order them.
            if any(function_of(tests[index].id) != function_of(tests[tie[0]].id) for index in tie)
            for index in tie
            if tests[index].form is None
        ]
        if not unknown or self._spec.assume_functions:
            return False
        if self._here:
            self._ask(unknown, "because tests with equal durations are ordered by their item class")
            return True
        files = some(dict.fromkeys(path_of(test.name) for test in unknown), 3)
        cause = f"the shard depends on the item class of {count(len(unknown), 'test')} with equal durations"
        if self._spec.split_group is not None:
            raise ShardctlError(
                f"{cause}, and {files} cannot be found on this machine. "
                f"A launcher acts on this answer, so it must not be a guess. {_WAYS_OUT}"
            )
        self.notes.append(f"{cause}. {files} cannot be found here, so they were taken as plain functions.")
        return False
