"""The command line. Each command is a file that parses its options, calls one function and prints."""

import atexit
import gc
import sys
from typing import Any

import click

from shardctl import masking
from shardctl.cli.command_files import CommandFiles
from shardctl.cli.streams import prepare_streams
from shardctl.errors import ShardctlError

COMMANDS = [
    "select",
    "collect",
    "command",
    "plan",
    "run",
    "status",
    "cancel",
    "verify",
    "report",
    "coverage",
    "durations",
    "waive",
    "unwaive",
    "waivers",
    "init",
    "ci",
    "stages",
    "which",
    "bot",
]


class _Main(CommandFiles):
    def main(self, *args: Any, **options: Any) -> Any:
        prepare_streams()
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where errors become messages."""
        gc.disable()  # commands build many objects and no cycles; collecting them costs a third of the time
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except OSError as error:
            message = str(error)
            if error.filename:
                message = f"{error.filename}: {error.strerror}."
        except ShardctlError as error:
            message = str(error)
        finally:
            gc.enable()
        click.echo(f"shardctl: error: {masking.in_force.hide_in_output(message)}", err=True)
        sys.exit(2)


@click.group(
    cls=_Main,
    package=__name__,
    names=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="shardctl")
def main() -> None:
    """Exact pytest-split shards, waivers linked to bugs, and proof that every test ran.

    Exit status: 0 fine, 1 a check or a test failed, 2 bad usage or input.

    \b
    Example:
      shardctl select --splits 4 --group 1
    """
