"""Everything that decides a split, and the checks that its sources agree."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.errors import ShardctlError, nearest
from shardctl.ids import MAX_SPLITS
from shardctl.project import Project
from shardctl.pytest_args import SPLIT_OPTIONS, take_options
from shardctl.pytest_config import PytestSetup, predict_setup
from shardctl.sharding.algorithms import ALGORITHMS
from shardctl.sharding.shell import Parts, split_words
from shardctl.sharding.testlist import TestList

_FIELDS = dict(zip(SPLIT_OPTIONS, ("splits", "group", "algorithm", "durations"), strict=True))


class Spec(NamedTuple):
    project: Project
    #: Where pytest runs. Relative paths in this spec count from there.
    cwd: Path
    splits: int | None = None
    group: int | None = None
    algorithm: str | None = None
    durations: str | None = None
    #: Where each of the four values above came from.
    sources: Mapping[str, str] = {}
    split_group: int | None = None
    test_list: TestList | None = None
    plan: str | None = None
    #: Arguments from shardctl.yaml, which may hold placeholders, and those that the user typed.
    args: Sequence[str] = ()
    extra_args: Sequence[str] = ()
    env: Mapping[str, str] = {}
    launcher: Sequence[str] = ()
    stage: str | None = None
    platforms: Sequence[str] = ()
    test_timeout: float | None = None
    #: The stage's shards hold one test each.
    one_test: bool = False
    assume_functions: bool = False
    #: The list goes to a conftest's own option, which takes its entries as pytest's ids.
    own_list_option: str | None = None
    #: A command that the inputs were read from, less its split options, and the digest that it carries.
    existing: Parts | None = None
    expect: str | None = None
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, project: Project, stage: Mapping[str, Any] | None = None) -> "Spec":
        """The settings of shardctl.yaml's `pytest` section, with a stage's on top."""
        shared, own = project.settings.get("pytest") or {}, stage or {}
        launcher = own.get("launcher", shared.get("launcher", ()))
        if isinstance(launcher, str):
            launcher = split_words(launcher)
        env = {name: str(value) for name, value in (shared.get("env", {}) | own.get("env", {})).items()}
        # Sets iterate in the same order in collection and in every shard only with one seed.
        env = {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED") or "0"} | env
        return cls(
            project,
            project.base if stage else project.cwd,
            args=[str(word) for word in (*shared.get("args", ()), *own.get("args", ()))],
            env=env,
            launcher=[str(word) for word in launcher],
            own_list_option=shared.get("test-list-option"),
        )

    def given(self, source: str, weak: bool = False, **values: int | str | None) -> "Spec":
        """Add values from one source. They must agree with earlier ones; weak ones only fill gaps."""
        sources, new = dict(self.sources), {}
        for field, value in values.items():
            known = getattr(self, field)
            if value is not None and known is None:
                new[field], sources[field] = _checked(field, value, source), source
            elif value is not None and not weak and known != _checked(field, value, source):
                raise ShardctlError(
                    f"the {field} is {known} by {sources[field]}, but {value} by {source}. "
                    "Nothing runs until they agree."
                )
        return self._replace(sources=sources, **new)  # type: ignore[arg-type]

    def given_words(self, source: str, words: Sequence[str], weak: bool = False) -> tuple["Spec", list[str]]:
        """Take pytest-split's options out of pytest arguments, and return the others."""
        options, rest = take_options(words, SPLIT_OPTIONS)
        return self.given(source, weak, **{_FIELDS[name]: value for name, value in options.items()}), rest

    @property
    def words_from_environment(self) -> list[str]:
        text = self.env.get("PYTEST_ADDOPTS", os.environ.get("PYTEST_ADDOPTS"))
        return split_words(text) if text else []

    def pytest_setup(self) -> PytestSetup:
        words = (*self.words_from_environment, *self.args, *self.extra_args)
        return self.project.once(("setup", self.cwd, words), lambda: predict_setup(self.cwd, words))

    def check_group(self) -> None:
        if self.group is None:
            return
        if self.split_group not in (None, self.group):
            raise ShardctlError(
                f"the group is {self.group} by {self.sources['group']}, "
                f"but --split-group is {self.split_group}. "
                "The launcher would prepare for one shard while pytest runs another."
            )
        if self.splits is not None and self.group > self.splits:
            raise ShardctlError(
                f"there is no group {self.group} (by {self.sources['group']}): "
                f"{self.sources['splits']} gives groups 1 to {self.splits}."
            )

    def shard_name(self, group: int) -> str:
        return f"{self.stage or 'shard'}-{group}"

    def given_tags(self, group: int | None = None) -> list[str]:
        """The platform tags that the command passes on. A stage's names are tags too."""
        own = [self.stage, *([self.shard_name(group)] if group else [])] if self.stage else []
        return list(dict.fromkeys([*self.platforms, *own]))

    def tags(self, group: int | None = None) -> frozenset[str]:
        """A stage runs elsewhere, so this machine's own tags say nothing about it."""
        return frozenset(self.given_tags(group)) | (
            frozenset() if self.stage else self.project.machine_platforms
        )

    def filled(self, word: str, group: int, output_dir: str) -> str:
        """A configured word, with its placeholders replaced."""
        values = {"group": group, "splits": self.splits or 1, "stage": self.shard_name(group)}
        for name, value in (*values.items(), ("output_dir", output_dir)):
            word = word.replace(f"{{{name}}}", str(value))
        return word


def _checked(field: str, value: int | str, source: str) -> int | str:
    if field == "algorithm" and value not in ALGORITHMS:
        raise ShardctlError(f"{source}: unknown algorithm '{value}'.{nearest(str(value), ALGORITHMS)}")
    if field not in ("splits", "group"):
        return value
    if not (str(value).isdecimal() and len(str(value)) < 10 and 1 <= int(value) <= MAX_SPLITS):
        raise ShardctlError(f"{source}: --{field} must be a number from 1 to {MAX_SPLITS:,}, not '{value}'.")
    return int(value)
