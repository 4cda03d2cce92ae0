"""Builds the commands that a request asks for."""

from typing import NamedTuple

from shardctl.commands.build import CommandBuilder
from shardctl.commands.command import Command
from shardctl.errors import ShardctlError
from shardctl.sharding.destination import Destination
from shardctl.sharding.request import Request
from shardctl.tasks.requests import inputs_of, split_of


class Emitted(NamedTuple):
    commands: list[Command]
    #: The request named a group, by any of its sources, and this is that shard's command alone.
    is_one_shard: bool
    destination: Destination


def emit(
    request: Request, guard: bool, record: str | None, output_dir: str | None, combine: bool = False
) -> Emitted:
    """Without a group, every shard gets a command, and a folder of its own in `output_dir`."""
    split = split_of(inputs_of(request))
    builder = CommandBuilder(split, guard, record, combine=combine)
    destination = split.options.destination
    if group := split.group:
        return Emitted([builder.build(group, output_dir)], is_one_shard=True, destination=destination)
    built = []
    for group in split.group_numbers:
        own_dir = f"{output_dir}/{destination.file_name(group)}" if output_dir else None
        built.append(builder.build(group, own_dir))
    return Emitted(built, is_one_shard=False, destination=destination)


def commands(
    request: Request,
    *,
    guard: bool = True,
    record: str | None = None,
    output_dir: str | None = None,
    combine: bool = False,
) -> list[Command]:
    """The command of the request's group or, without a group, of every shard from one split."""
    return emit(request, guard, record, output_dir, combine).commands


def command(
    request: Request,
    *,
    guard: bool = True,
    record: str | None = None,
    output_dir: str | None = None,
    combine: bool = False,
) -> Command:
    """The command of one shard."""
    first, *others = commands(request, guard=guard, record=record, output_dir=output_dir, combine=combine)
    if others:
        raise ShardctlError("the request names no group. `commands` gives every shard's command.")
    return first
