"""The command line. Each command's module is imported only when it runs."""

import atexit
import gc
import importlib
import io
import sys
from typing import Any

import click

from shardctl import masking
from shardctl.errors import ShardctlError, nearest

# Command name to the module that defines it, in the order of --help.
COMMANDS = {
    **dict.fromkeys(("select", "collect", "command"), "select"),
    "plan": "plan",
    **dict.fromkeys(("run", "status", "cancel"), "run"),
    **dict.fromkeys(("verify", "report"), "results"),
    "durations": "durations",
    **dict.fromkeys(("waive", "unwaive"), "waive"),
    "waivers": "waivers",
    "init": "init",
    **dict.fromkeys(("stages", "which", "bot"), "stages"),
}


class _Main(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in COMMANDS:
            command: click.Command = getattr(importlib.import_module(f"shardctl.cli.{COMMANDS[name]}"), name)
            return command
        if not ctx.resilient_parsing and not name.startswith("-"):
            ctx.fail(f"No such command '{name}'.{nearest(name, COMMANDS)}")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where errors become messages."""
        gc.disable()  # commands build many objects and no cycles; collecting them costs a third of the time
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # like every file
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        except ShardctlError as error:
            message = str(error)
        finally:
            gc.enable()
        click.echo(f"shardctl: error: {masking.in_force.hide_in_output(message)}", err=True)
        sys.exit(2)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="shardctl")
def main() -> None:
    """Exact pytest-split shards, waivers linked to bugs, and proof that every test ran.

    Exit status: 0 fine, 1 a check or a test failed, 2 bad usage or input.

    \b
    Example:
      shardctl select --splits 4 --group 1
    """
