"""Writes users' text into a pipeline so that it stays text."""

import math

import yaml


def for_yaml(value: str | list[str]) -> str:
    """On one line, and in quotes only if it needs them."""
    style = None
    if not "".join(value).isprintable():
        style = '"'  # the only one that has escapes
    text = yaml.safe_dump(
        value, default_style=style, default_flow_style=True, width=math.inf, allow_unicode=True
    )
    return text.removesuffix("\n...\n").removesuffix("\n")


def for_github(text: str) -> str:
    """GitHub would take `${{` for the start of an expression."""
    return for_yaml(text.replace("${{", "${{ '${{' }}"))


def for_groovy(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
