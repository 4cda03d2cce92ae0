"""Decides from syntax trees that a test function has the same cases on every machine.

Only then does one collection prove that a case is gone. Parameters that are written out are the same
everywhere; those that are computed may depend on the machine's GPUs, files or variables.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from shardctl.waivers.definitions import bound_name, may_add_names, parse_plain
from shardctl.waivers.plugins import GIVES_CASES

_CHANGES_IDS = GIVES_CASES + rb"|pytest_make_parametrize_id|\._nodeid\b|\._id\b|\.add_marker\(.*parametrize"
_PYTESTS_FIXTURES = {
    *("self", "cls", "request", "pytestconfig", "cache", "monkeypatch", "recwarn", "subtests"),
    *("tmp_path", "tmp_path_factory", "tmpdir", "capsys", "capfd", "caplog", "record_property"),
}
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def _constant(module: ast.Module, name: str) -> ast.expr | None:
    """The value of a name that is assigned once, at the top of the module, and never changed."""
    for node in ast.walk(module):
        changed = node.value if isinstance(node, ast.Attribute | ast.Subscript) else None
        if isinstance(changed, ast.Name) and changed.id == name:
            return None
    if sum(bound_name(node) == name for node in ast.walk(module)) != 1:
        return None
    assignments = (node for node in module.body if isinstance(node, ast.Assign))
    return next((node.value for node in assignments if bound_name(node.targets[0]) == name), None)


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
        parts = [_constant(module, node.id)]
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("range", "pytest.param", "param"):
        parts = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg != "marks")]
    else:
        return False
    return depth < 20 and all(_is_written_out(module, part, depth + 1) for part in parts)


def _definitions(module: ast.Module, names: Sequence[str]) -> list[ast.ClassDef | _Function]:
    """The classes and the function of a test. Empty unless each is defined once, under no condition."""
    path: list[ast.ClassDef | _Function] = []
    scope: ast.Module | ast.ClassDef | _Function = module
    for name in names:
        found = [node for node in ast.walk(scope) if bound_name(node) == name and node is not scope]
        direct = [node for node in scope.body if node in found]
        if len(direct) != 1 or not isinstance(direct[0], ast.ClassDef | _Function):
            return []
        scope = direct[0]
        path.append(scope)
    return path if isinstance(scope, _Function) else []


def _parameters(module: ast.Module, own: Sequence[ast.ClassDef | _Function]) -> Iterator[ast.expr]:
    """Every value in a module that may become a parameter of the test, or its id."""
    others = [
        node for node in ast.walk(module) if isinstance(node, ast.ClassDef | _Function) and node not in own
    ]
    of_others = {decorator for node in others for decorator in node.decorator_list}
    for call in (node for node in ast.walk(module) if isinstance(node, ast.Call)):
        if ast.unparse(call.func).endswith("parametrize") and call not in of_others:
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
