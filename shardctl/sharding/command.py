"""The pytestCommand of a shard."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from shardctl.checkout.source import Checkout
from shardctl.errors import ShardctlError
from shardctl.files import BOM, read_exact, relative
from shardctl.results import roster
from shardctl.sharding.algorithms import SETUP_AWARE
from shardctl.sharding.shell import export_line, quote
from shardctl.sharding.split import Split
from shardctl.sharding.testlist import TestList


@dataclass(frozen=True)
class Command:
    name: str
    group: int
    env: Mapping[str, str]
    argv: tuple[str, ...]
    #: How many tests it will run.
    tests: int
    notes: tuple[str, ...] = ()

    @property
    def shell(self) -> str:
        """One line for bash."""
        return " ".join(
            [*(f"{name}={quote(value)}" for name, value in self.env.items()), *map(quote, self.argv)]
        )

    @property
    def export(self) -> str:
        """The line for a launch script that later runs `eval "$pytestCommand"`."""
        return export_line(self.shell)


class Commands:
    """Builds the commands of one split, to be run from the directory that shardctl runs in."""

    def __init__(
        self, split: Split, guard: bool = True, record: str | None = None, stages: Mapping[str, int] = {}
    ) -> None:
        """`stages` are all whose commands are emitted now, each with its number of shards."""
        self._stages = stages
        self._split, self._spec, self._guard, self._record = split, split.spec, guard, record
        self._pinned = bool(split.spec.plan) or split.spec.algorithm == SETUP_AWARE
        listing = split.spec.test_list
        # What `collect` wrote is the whole suite: as a filter it would hide tests added since.
        self._listing = None if listing and listing.suite and listing.suite.files is not None else listing
        needs_plugin = {
            "a plan, and so setup_aware,": self._pinned,
            "--record": record,
            "a test list, unless shardctl.yaml sets pytest.test-list-option,": (
                self._listing and not split.spec.own_list_option
            ),
        }
        if split.spec.existing and not split.spec.existing.plain:
            raise ShardctlError(
                "the command uses shell variables or operators, so it cannot be written again."
            )
        for what, needed in needs_plugin.items():
            if needed and not guard:
                raise ShardctlError(f"{what} needs shardctl's plugin, which --no-guard leaves out.")

    def _path(self, path: Path | str) -> str:
        """A path that the user gave, as pytest reaches it."""
        return str(path) if os.path.isabs(path) else relative(self._spec.project.cwd / path, self._spec.cwd)

    def _render(self, name: str, text: str) -> str:
        return relative(self._spec.project.render(name, text), self._spec.cwd)

    def _list_file(self, listing: TestList) -> str:
        if listing.path and not (listing.printed and self._spec.own_list_option):
            return listing.path
        from shardctl.waivers.grammar import format_entry

        lines = [format_entry(entry) if listing.printed else entry.raw for entry in listing.entries]
        return self._render("tests.txt", "".join(f"{line}\n" for line in lines))

    @cached_property
    def _inputs(self) -> list[str]:
        """The options that name files, which are the same for every shard."""
        spec, project, words = self._spec, self._spec.project, []
        if own_option := project.setting("pytest", "waives-file-option"):
            if project.waives_file.exists():
                words.append(f"{own_option}={relative(project.waives_file, spec.cwd)}")
        elif project.waives_file_is_named and self._guard:
            words.append(f"--shardctl-waives-file={relative(project.waives_file, spec.cwd)}")
        if self._pinned:
            from shardctl.sharding.plan import dump_plan

            return [
                *words,
                f"--shardctl-plan={spec.plan or self._render('plan.json', dump_plan(self._split))}",
            ]
        if self._listing:
            words.append(f"{spec.own_list_option or '--shardctl-test-list'}={self._list_file(self._listing)}")
        if path := spec.durations:
            file = spec.cwd / path
            text = project.once(("text", file), lambda: read_exact(file))
            if text.startswith(BOM):  # pytest-split would crash on it
                path = self._render("durations.json", text.removeprefix(BOM))
            words.append(f"--durations-path={path}")  # as two words, it can move pytest's rootdir
        return words

    @cached_property
    def _recording(self) -> dict[str, str]:
        """The options for keeping a record, which are the same for every shard."""
        if not self._record:
            return {}
        options = {"record": self._path(self._record)}
        if len(self._stages) > 1:
            options["roster"] = roster.option_for(str(self._spec.stage), self._stages)
        options["source"] = Checkout.of(self._spec.project).source.as_option()
        return options

    def _own_options(self, group: int) -> list[str]:
        spec = self._spec
        options = {
            "stage": spec.stage,
            "platform": ",".join(spec.given_tags(group)),
            **self._recording,
            "expect": self._split.expectation(group),
        }
        return [f"--shardctl-{name}={value}" for name, value in options.items() if value]

    def build(self, group: int, output_dir: str | None = None, more: Sequence[str] = ()) -> Command:
        split, spec = self._split, self._spec
        name, tests = spec.shard_name(group), split.running(group)
        out = self._path(output_dir or f"output/{name}")
        words = [spec.filled(word, group, out) for word in spec.launcher]
        if spec.cwd != spec.project.cwd:
            words = ["env", "-C", relative(spec.cwd, spec.project.cwd), *words]
        words += ["pytest", *(spec.filled(word, group, out) for word in spec.args)]
        words += spec.existing.args if spec.existing else spec.extra_args
        if spec.test_timeout:
            words.append(f"--timeout={spec.test_timeout:g}")
        # An existing command keeps its own paths, which are those of the host that runs it.
        its_own = {word.partition("=")[0] for word in spec.existing.args} if spec.existing else ()
        words += [*more, *(word for word in self._inputs if word.partition("=")[0] not in its_own)]
        if self._pinned and spec.own_list_option:
            entries = dict.fromkeys(split.suite.tests[index].entry for index in split.groups[group - 1])
            if text := "".join(f"{entry.raw}\n" for entry in entries if entry):
                words.append(f"{spec.own_list_option}={self._render('tests.txt', text)}")
        if self._guard:
            words += self._own_options(group)
        elif not tests:
            words.append("--version")  # exits 0 at once; pytest-split alone would exit 5
        if not self._pinned:
            words += ["--splitting-algorithm", str(spec.algorithm)]
        words += ["--splits", str(spec.splits), "--group", str(group)]
        env = {variable: spec.filled(value, group, out) for variable, value in spec.env.items()}
        spec.project.refuse_secrets("the command", [*words, *env.values()])
        empty = [] if tests else [f"{name} is empty; its command exits 0 without running a test."]
        return Command(name, group, env, tuple(words), len(tests), (*spec.notes, *empty))

    def requested(self, output_dir: str | None = None) -> list[Command]:
        """The command of the spec's group or, without one, every shard's, each with a folder of its own."""
        spec = self._spec
        if spec.group:
            return [self.build(spec.group, output_dir)]
        groups = range(1, len(self._split.groups) + 1)
        return [
            self.build(group, output_dir and f"{output_dir}/{spec.shard_name(group)}") for group in groups
        ]
