"""For launchers: select a shard, and build its command. The command line uses the same functions.

    from shardctl.api import Request, command, select

    request = Request(splits=3, group=2, split_group=2, test_list="l0.txt")
    tests = [test.id for test in select(request).tests]
    line = command(request).export

Bad input and any disagreement raise `ShardctlError`.
"""

from shardctl.commands.command import Command
from shardctl.errors import ShardctlError
from shardctl.sharding.request import Request
from shardctl.tasks.command import command, commands
from shardctl.tasks.select import Shard, ShardTest, select

__all__ = ["Command", "Request", "Shard", "ShardTest", "ShardctlError", "command", "commands", "select"]
