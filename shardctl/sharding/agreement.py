"""pytest-split's four options can come from many sources. Nothing runs unless those agree."""

import copy
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from shardctl.config.shards import MAX_SPLITS, Algorithm
from shardctl.errors import ShardctlError, nearest
from shardctl.suite.pytest_args import take_options

Value = TypeVar("Value")


def _as_typed(given: object) -> str:
    if isinstance(given, os.PathLike):
        return os.fsdecode(given)
    return str(given)


def _number(name: str, text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MAX_SPLITS):
        raise ValueError(f"--{name} must be a number from 1 to {MAX_SPLITS:,}, not '{text}'.")
    return int(text)


def _algorithm(text: str) -> Algorithm:
    if text not in list(Algorithm):
        raise ValueError(f"unknown algorithm '{text}'.{nearest(text, Algorithm)}")
    return Algorithm(text)


class Agreed(Generic[Value]):
    """One option's value, and who was the first to give it."""

    def __init__(self, name: str, parse: Callable[[str], Value]) -> None:
        self.name = name
        self.value: Value | None = None
        self.given_by: str | None = None
        self._parse = parse

    def _parsed(self, given_by: str, given: object) -> Value:
        try:
            return self._parse(_as_typed(given))
        except ValueError as error:
            raise ShardctlError(f"{given_by}: {error}") from None

    def suggest(self, given_by: str, given: object) -> None:
        """Take a value only if there is none yet."""
        if given is not None and self.value is None:
            self.value = self._parsed(given_by, given)
            self.given_by = given_by

    def relocate(self, value: Value) -> None:
        """Put a path in the form in which pytest reaches it on this host. It claims nothing new."""
        self.value = value

    def require(self, given_by: str, given: object) -> None:
        """Take a value, and refuse if there already is another."""
        self.suggest(given_by, given)
        if given is not None and not self._is_same(self._parsed(given_by, given)):
            raise ShardctlError(
                f"the {self.name} is {self.value} by {self.given_by}, but {given} by {given_by}. "
                "Nothing runs until they agree."
            )

    def _is_same(self, other: Value) -> bool:
        return other == self.value


class AgreedFile(Agreed[str]):
    """Two paths agree if they lead to one file."""

    def __init__(self, name: str, folders: Sequence[Path]) -> None:
        """A path counts from the first of `folders` in which it exists, or else from the first."""
        super().__init__(name, str)
        self._folders = folders

    def _is_same(self, other: str) -> bool:
        return self.value is not None and self._file(other) == self._file(self.value)

    def _file(self, path: str) -> str:
        candidates = [os.path.realpath(folder / path) for folder in self._folders]
        return next(filter(os.path.exists, candidates), candidates[0])


class Agreement:
    """Hears the sources one by one, from the strongest to the weakest."""

    def __init__(self, launchers_group: int | None = None, folders: Sequence[Path] = (Path(),)) -> None:
        """`folders` are those that paths may count from: where pytest runs, then where the user is."""
        self.splits = Agreed("splits", lambda text: _number("splits", text))
        self.group = Agreed("group", lambda text: _number("group", text))
        self.algorithm = Agreed("algorithm", _algorithm)
        self.durations = AgreedFile("durations", folders)
        self.launchers_group = launchers_group
        self._by_option: dict[str, Agreed[int] | Agreed[Algorithm] | Agreed[str]] = {
            "--splits": self.splits,
            "--group": self.group,
            "--splitting-algorithm": self.algorithm,
            "--durations-path": self.durations,
        }

    def copy(self) -> "Agreement":
        """For a later step to add to, so that the earlier step's value stays as it was made."""
        return copy.deepcopy(self)

    @property
    def given_by(self) -> dict[str, str]:
        return {agreed.name: agreed.given_by for agreed in self._by_option.values() if agreed.given_by}

    def require_args(self, given_by: str, args: Sequence[str]) -> list[str]:
        """Require the values among pytest's arguments, and return the other arguments."""
        values, others = take_options(args, self._by_option)
        for option, value in values.items():
            self._by_option[option].require(given_by, value)
        return others

    def suggest_args(self, given_by: str, args: Sequence[str]) -> None:
        """Suggest the values among pytest's arguments."""
        values, _ = take_options(args, self._by_option)
        for option, value in values.items():
            self._by_option[option].suggest(given_by, value)

    def check_group(self) -> None:
        """The group must be the launcher's, and one of those that the splits give."""
        group, splits = self.group, self.splits
        if group.value is None:
            return
        if self.launchers_group not in (None, group.value):
            raise ShardctlError(
                f"the group is {group.value} by {group.given_by}, "
                f"but --split-group is {self.launchers_group}. "
                "The launcher would prepare for one shard while pytest runs another."
            )
        if splits.value is not None and group.value > splits.value:
            raise ShardctlError(
                f"there is no group {group.value} (by {group.given_by}): "
                f"{splits.given_by} gives groups 1 to {splits.value}."
            )
