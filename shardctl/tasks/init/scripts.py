"""The lines of shell in one of a CI's files, each with the folder that it runs in."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

#: By a shell, by Jenkins' `dir`, or by tox.
_CHANGES_FOLDER = (
    r"""(?:(?:^|[\s;&("'])(?:cd|pushd)\s+|\bdir\s*\(|^changedir\s*=\s*)["']?(?P<folder>[^\s"';&)]+)"""
)


class ScriptLine(NamedTuple):
    text: str
    #: From where the file's scripts start. It may hold a variable.
    folder: str = "."
    #: The job that it is in, as YAML gives it. Empty in other files.
    job: Mapping[str, Any] = {}
    #: The key that its text stands under, such as `run`.
    key: str = ""
    #: Its step, or some part of its script, runs only sometimes.
    is_conditional: bool = False


def lines_of(path: Path, text: str) -> list[ScriptLine]:
    if path.suffix not in (".yml", ".yaml"):
        return list(_lines_of_script(ScriptLine(text)))
    try:
        documents = list(yaml.load_all(text, yaml.BaseLoader))  # which takes GitLab's own tags too
    except (yaml.YAMLError, RecursionError):
        return []
    return list(_lines_in(documents, ScriptLine(""), seen=set()))


def mapping_at(node: Any, *keys: str) -> Mapping[str, Any]:
    """Empty if the keys lead to anything else."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def _lines_in(node: Any, place: ScriptLine, seen: set[int]) -> Iterator[ScriptLine]:
    """`place` gives the folder and the job so far. `seen` keeps it from following an alias again."""
    if isinstance(node, str):
        yield from _lines_of_script(place._replace(text=node))
        return
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, dict):
        yield from _lines_in_mapping(node, place, seen)
        return
    yield from _lines_of_script(place._replace(text=_script_of(node)))
    for item in node:
        if not isinstance(item, str):
            yield from _lines_in(item, place, seen)


def _lines_in_mapping(mapping: dict[str, Any], place: ScriptLine, seen: set[int]) -> Iterator[ScriptLine]:
    if not place.job and mapping.keys() & {"steps", "script", "uses"}:
        place = place._replace(job=mapping)
    elif place.job and "if" in mapping:
        place = place._replace(is_conditional=True)
    before_script = place._replace(text=_script_of(mapping.get("before_script")), key="before_script")
    for line in _lines_of_script(before_script):
        yield line
        place = place._replace(folder=line.folder)  # the job goes on where this leaves it
    for settings in (mapping_at(mapping, "defaults", "run"), mapping):
        if folder := settings.get("working-directory"):
            place = place._replace(folder=posixpath.normpath(str(folder)))
    for key, value in mapping.items():
        if key != "before_script":
            yield from _lines_in(value, place._replace(key=key), seen)


def _script_of(node: Any) -> str:
    """GitLab runs the texts of a list in one shell."""
    if isinstance(node, list):
        return "\n".join(item for item in node if isinstance(item, str))
    return ""


def _lines_of_script(script: ScriptLine) -> Iterator[ScriptLine]:
    """A line's own `cd` counts for it, unless it comes after the line's --splits."""
    folder = script.folder
    if re.search(r"(?m)^\s*(if|case)\s", script.text):
        script = script._replace(is_conditional=True)
    for line in re.sub(r"\\\r?\n", " ", script.text).splitlines():
        for change in re.finditer(_CHANGES_FOLDER, line.partition("--splits")[0]):
            folder = posixpath.normpath(posixpath.join(folder, change["folder"]))
        yield script._replace(text=line, folder=folder)
