"""Proves from syntax trees that a test function has the same cases on every machine.

Only then does one collection show that a case is gone. Parameters that are written out, such as `[1, 2]`,
are the same everywhere; those that are computed may depend on the machine's GPUs, files or variables.

The proof rules out each way in which a function can get cases or ids:

1. No hook or fixture, in the module or in its conftests and plugins, gives cases or changes ids.
2. The function and its classes are defined once, under no condition, and no decorator may multiply them.
3. Every `parametrize` that may apply to it has only arguments that are written out.
4. It uses no fixture from elsewhere, since an installed plugin's fixture may have parameters of its own.
"""

import ast
import functools
import re
from collections import Counter
from collections.abc import Sequence

from shardctl.suite.existence.plugins import GIVES_CASES
from shardctl.suite.existence.syntax import (
    Definition,
    Function,
    bindings,
    bound_name,
    may_add_names,
    parse_plain,
)

_CHANGES_IDS = GIVES_CASES + rb"|pytest_make_parametrize_id|\._nodeid\b|\._id\b|\.add_marker\(.*parametrize"
#: Arguments that bring no cases with them: a method's first, and pytest's own fixtures.
_PLAIN_ARGUMENTS = {
    *("self", "cls", "request", "pytestconfig", "cache", "monkeypatch", "recwarn", "subtests"),
    *("tmp_path", "tmp_path_factory", "tmpdir", "capsys", "capfd", "caplog", "record_property"),
}
#: Their result depends on nothing but their arguments.
_PURE_CALLS = ("range", "pytest.param", "param")
#: Ends the search among constants that are defined by each other.
_MAX_NESTING = 20


def has_fixed_cases(source: bytes, names: Sequence[str], plugins: Sequence[bytes]) -> bool:
    """`names` are the test's classes and function. `plugins` are the sources of what acts on its file."""
    sources = [source, *plugins]
    module = parse_plain(source)
    if module is None or any(re.search(_CHANGES_IDS, text) for text in sources):
        return False

    definitions = _sole_definitions(module, names)
    if not definitions or any(map(may_add_names, definitions)):
        return False

    arguments = _parametrize_arguments(module, definitions)
    if not all(_is_written_out(module, argument) for argument in arguments):
        return False

    return _uses_only_known_fixtures(definitions[-1], arguments, sources)


def _sole_definitions(module: ast.Module, names: Sequence[str]) -> list[Definition]:
    """The classes and the function of a test. Empty unless each is defined once, under no condition."""
    definitions = []
    scope: ast.Module | Definition = module
    for name in names:
        found = bindings(scope, name)
        if len(found) != 1:
            return []
        (node,) = found
        if not isinstance(node, Definition) or node not in scope.body:
            return []
        definitions.append(node)
        scope = node
    if not isinstance(scope, Function):
        return []
    return definitions


def _parametrize_arguments(module: ast.Module, definitions: Sequence[Definition]) -> list[ast.expr]:
    """Every value in a module that may become a parameter of a test with these definitions, or its id."""
    calls = []
    for definition in definitions:
        calls += _parametrize_calls(definition.decorator_list)
    arguments = []
    for call in calls + _loose_parametrize_calls(module):
        arguments += call.args
        arguments += [keyword.value for keyword in call.keywords]
    return arguments


def _parametrize_calls(nodes: Sequence[ast.AST]) -> list[ast.Call]:
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    return [call for call in calls if ast.unparse(call.func).endswith("parametrize")]


@functools.lru_cache(maxsize=8)
def _loose_parametrize_calls(module: ast.Module) -> list[ast.Call]:
    """Those that decorate nothing, such as one in `pytestmark`, and so may apply to any test."""
    nodes = list(ast.walk(module))
    decorators: set[ast.expr] = set()
    for node in nodes:
        if isinstance(node, Definition):
            decorators.update(node.decorator_list)
    return [call for call in _parametrize_calls(nodes) if call not in decorators]


def _is_written_out(module: ast.Module, value: ast.expr, nesting: int = 0) -> bool:
    """Whether a value is made of nothing but literals."""
    if isinstance(value, ast.Constant):
        return True
    parts = _parts_of(module, value)
    if parts is None or nesting >= _MAX_NESTING:
        return False
    return all(_is_written_out(module, part, nesting + 1) for part in parts)


def _parts_of(module: ast.Module, value: ast.expr) -> list[ast.expr] | None:
    """The values that together decide this one. None if something else may have a say."""
    match value:
        case ast.List() | ast.Tuple() | ast.Set():
            return value.elts
        case ast.Dict():
            return _parts_of_dict(value)
        case ast.UnaryOp():
            return [value.operand]
        case ast.Name() if value.id in _constants(module):
            return [_constants(module)[value.id]]
        case ast.Call() if ast.unparse(value.func) in _PURE_CALLS:
            # The marks of a `pytest.param` change neither its id nor that it exists.
            return value.args + [keyword.value for keyword in value.keywords if keyword.arg != "marks"]
    return None


def _parts_of_dict(value: ast.Dict) -> list[ast.expr] | None:
    keys = [key for key in value.keys if key is not None]
    if len(keys) < len(value.keys):  # `{**other}` has None for a key
        return None
    return keys + value.values


@functools.lru_cache(maxsize=8)
def _constants(module: ast.Module) -> dict[str, ast.expr]:
    """The values of the names that are assigned once, at the top of the module, and never changed."""
    writes = Counter(map(_name_that_may_change, ast.walk(module)))
    constants = {}
    for statement in module.body:
        if isinstance(statement, ast.Assign):
            name = bound_name(statement.targets[0])
            if name and writes[name] == 1:
                constants[name] = statement.value
    return constants


def _name_that_may_change(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name):
        return node.value.id  # as in `SIZES.append(8)` or `SIZES[0] = 8`
    return bound_name(node)


def _uses_only_known_fixtures(
    function: Definition, parametrize_arguments: Sequence[ast.expr], sources: Sequence[bytes]
) -> bool:
    """Whether each of a function's arguments is pytest's own, a parameter, or defined in these sources."""
    known = set(_PLAIN_ARGUMENTS)
    for argument in parametrize_arguments:
        known.update(re.findall(r"\w+", ast.unparse(argument)))
    for source in sources:
        known.update(name.decode() for name in re.findall(rb"def (\w+)", source))
    return all(node.arg in known for node in ast.walk(function) if isinstance(node, ast.arg))
