"""Finds each command in the file of its name."""

import importlib
from collections.abc import Sequence
from typing import Any

import click

from shardctl.errors import nearest


class CommandFiles(click.Group):
    """A group whose command `NAME` is the click command of that name in the module `package.NAME`.

    Only the command that runs is imported, so `select` never loads the libraries of `run` or `waivers`.
    """

    def __init__(self, *args: Any, package: str, names: Sequence[str], **options: Any) -> None:
        """`names` are in the order of --help."""
        super().__init__(*args, **options)
        self._package = package
        self._names = names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._names)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self._names:
            is_mistyped = not ctx.resilient_parsing and not name.startswith("-")
            if is_mistyped:
                ctx.fail(f"No such command '{name}'.{nearest(name, self._names)}")
            return None
        module = importlib.import_module(f"{self._package}.{name}")
        commands = [value for value in vars(module).values() if isinstance(value, click.Command)]
        return next(command for command in commands if command.name == name)
