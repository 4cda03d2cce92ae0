"""Works out the edit that adds waivers.

A file holds one waiver for each test and platform. So a wanted waiver replaces the one that is there,
though another bug's only with `relink`. Otherwise it gets a line of its own, unless a wider waiver says
the same already. If any waiver is refused, none is added.
"""

from collections.abc import Iterable

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, some
from shardctl.suite.grammar import Entry, format_entry
from shardctl.waivers.edit import Edit
from shardctl.waivers.file import WaivesFile, until, without_until
from shardctl.waivers.matching import Waivers
from shardctl.waivers.targets import Targets


def add_waivers(
    project: Project, file: WaivesFile, wanted: Iterable[Entry], *, relink: bool, check_tests: bool
) -> Edit:
    """Each of `wanted` names a bug. With `check_tests`, one that can match no test is refused."""
    addition = _Addition(project, file, relink, check_tests)
    distinct = {(waiver.platform, project.test_name(waiver.test)): waiver for waiver in wanted}
    for waiver in distinct.values():
        addition.take(waiver)
    return addition.edit()


class _Addition:
    """Takes the wanted waivers one by one. Each is judged against the file as it was."""

    def __init__(self, project: Project, file: WaivesFile, relink: bool, check_tests: bool) -> None:
        self._project = project
        self._file = file
        self._relink = relink
        self._check_tests = check_tests
        self._targets = Targets(project)
        self._waivers = Waivers(project, file.waivers)
        self._bugs = self._waivers.bugs
        # What to tell the user.
        self._added: list[Entry] = []
        self._removed: list[Entry] = []
        self._notes: list[str] = []
        self._refusals: list[str] = []
        # What to do to the file.
        self._new_lines: list[str] = []
        self._replacements: dict[int, list[str]] = {}

    def take(self, new: Entry) -> None:
        name = self._waivers.name_of(new)
        olds = [old for old in self._waivers.by_name.get(name, ()) if old.platform == new.platform]
        if olds:
            self._replace(olds, new)
        elif self._check_tests and (miss := self._targets.miss(new)):
            self._refusals.append(f"cannot waive {new.test}: {miss.why}")
        else:
            self._insert(new)

    def edit(self) -> Edit:
        if self._refusals:
            raise ShardctlError("\n".join([*self._refusals, "Nothing was changed."]))
        notes = list(self._notes)
        if needless := self._made_needless():
            subjects = some([waiver.subject for waiver in needless])
            notes.append(f"now redundant: {subjects}. `shardctl waivers check --fix` removes such waivers.")
        text = self._file.edited(add=[(line, [line]) for line in self._new_lines], replace=self._replacements)
        return Edit(text, self._added, self._removed, notes)

    def _insert(self, new: Entry) -> None:
        if wider := self._waivers.made_needless_by(new):
            self._notes.append(
                f"{self._file.where(wider.line)}: {wider.subject} already covers {new.test} for this bug."
            )
            return
        if wider := next(self._waivers.behind(new), None):
            self._notes.append(f"{self._file.where(wider.line)}: {new.test} is also covered by {wider.raw}")
        self._new_lines.append(format_entry(new))
        self._added.append(new)

    def _replace(self, olds: list[Entry], new: Entry) -> None:
        """`olds` are for the same test and platform. Only a file with repeats has more than one."""
        if not self._relink and (holder := self._of_another_bug(olds, new)):
            self._refusals.append(
                f"{self._file.where(holder.line)}: {new.subject} is held by {self._bugs.label(holder)}. "
                f"Pass --relink to move it to {self._bugs.label(new)}."
            )
            return
        new = self._with_remarks_of(olds[0], new)
        if all(self._bugs.agree(new, old) for old in olds):
            return
        self._replacements[olds[0].line] = [format_entry(new)]
        for repeat in olds[1:]:
            self._replacements[repeat.line] = []
        self._removed += olds
        self._added.append(new)

    def _of_another_bug(self, olds: list[Entry], new: Entry) -> Entry | None:
        for old in olds:
            old_bug = self._bugs.of(old)
            if old_bug and not old_bug.same(self._bugs.of(new)):
                return old
        return None

    def _with_remarks_of(self, old: Entry, new: Entry) -> Entry:
        """The new waiver, with what people wrote on the old line."""
        reason = new.reason
        remarks = [new.comment]
        old_bug = self._bugs.of(old)
        if old_bug is None:
            remarks.append(old.reason)
        elif old_bug.same(self._bugs.of(new)):
            reason = old.reason  # it may say more than the bug
        old_comment = old.comment
        if until(new):
            old_comment = without_until(old_comment)
        remarks.append(old_comment.strip())
        return new._replace(reason=reason, comment=" ".join(remark for remark in remarks if remark))

    def _made_needless(self) -> list[Entry]:
        """The file's waivers that lie inside an added one, and say the same."""
        added = Waivers(self._project, self._added)
        # One case of a function has nothing inside it.
        wide_names = tuple(added.name_of(new) for new in added.entries if not new.test.endswith("]"))
        needless = []
        for name, olds in self._waivers.by_name.items():
            if name.startswith(wide_names):
                needless += [old for old in olds if added.made_needless_by(old)]
        return needless
