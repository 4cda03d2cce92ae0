"""How a project uses pytest-split today, and what a pipeline takes over from that."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from shardctl.config.settings import DEFAULT_DURATIONS
from shardctl.durations.file import load_durations
from shardctl.errors import ShardctlError, count, some
from shardctl.files import read_text, shown
from shardctl.sharding.request import Request
from shardctl.suite.pytest_args import measures_coverage
from shardctl.tasks.init.old_command import OldCommand, commands_in
from shardctl.tasks.init.old_job import OldJob

#: The first line of each pipeline that `init` writes holds this.
SIGNATURE = "Written by `shardctl init --ci"
_CHECKS_COVERAGE = r"coverage .*--fail-under[ =](?P<minimum>[1-9][\d.]*)"
_FILES = (
    *(".github/workflows/*.y*ml", ".gitlab-ci.yml", ".gitlab/**/*.y*ml", "Jenkinsfile*"),
    *(".circleci/config.yml", "azure-pipelines.yml", ".buildkite/*.yml"),
    *("tox.ini", "noxfile.py", "Makefile", "justfile", "scripts/*.sh", "ci/*.sh"),
)


def ci_files(top: Path, cwd: Path) -> dict[Path, str]:
    """The text of each file that may run the tests."""
    texts = {}
    for folder in (cwd, top):
        for pattern in _FILES:
            for path in sorted(folder.glob(pattern)):
                with suppress(ShardctlError):  # this is only a search
                    texts[path] = read_text(path)
    return texts


class PresentUse:
    def __init__(self, top: Path, cwd: Path, files: Mapping[Path, str]) -> None:
        """`top` is the repository's folder, `cwd` the one that pytest runs in, and `files` are `ci_files`."""
        self._top = top
        self._cwd = cwd
        self._files_with_splits = {
            path: text for path, text in files.items() if "--splits" in text and SIGNATURE not in text
        }

    @cached_property
    def commands(self) -> list[OldCommand]:
        found: list[OldCommand] = []
        for path, text in self._files_with_splits.items():
            for command in commands_in(path, text):
                if command not in found:
                    found.append(command)
        return found

    @property
    def _unread_files(self) -> list[Path]:
        read = {command.file for command in self.commands}
        return [path for path in self._files_with_splits if path not in read]

    @cached_property
    def command(self) -> OldCommand | None:
        """The one that a pipeline takes over: the first that runs in this folder."""
        return next((command for command in self.commands if self._folder_of(command) == self._cwd), None)

    @property
    def job(self) -> OldJob:
        return self.command.job if self.command else OldJob()

    def _folder_of(self, command: OldCommand) -> Path:
        start = self._cwd if command.file.is_relative_to(self._cwd) else self._top
        return (start / command.folder).resolve()

    def refuse_other_folder(self) -> None:
        """A pipeline here would run other tests than the one that it replaces."""
        if self.commands and not self.command:
            first = self.commands[0]
            raise ShardctlError(
                f"the command in {shown(first.file)} runs in {shown(self._folder_of(first))}. "
                "Run `init` there, or give --splits to start afresh in this folder."
            )

    @property
    def _durations_path(self) -> str | None:
        """The file that the command names, if it is in the checkout."""
        if self.command and self.command.durations and (self._cwd / self.command.durations).is_file():
            return self.command.durations
        return None

    def _later_minimum(self, command: OldCommand) -> str | None:
        """Of coverage, if a job combines the shards' data and then checks it."""
        found = re.search(_CHECKS_COVERAGE, self._files_with_splits[command.file])
        return found["minimum"] if found else None

    def _args_of(self, command: OldCommand) -> list[str]:
        minimum = self._later_minimum(command)
        if minimum and measures_coverage(command.args):
            return [*command.args, f"--cov-fail-under={minimum}"]
        return list(command.args)

    def findings(self) -> list[str]:
        lines = []
        if command := self.command:
            lines.append(f"found pytest-split in {shown(command.file)}")
            if command.splits:
                lines[-1] += f", with {count(command.splits, 'shard')}"
        for path in self._unread_files:
            lines.append(f"found --splits in {shown(path)}, but could read no command of pytest there")
        file = self._cwd / (self._durations_path or DEFAULT_DURATIONS)
        if file.is_file():
            lines.append(
                f"kept {shown(file)}, with the durations of {count(len(load_durations(file)), 'test')}"
            )
        return lines

    def filled_in(self, given: Request) -> Request:
        """What the user's options leave open is as in the present command, so the shards stay the same."""
        if self.command is None:
            return given
        return given._replace(
            splits=self.command.splits if given.splits is None else given.splits,
            splitting_algorithm=given.splitting_algorithm or self.command.algorithm,
            durations_path=given.durations_path or self._durations_path,
            pytest_args=_joined(self._args_of(self.command), given.pytest_args),
        )

    def steps(self) -> list[str]:
        """What the user has to do by hand."""
        first = self.command
        if first is None:
            return []
        others = [command for command in self.commands if command != first]
        steps = []
        if first.left_out:
            steps.append(f"Add what you need of these words of the old command: {' '.join(first.left_out)}")
        steps += first.job.steps_for_the_user()
        minimum = self._later_minimum(first)
        if minimum and not measures_coverage(first.args):
            steps.append(f"Your CI requires {minimum}% of coverage. For that, pytest needs --cov.")
        if others:
            files = some({shown(command.file): None for command in others})
            steps.append(f"Only one command with --splits is taken over. There are others in {files}.")
        steps.append(
            f"Move any variables and services from the old job in {shown(first.file)}, then delete it."
        )
        return steps


def _joined(old: Sequence[str], given: Sequence[str]) -> list[str]:
    """The user's arguments add to the old ones, which they may have typed again."""
    if list(given[: len(old)]) == list(old):
        return list(given)
    return [*old, *given]
