"""A YAML file that fits its schema. Each error has a file, a line and a key."""

import functools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jsonschema
import yaml

from shardctl.config.yaml_loading import load_yaml
from shardctl.errors import ShardctlError, nearest
from shardctl.files import read_text, shown

MAX_BYTES = 16 * 2**20
_MAX_PROBLEMS = 20
#: The docs name this folder, for users' editors.
_SCHEMAS = Path(__file__).parents[1] / "schemas"
#: jsonschema's messages for these rules only quote the rule, so the schema's description is shown.
_OBSCURE_RULES = ("pattern", "not", "maxProperties", "minProperties")


def _items(validator: Any, items: Any, instance: Any, schema: Any) -> Iterator[Any]:
    """jsonschema's `items` rule. It is slow on long lists of text, which is nearly all of a test-db."""
    is_all_text = isinstance(instance, list) and all(isinstance(item, str) for item in instance)
    if not (items == {"type": "string"} and is_all_text):
        yield from jsonschema.Draft7Validator.VALIDATORS["items"](validator, items, instance, schema)


@functools.cache
def _validator(schema: str) -> Any:
    rules = json.loads((_SCHEMAS / f"{schema}.schema.json").read_bytes())
    del rules["$schema"]  # it would switch back to the stock validator
    extend: Any = jsonschema.validators.extend
    return extend(jsonschema.Draft7Validator, {"items": _items})(rules)


class _Located(NamedTuple):
    node: Any
    #: From 1. For a value in a mapping, it is the line of its key.
    line: int


class YamlFile:
    """The data of a valid file, and the line of any part of it, by the keys that lead there."""

    def __init__(self, path: Path, schema: str) -> None:
        self.name = shown(path)
        document = load_yaml(read_text(path, MAX_BYTES), self.name)
        self.data = document.data
        self._root = document.root
        problems: list[str] = []
        for error in _validator(schema).iter_errors(self.data):
            problems += self._explain(error)
        if problems:
            raise ShardctlError("\n".join(problems[:_MAX_PROBLEMS]))

    def _find(self, keys: Iterable[str | int]) -> _Located:
        found = _Located(self._root, 1)
        for key in keys:
            if isinstance(found.node, yaml.MappingNode):
                # With a merge key, `<<`, a key can be there twice. The last one counts.
                name, value = [(name, value) for name, value in found.node.value if name.value == key][-1]
                found = _Located(value, name.start_mark.line + 1)
            else:
                item = found.node.value[key]
                found = _Located(item, item.start_mark.line + 1)
        return found

    def item_lines(self, *keys: str | int) -> list[int]:
        return [item.start_mark.line + 1 for item in self._find(keys).node.value]

    def where(self, *keys: str | int) -> str:
        """Such as `shardctl.yaml:3: stages[0].splits`, to begin a message with."""
        dotted = ""
        for key in keys:
            if isinstance(key, int):
                dotted += f"[{key}]"
            else:
                dotted += f".{key}"
        return f"{self.name}:{self._find(keys).line}: {dotted.lstrip('.') or 'top level'}"

    def _explain(self, error: Any) -> Iterator[str]:
        path = list(error.absolute_path)
        wants_text = error.validator == "type" and "string" in error.validator_value
        if error.validator == "additionalProperties":
            yield from self._unknown_keys(path, error.instance, known=error.schema["properties"])
        elif wants_text and isinstance(error.instance, dict):
            yield f"{self.where(*path)}: must be text. If it holds ': ', put it in quotes."
        elif error.validator in _OBSCURE_RULES:
            yield f"{self.where(*path)}: not valid. {error.schema.get('description', '')}"
        else:
            yield f"{self.where(*path)}: {error.message[-300:]}."

    def _unknown_keys(
        self, path: list[str | int], keys: Iterable[str], known: Iterable[str]
    ) -> Iterator[str]:
        for key in keys:
            is_for_anchors = key.startswith("x-") and not path
            if key not in known and not is_for_anchors:
                yield f"{self.where(*path, key)}: unknown key.{nearest(key, known)}"
