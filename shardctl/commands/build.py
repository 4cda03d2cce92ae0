"""The last step: from a split to each shard's command.

    ENV... LAUNCHER... pytest ARGS... FILE_OPTIONS... GUARD_OPTIONS... --splits N --group G

Launchers look for the word `pytest`, and for the group at the very end.
"""

import codecs
from collections.abc import Mapping, Sequence
from functools import cached_property

from shardctl.checkout.source import checkout_of
from shardctl.commands.command import Command
from shardctl.commands.conftest_files import ConftestFiles
from shardctl.commands.isolation import Isolation
from shardctl.commands.time_limit import timeout_args
from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError
from shardctl.files import reached_from, read_text, relative
from shardctl.results import roster
from shardctl.sharding.plan import dump_plan
from shardctl.sharding.split import Split
from shardctl.sharding.workers import dist_mode
from shardctl.suite.grammar import format_entry
from shardctl.suite.invocation import Placeholders
from shardctl.suite.loading import PYTEST_SPLIT, SHARDCTL, loading_args
from shardctl.suite.testlist import TestList
from shardctl.waivers.matching import waivers_of


def _option_name(word: str) -> str:
    return word.partition("=")[0]


class CommandBuilder:
    """Builds the commands of one split, to be run from the directory that shardctl runs in."""

    def __init__(
        self,
        split: Split,
        guard: bool = True,
        record: str | None = None,
        stages: Mapping[str, int] | None = None,
        plan: str | None = None,
        combine: bool = False,
    ) -> None:
        """
        guard: whether the commands use shardctl's plugin.
        record: the folder that the shards record their results into.
        stages: all the stages whose commands are emitted now, each with its number of shards.
        plan: the file that pins this split, if it was not read from there.
        combine: whether the shards leave coverage's reports and its minimum to a later step.
        """
        self._split = split
        self._guard = guard
        self._record = record
        self._combine = combine
        self._stages = stages or {}
        self._plan = plan or split.options.plan
        self._project = split.options.project
        self._pytest = split.options.pytest
        self._destination = split.options.destination
        self._existing = split.options.existing
        self._conftest = ConftestFiles(split, has_plugin=guard)
        self._isolation = Isolation(split, has_plugin=guard)
        if self._existing and not self._existing.is_plain:
            raise ShardctlError(
                "the command uses shell variables or operators, so it cannot be written again."
            )
        self._check_options()

    def _check_options(self) -> None:
        if not self._guard and (need := self._need_for_plugin()):
            raise ShardctlError(f"{need} needs shardctl's plugin, which --no-guard leaves out.")
        if self._combine and not self._record:
            raise ShardctlError("--combine needs --record, since the coverage is kept beside the records.")
        if self._record and dist_mode(self._pytest.all_args()) == "each":
            raise ShardctlError("--dist each repeats every test, so its results cannot be verified.")

    def build(self, group: int, output_dir: str | None = None, more: Sequence[str] = ()) -> Command:
        """`more` are further arguments for pytest."""
        name, tests = self._destination.shard_name(group), len(self._split.running(group))
        output_dir = self._from_pytests_folder(output_dir or f"output/{self._destination.file_name(group)}")
        placeholders = Placeholders(group, self._split.splits, name, output_dir)
        words = [*self._start(placeholders), *self._args(placeholders), *more]
        words += self._loading_args + self._file_options
        words += self._conftests_options(group)
        self._isolation.check(words)
        if self._guard:
            words += self._guard_options(group)
        elif not tests:
            words.append("--version")  # exits 0 at once; pytest-split alone would exit 5
        if not self._is_pinned:
            words += ["--splitting-algorithm", str(self._split.algorithm)]
        words += ["--splits", str(self._split.splits), "--group", str(group)]

        env = {variable: placeholders.fill(value) for variable, value in self._pytest.env.items()}
        self._project.refuse_secrets("the command", [*words, *env.values()])
        notes = [*self._split.notes, *self._conftest.notes]
        if not tests:
            notes.append(f"{name} is empty; its command exits 0 without running a test.")
        return Command(name, group, env, tuple(words), tests, tuple(notes))

    @property
    def _is_pinned(self) -> bool:
        """Whether the plugin picks the shard from a plan. pytest-split does not know setup_aware."""
        return bool(self._plan) or self._split.algorithm is Algorithm.SETUP_AWARE

    @property
    def _filtering_list(self) -> TestList | None:
        """What `collect` wrote is the whole suite. As a filter, it would hide the tests added since."""
        test_list = self._split.options.test_list
        if test_list and test_list.is_whole_suite:
            return None
        return test_list

    def _need_for_plugin(self) -> str | None:
        if self._is_pinned:
            return "a plan, and so setup_aware,"
        if self._record:
            return "--record"
        if self._split.suite.waived_files:
            return "a waived file that cannot be imported"
        if self._filtering_list and not self._pytest.list_option:
            return "a test list, unless shardctl.yaml sets pytest.test-list-option,"
        return None

    def _from_pytests_folder(self, path: str) -> str:
        """A path that the user gave, as pytest reaches it."""
        return reached_from(self._pytest.cwd, path, given_in=self._project.cwd)

    def _rendered(self, name: str, text: str) -> str:
        return relative(self._project.render(name, text), self._pytest.cwd)

    def _start(self, placeholders: Placeholders) -> list[str]:
        words = [*map(placeholders.fill, self._split.launcher), "pytest"]
        if self._existing and self._existing.program != "pytest":  # it may be another Python's
            words = [*self._pytest.launcher, self._existing.program]
        if self._pytest.cwd != self._project.cwd:
            return ["env", "-C", relative(self._pytest.cwd, self._project.cwd), *words]
        return words

    def _args(self, placeholders: Placeholders) -> list[str]:
        if self._existing:
            return list(self._existing.args)
        args = [*map(placeholders.fill, self._pytest.configured_args), *self._pytest.typed_args]
        return args + timeout_args(self._split.options.pytest, has_plugin=self._guard)

    @cached_property
    def _loading_args(self) -> list[str]:
        if self._guard:
            return loading_args(self._pytest, [PYTEST_SPLIT, SHARDCTL])
        return loading_args(self._pytest, [PYTEST_SPLIT])

    @cached_property
    def _file_options(self) -> list[str]:
        """They are the same for every shard. An existing command keeps its own paths."""
        options = self._waives_option()
        if self._is_pinned:
            plan = self._plan or self._rendered("plan.json", dump_plan(self._split))
            options.append(f"--shardctl-plan={plan}")
        else:
            options += self._list_option() + self._durations_option()
        if self._existing:
            its_own = set(map(_option_name, self._existing.args))
            options = [option for option in options if _option_name(option) not in its_own]
        if not self._is_pinned and self._filtering_list and self._pytest.list_option:
            options += self._conftest.list_options()  # the last use of an option counts
        return options

    def _waives_option(self) -> list[str]:
        project = self._project
        if project.waives_file_is_named and self._guard and not project.settings.pytest.waives_option:
            return [f"--shardctl-waives-file={relative(project.waives_file, self._pytest.cwd)}"]
        return []

    def _list_option(self) -> list[str]:
        test_list = self._filtering_list
        if test_list is None or self._pytest.list_option:
            return []
        path = test_list.path
        if test_list.printed and not path:  # only shardctl reads pytest's output
            path = self._rendered("tests.txt", "".join(f"{format_entry(one)}\n" for one in test_list.entries))
        elif not path:
            path = self._rendered("tests.txt", test_list.text())
        return [f"--shardctl-test-list={path}"]

    def _durations_option(self) -> list[str]:
        path, file = self._split.options.split_options.durations, self._split.options.durations_file
        if not path:
            return []
        with open(file, "rb") as stream:
            has_bom = stream.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        if has_bom:  # pytest-split would crash on it
            path = self._rendered("durations.json", read_text(file))
        return [f"--durations-path={path}"]  # as two words, it can move pytest's rootdir

    def _conftests_options(self, group: int) -> list[str]:
        options = self._conftest.waives_options(group)
        if self._is_pinned:
            options += self._conftest.planned_list_options(group)
        return options

    @cached_property
    def _recording_options(self) -> dict[str, str]:
        if not self._record:
            return {}
        options = {"record": self._from_pytests_folder(self._record)}
        if len(self._stages) > 1:
            options["roster"] = roster.option_for(str(self._destination.stage), self._stages)
        options["source"] = checkout_of(self._project).source.as_option()
        return options

    def _output_options(self) -> list[str]:
        if not self._record:
            return []
        options = []
        if "TMPDIR" not in self._pytest.env:
            options.append("--shardctl-own-temp")
        if self._combine:
            options.append("--shardctl-combine")
        else:
            options.append("--shardctl-own-files")
        return options

    def _guard_options(self, group: int) -> list[str]:
        options = {
            "stage": self._destination.stage,
            "platform": ",".join(self._destination.given_tags(group)),
            **self._recording_options,
            "expect": str(self._split.expectation(group)),
        }
        words = [f"--shardctl-unknown-file={name}" for name in self._unknown_files]
        words += self._output_options()
        return words + [f"--shardctl-{name}={value}" for name, value in options.items() if value]

    @cached_property
    def _unknown_files(self) -> list[str]:
        """The skip-waived files whose tests are not in the split, though a node may import them."""
        suite = self._split.suite
        names = set(suite.waived_files)
        for name, is_readable in (suite.files or {}).items():
            if not is_readable:
                waiver = waivers_of(self._project).find(name, self._destination.tags())
                if waiver and waiver.skips:
                    names.add(name)
        return sorted(names)
