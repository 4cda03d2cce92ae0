"""Loads a YAML file and validates it, so that each error has a file, a line and a key."""

import functools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from shardctl.errors import ShardctlError, nearest
from shardctl.files import read_text, shown, split_lines

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 1_000_000
_SPACES = {"\t": " Indent with spaces, not tabs.", "\xa0": " Replace the no-break spaces with plain ones."}
_STRING = "tag:yaml.org,2002:str"


class _Decimal(float):
    """A version such as 12.10 must reach a command as it was typed."""

    text = ""

    def __str__(self) -> str:
        return self.text


def _number(loader: Any, node: yaml.Node) -> object:
    """YAML 1.1 would read 4:00:00 in base 60, and 022 in base 8. Such values stay text."""
    if re.fullmatch(r"-?(?:0|[1-9][0-9]*)", node.value):
        return int(node.value)
    if not re.fullmatch(r"-?[0-9]*\.[0-9]*", node.value):
        return node.value
    number = _Decimal(node.value)
    number.text = node.value
    return number


class _Loader(yaml.CSafeLoader):
    depth = 0

    # The C parser calls these two around every node. Without a limit it overflows its stack.
    def descend_resolver(self, parent: Any, index: Any) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _problem(parent, f"nested more than {MAX_DEPTH} levels deep")

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def construct_sequence(self, node: Any, deep: bool = False) -> list[Any]:
        # Nearly all of a test-db file is lists of strings.
        return [
            child.value
            if child.tag == _STRING and child.id == "scalar"
            else self.construct_object(child, deep)
            for child in node.value
        ]


for _kind in ("int", "float"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _number)


def _problem(node: yaml.Node, text: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=node.start_mark)


def _check_keys(node: yaml.Node, depth: int = 0, values: int = 0) -> int:
    """Refuse duplicate keys, and aliases that expand without end. Returns the values seen so far."""
    children = node.value
    values += len(children)
    if depth > MAX_DEPTH or values > MAX_VALUES:
        raise _problem(node, f"expands to more than {MAX_VALUES:,} values or {MAX_DEPTH} levels")
    if isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, _ in children:
            if key.tag != _STRING and key.value != "<<":
                raise _problem(key, "a key must be text; put it in quotes")
            if str(key.value) in lines:
                raise _problem(key, f"duplicate key '{key.value}', first on line {lines[key.value]}")
            lines[str(key.value)] = key.start_mark.line + 1
        children = [value for _, value in children]
    for child in children:
        if not isinstance(child, yaml.ScalarNode):
            values = _check_keys(child, depth + 1, values)
    return values


def _items(validator: Any, items: Any, instance: Any, schema: Any) -> Iterator[Any]:
    # jsonschema spends 15 microseconds on each item, which is most of the time for a test-db.
    if items == {"type": "string"} and isinstance(instance, list) and set(map(type, instance)) <= {str}:
        return
    yield from jsonschema.Draft7Validator.VALIDATORS["items"](validator, items, instance, schema)


@functools.cache
def _validator(schema: str) -> Any:
    text = (Path(__file__).parents[1] / "schemas" / f"{schema}.schema.json").read_text(encoding="utf-8")
    extend: Any = jsonschema.validators.extend
    rules = json.loads(text)
    del rules["$schema"]  # it would switch back to the stock validator
    return extend(jsonschema.Draft7Validator, {"items": _items})(rules)


class YamlFile:
    """The data of a valid file, and the line of any part of it."""

    def __init__(self, path: Path, schema: str) -> None:
        self.name = shown(path)
        source = read_text(path, MAX_BYTES)
        loader = _Loader(source)
        try:
            self._root = loader.get_single_node()
            if isinstance(self._root, yaml.CollectionNode):
                _check_keys(self._root)
            construct: Any = loader.construct_document
            self.data: Any = (self._root and construct(self._root)) or {}
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            line = mark.line if mark else 0
            near = "".join(split_lines(source)[max(line - 1, 0) : line + 1])
            hint = "".join(text for space, text in _SPACES.items() if space in near)
            raise ShardctlError(f"{self.name}:{line + 1}: {error.problem}.{hint}") from None
        except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
            # PyYAML's constructors raise all of these for a value that does not fit its tag.
            raise ShardctlError(f"{self.name}: not valid YAML: {' '.join(str(error).split())}") from None
        problems = [
            text for error in _validator(schema).iter_errors(self.data) for text in self._explain(error)
        ]
        if problems:
            raise ShardctlError("\n".join(problems[:20]))

    def _find(self, keys: Iterable[str | int]) -> tuple[Any, int]:
        node: Any = self._root
        line = 0
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                name, node = [pair for pair in node.value if pair[0].value == key][-1]
                line = name.start_mark.line
            else:
                node = node.value[key]
                line = node.start_mark.line
        return node, line + 1

    def item_lines(self, *keys: str | int) -> list[int]:
        return [item.start_mark.line + 1 for item in self._find(keys)[0].value]

    def where(self, *keys: str | int) -> str:
        """`file:line: key`, to begin a message with."""
        dotted = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
        return f"{self.name}:{self._find(keys)[1]}: {dotted or 'top level'}"

    def _explain(self, error: Any) -> Iterator[str]:
        path = list(error.absolute_path)
        if error.validator == "additionalProperties":
            known = error.schema["properties"]
            for key in error.instance:
                if key not in known and not (key.startswith("x-") and not path):
                    yield f"{self.where(*path, key)}: unknown key.{nearest(key, known)}"
        elif (
            error.validator == "type"
            and isinstance(error.instance, dict)
            and "string" in error.validator_value
        ):
            yield f"{self.where(*path)}: must be text. If it holds ': ', put it in quotes."
        elif error.validator in ("pattern", "not", "maxProperties", "minProperties"):
            yield f"{self.where(*path)}: not valid. {error.schema.get('description', '')}"
        else:
            yield f"{self.where(*path)}: {error.message[-300:]}."
