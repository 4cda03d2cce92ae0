"""How pytest is started: the same way to collect tests here, and to run a shard elsewhere."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.config.settings import PytestSettings
from shardctl.shell import split_words
from shardctl.suite.pytest_args import SPLIT_OPTIONS, take_options, with_files_read
from shardctl.suite.pytest_config import PytestConfig, predict_config

HASH_SEED = "PYTHONHASHSEED"


@dataclass(frozen=True, eq=False)
class Invocation:
    project: Project
    #: Where pytest runs. The paths in its arguments count from there.
    cwd: Path
    env: Mapping[str, str]
    #: The words before `pytest`.
    launcher: Sequence[str]
    #: The arguments from shardctl.yaml, which may hold placeholders, and then those that the user typed.
    configured_args: Sequence[str]
    typed_args: Sequence[str]
    #: A test list goes to this option of the project's conftest, which takes its entries as pytest's ids.
    list_option: str | None
    test_timeout: float | None = None

    @classmethod
    def configured(
        cls, project: Project, settings: PytestSettings, cwd: Path, typed_args: Sequence[str] = ()
    ) -> "Invocation":
        """As shardctl.yaml has it, for the project or for one stage."""
        # Sets iterate in the same order in the collection and in every shard only with one seed.
        env = {HASH_SEED: os.environ.get(HASH_SEED) or "0", **settings.env}
        _, args = take_options(settings.args, SPLIT_OPTIONS)  # a command gets those once, from its split
        return cls(
            project,
            cwd,
            env,
            settings.launcher,
            args,
            typed_args,
            settings.list_option,
            settings.test_timeout,
        )

    @property
    def args(self) -> list[str]:
        return [*self.configured_args, *self.typed_args]

    def with_args(self, more: Sequence[str]) -> "Invocation":
        return replace(self, typed_args=[*self.typed_args, *more])

    @cached_property
    def environment_args(self) -> list[str]:
        return split_words(self.env.get("PYTEST_ADDOPTS", os.environ.get("PYTEST_ADDOPTS", "")))

    @cached_property
    def config(self) -> PytestConfig:
        return predict_config(self.cwd, [*self.environment_args, *self.args])

    def implied_args(self, addopts: Sequence[str] | None = None) -> list[str]:
        """The arguments that pytest puts before the command's own, by default with the addopts here."""
        if addopts is None:
            addopts = self.config.addopts
        return with_files_read(self.cwd, [*addopts, *self.environment_args])

    def all_args(self, addopts: Sequence[str] | None = None) -> list[str]:
        """The implied arguments, and then the command's own."""
        return [*self.implied_args(addopts), *self.args]


class Placeholders(NamedTuple):
    """What `{group}` and the others stand for in a word of shardctl.yaml."""

    group: int
    splits: int
    #: The shard's name, such as H100-PyTorch-2.
    stage: str
    output_dir: str

    def fill(self, word: str) -> str:
        for name, value in self._asdict().items():
            word = word.replace(f"{{{name}}}", str(value))
        return word


def has_placeholder(word: str) -> bool:
    return any(f"{{{name}}}" in word for name in Placeholders._fields)
