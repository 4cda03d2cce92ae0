"""Writes reference.md from the commands' help, the plugin's options, the bot's grammar and the schema."""

import json
from pathlib import Path

import click
import pytest

from shardctl import plugin
from shardctl.cli import main
from shardctl.stages.bot import Answer, reply

SCHEMA = json.loads((Path(plugin.__file__).parents[1] / "schemas/shardctl.schema.json").read_text())


def commands(command=main, parent=None, name="shardctl"):
    context = click.Context(command, parent, name, terminal_width=110, **command.context_settings)
    yield context
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, child), context, child)


def plugin_options():
    parser = pytest.Parser(_ispytest=True)
    plugin.pytest_addoption(parser)
    for option in parser.getgroup("shardctl").options:
        usage = " ".join([option.names()[0], *filter(None, [option.attrs().get("metavar")])])
        yield f"| `{usage}` | {option.attrs()['help']} |"


def keys(schema, path=""):
    inner = {f"{path}.{key}".lstrip("."): value for key, value in schema.get("properties", {}).items()}
    for key, value in inner.items():
        if "$ref" not in value:
            kinds = value.get("enum") or value["type"]
            kind = kinds if isinstance(kinds, str) else ", ".join(kind for kind in kinds if kind != "null")
            yield f"| `{key}` | {kind} | {value.get('description', '')} |"
            yield from keys(value, key)
    for part, suffix in (("items", "[]"), ("additionalProperties", ".TAG")):
        if isinstance(schema.get(part), dict):
            yield from keys(schema[part], path + suffix)


def reference():
    lines = ["# Reference", "", "`docs/generate.py` writes this page."]
    for context in commands():
        lines += ["", f"## {context.command_path}", "", "```text", context.get_help(), "```"]
    lines += ["", "## pytest options", "", "| option | effect |", "|---|---|", *plugin_options()]
    lines += ["", "## Bot comments", "", reply(Answer("help", [], {}, True, []))]
    lines += ["", "## shardctl.yaml", "", "| key | type | meaning |", "|---|---|---|", *keys(SCHEMA)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
