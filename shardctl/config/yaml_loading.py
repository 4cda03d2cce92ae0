"""Reads YAML more strictly than PyYAML does: numbers stay as typed, and keys are text and unique."""

import re
from typing import Any, NamedTuple

import yaml

from shardctl.errors import ShardctlError
from shardctl.files import split_lines

MAX_DEPTH = 32
MAX_VALUES = 1_000_000
_HINTS = {"\t": " Indent with spaces, not tabs.", "\xa0": " Replace the no-break spaces with plain ones."}
_STRING = "tag:yaml.org,2002:str"


class Document(NamedTuple):
    data: Any
    #: The same as a tree of nodes, which know their lines. None for an empty file.
    root: yaml.Node | None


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


def _problem(node: yaml.Node, text: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=node.start_mark)


class _Loader(yaml.CSafeLoader):
    depth = 0

    # The C parser calls these two around every node. Without a limit it overflows its stack.
    def descend_resolver(self, parent: Any, index: Any) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _problem(parent, f"nested more than {MAX_DEPTH} levels deep")

    def ascend_resolver(self) -> None:
        self.depth -= 1


_Loader.add_constructor("tag:yaml.org,2002:int", _number)
_Loader.add_constructor("tag:yaml.org,2002:float", _number)


def _check_keys(mapping: yaml.MappingNode) -> None:
    first_lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if key.tag != _STRING and key.value != "<<":
            raise _problem(key, "a key must be text; put it in quotes")
        name = str(key.value)
        if name in first_lines:
            raise _problem(key, f"duplicate key '{name}', first on line {first_lines[name]}")
        first_lines[name] = key.start_mark.line + 1


def _check_tree(node: yaml.Node, depth: int = 0, values: int = 0) -> int:
    """Refuse bad keys, and aliases that expand without end. Returns the number of values seen so far."""
    children = node.value
    values += len(children)
    if depth > MAX_DEPTH or values > MAX_VALUES:
        raise _problem(node, f"expands to more than {MAX_VALUES:,} values or {MAX_DEPTH} levels")
    if isinstance(node, yaml.MappingNode):
        _check_keys(node)
        children = [value for _, value in children]
    for child in children:
        if isinstance(child, yaml.CollectionNode):
            values = _check_tree(child, depth + 1, values)
    return values


def _explained(error: yaml.MarkedYAMLError, text: str, name: str) -> ShardctlError:
    mark = error.problem_mark or error.context_mark
    index = mark.line if mark else 0
    near = "".join(split_lines(text)[max(index - 1, 0) : index + 1])
    hint = "".join(hint for space, hint in _HINTS.items() if space in near)
    return ShardctlError(f"{name}:{index + 1}: {error.problem}.{hint}")


def load_yaml(text: str, name: str) -> Document:
    loader: Any = _Loader(text)
    try:
        root = loader.get_single_node()
        if root is None:
            return Document({}, None)
        if isinstance(root, yaml.CollectionNode):
            _check_tree(root)
        return Document(loader.construct_document(root) or {}, root)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text, name) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        # PyYAML's constructors raise all of these for a value that does not fit its tag.
        raise ShardctlError(f"{name}: not valid YAML: {' '.join(str(error).split())}") from None
