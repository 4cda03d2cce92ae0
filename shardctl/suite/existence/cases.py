"""Decides from syntax trees that a test function has the same cases on every machine.

Only then does one collection prove that a case is gone. Parameters that are written out are the same
everywhere; those that are computed may depend on the machine's GPUs, files or variables.
"""

import ast
import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from shardctl.suite.existence.definitions import bound_name, may_add_names, parse_plain, statements
from shardctl.suite.existence.plugins import GIVES_CASES

_CHANGES_IDS = GIVES_CASES + rb"|pytest_make_parametrize_id|\._nodeid\b|\._id\b|\.add_marker\(.*parametrize"
_PYTESTS_FIXTURES = {
    *("self", "cls", "request", "pytestconfig", "cache", "monkeypatch", "recwarn", "subtests"),
    *("tmp_path", "tmp_path_factory", "tmpdir", "capsys", "capfd", "caplog", "record_property"),
}
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = ast.ClassDef | _Function


@functools.lru_cache(maxsize=8)
def _constants(module: ast.Module) -> dict[str | None, ast.expr]:
    """The names that are assigned once, at the top of the module, and never changed."""
    uses: Counter[str | None] = Counter()
    for node in ast.walk(module):
        uses[bound_name(node)] += 1
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name):
            uses[node.value.id] += 1  # as in `SIZES.append(8)`
    values = {bound_name(node.targets[0]): node.value for node in module.body if isinstance(node, ast.Assign)}
    return {name: value for name, value in values.items() if uses[name] == 1}


@functools.lru_cache(maxsize=8)
def _shared_parametrizations(module: ast.Module) -> list[ast.Call]:
    """The calls of `parametrize` that decorate nothing, and so may apply to any test."""
    nodes = list(ast.walk(module))
    decorators = {one for node in nodes if isinstance(node, _Definition) for one in node.decorator_list}
    return [
        node
        for node in nodes
        if isinstance(node, ast.Call) and _parametrizes(node) and node not in decorators
    ]


def _parametrizes(call: ast.Call) -> bool:
    return ast.unparse(call.func).endswith("parametrize")


def _is_written_out(module: ast.Module, node: ast.expr | None, depth: int = 0) -> bool:
    parts: Sequence[ast.expr | None]
    if isinstance(node, ast.Constant):
        return True
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        parts = node.elts
    elif isinstance(node, ast.Dict):
        parts = [*node.keys, *node.values]
    elif isinstance(node, ast.UnaryOp):
        parts = [node.operand]
    elif isinstance(node, ast.Name):
        parts = [_constants(module).get(node.id)]
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("range", "pytest.param", "param"):
        parts = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg != "marks")]
    else:
        return False
    return depth < 20 and all(_is_written_out(module, part, depth + 1) for part in parts)


def _definitions(module: ast.Module, names: Sequence[str]) -> list[_Definition]:
    """The classes and the function of a test. Empty unless each is defined once, under no condition."""
    path: list[_Definition] = []
    scope: ast.Module | _Definition = module
    for name in names:
        found = [node for node in statements(scope) if bound_name(node) == name]
        if len(found) != 1 or not isinstance(found[0], _Definition) or found[0] not in scope.body:
            return []
        scope = found[0]
        path.append(scope)
    return path if isinstance(scope, _Function) else []


def _parameters(module: ast.Module, own: Sequence[_Definition]) -> Iterator[ast.expr]:
    """Every value in a module that may become a parameter of the test, or its id."""
    decorators = (one for definition in own for one in definition.decorator_list)
    calls = [one for one in decorators if isinstance(one, ast.Call) and _parametrizes(one)]
    for call in (*calls, *_shared_parametrizations(module)):
        yield from (*call.args, *(keyword.value for keyword in call.keywords))


def has_fixed_cases(source: bytes, names: Sequence[str], plugins: Sequence[bytes]) -> bool:
    """`plugins` are the sources of the conftests and plugins that act on the file."""
    module = parse_plain(source)
    if module is None or any(re.search(_CHANGES_IDS, text) for text in (source, *plugins)):
        return False
    own = _definitions(module, names)
    parameters = list(_parameters(module, own))
    if not own or any(map(may_add_names, own)) or not all(_is_written_out(module, one) for one in parameters):
        return False
    # Any other fixture comes from an installed plugin, and may have parameters of its own.
    defined = (name.decode() for text in (source, *plugins) for name in re.findall(rb"def (\w+)", text))
    known = {*_PYTESTS_FIXTURES, *defined, *re.findall(r"\w+", " ".join(map(ast.unparse, parameters)))}
    return all(node.arg in known for node in ast.walk(own[-1]) if isinstance(node, ast.arg))
