"""Decides from syntax trees that a test function has the same cases on every machine.

Only then does one collection prove that a case is gone. Parameters that are written out are the same
everywhere; those that are computed may depend on the machine's GPUs, files or variables.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from shardctl.waivers.definitions import bound_name, may_add_names, parse_plain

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
        called = ast.unparse(call.func)
        if called.endswith("parametrize") and call not in of_others:
            yield from (*call.args, *(keyword.value for keyword in call.keywords))
        elif called.endswith("fixture"):
            yield from (keyword.value for keyword in call.keywords if keyword.arg in ("params", "ids"))


def has_fixed_cases(source: bytes, names: Sequence[str], conftests: Sequence[bytes]) -> bool:
    if any(b"pytest_generate_tests" in text for text in (source, *conftests)):
        return False
    modules = [module for module in map(parse_plain, (source, *conftests)) if module]
    if len(modules) <= len(conftests):
        return False
    own = _definitions(modules[0], names)
    if not own or any(map(may_add_names, own)):
        return False
    parameters = [(module, value) for module in modules for value in _parameters(module, own)]
    if not all(_is_written_out(module, value) for module, value in parameters):
        return False
    # A fixture from elsewhere may have parameters of its own.
    nodes = [node for module in modules for node in ast.walk(module)]
    known = {node.name for node in nodes if isinstance(node, _Function)} | _PYTESTS_FIXTURES
    for _, value in parameters:
        known.update(re.findall(r"\w+", ast.unparse(value)))
    return all(node.arg in known for node in ast.walk(own[-1]) if isinstance(node, ast.arg))
