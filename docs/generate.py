"""Writes reference.md from the commands' help, the plugin's options, the bot's grammar and the schema."""

import json
from pathlib import Path

import click
import pytest

import shardctl
from shardctl import plugin
from shardctl.cli import main
from shardctl.stages.reply import help_table

SCHEMA = json.loads((Path(shardctl.__file__).parent / "schemas/shardctl.schema.json").read_text())
PAGE_WIDTH = 110


def commands(command=main, parent=None, name="shardctl"):
    """The click context of a command, and those of all the commands under it."""
    context = click.Context(command, parent, name, terminal_width=PAGE_WIDTH, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), context, child)


def plugin_option_rows():
    parser = pytest.Parser(_ispytest=True)
    plugin.pytest_addoption(parser)
    for option in parser.getgroup("shardctl").options:
        usage = option.names()[0]
        if metavar := option.attrs().get("metavar"):
            usage += f" {metavar}"
        yield f"| `{usage}` | {option.attrs()['help']} |"


def key_rows(schema, path=""):
    """A row for each key under `path` in shardctl.yaml, however deep. `schema` is the schema of `path`."""
    for name, child in schema.get("properties", {}).items():
        if "$ref" in child:  # its keys are listed where they are defined
            continue
        key = f"{path}.{name}".lstrip(".")
        yield f"| `{key}` | {type_of(child)} | {child.get('description', '')} |"
        yield from key_rows(child, key)
    if isinstance(schema.get("items"), dict):
        yield from key_rows(schema["items"], f"{path}[]")
    if isinstance(schema.get("additionalProperties"), dict):
        yield from key_rows(schema["additionalProperties"], f"{path}.TAG")


def type_of(schema):
    """The values that a key may have or, if the schema lists none, their types."""
    allowed = schema.get("enum") or schema["type"]
    if isinstance(allowed, str):
        return allowed
    return ", ".join(name for name in allowed if name != "null")


def reference():
    lines = ["# Reference", "", "`docs/generate.py` writes this page."]
    for context in commands():
        lines += ["", f"## {context.command_path}", "", "```text", context.get_help(), "```"]
    lines += ["", "## pytest options", "", "| option | effect |", "|---|---|", *plugin_option_rows()]
    lines += ["", "## Bot comments", "", help_table()]
    lines += ["", "## shardctl.yaml", "", "| key | type | meaning |", "|---|---|---|", *key_rows(SCHEMA)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
