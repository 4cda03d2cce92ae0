"""The pytestCommand of one shard."""

from collections.abc import Mapping
from dataclasses import dataclass

from shardctl.commands.script import export_line
from shardctl.shell import quote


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
        assignments = [f"{name}={quote(value)}" for name, value in self.env.items()]
        return " ".join([*assignments, *map(quote, self.argv)])

    @property
    def export(self) -> str:
        """The line for a launch script that later runs `eval "$pytestCommand"`."""
        return export_line(self.shell)
