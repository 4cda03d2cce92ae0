"""Tells from a test file's text whether importing it visibly changes what other files' tests see."""

import ast
import re

from shardctl.suite.existence.syntax import parse

_CHANGING_METHODS = r"append|extend|insert|add|update|setdefault|setup|configure|patch\w*|register\w*"
#: Most files have no line that fits one of these, and parsing them would cost a shard much of what it saves.
_SUSPECT_LINES = (
    r"^pytest_plugins",
    r"^@[\w.]*register",
    r"^[\w.]+(?:\[.*\]|\.\w+) *[+|]?=",
    rf"^[\w.]+\.(?:{_CHANGING_METHODS})\(",
    r"\bsys\.path\b",
)
_SUSPECT_LINE = re.compile("|".join(_SUSPECT_LINES).encode(), re.MULTILINE)


def has_side_effects(source: bytes) -> bool:
    """It loads plugins, or its top level changes something that it has imported, such as `sys.path`."""
    if not _SUSPECT_LINE.search(source):
        return False
    module = parse(source)
    if module is None:
        return False
    shared = {"pytest_plugins"}
    for node in ast.walk(module):
        if isinstance(node, ast.alias):
            shared.add((node.asname or node.name).partition(".")[0])
    return any(_root_name(changed) in shared for statement in module.body for changed in _changed(statement))


def _changed(node: ast.AST) -> list[ast.expr]:
    """What a statement assigns to, or calls a changing method of. A function's body does not run yet."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [decorator for decorator in node.decorator_list if "register" in _callee(decorator)]
    if isinstance(node, ast.Assign):
        return node.targets
    if isinstance(node, ast.AugAssign | ast.AnnAssign):
        return [node.target]
    if isinstance(node, ast.Call) and re.fullmatch(_CHANGING_METHODS, _callee(node)):
        return [node]
    return [changed for child in ast.iter_child_nodes(node) for changed in _changed(child)]


def _callee(node: ast.expr) -> str:
    """The last name in `a.b.c(...)`, or in `a.b.c`."""
    if isinstance(node, ast.Call):
        node = node.func
    return ast.unparse(node).rpartition(".")[2]


def _root_name(node: ast.expr) -> str:
    """The first name in `a.b[c].d(...)`."""
    return re.split(r"\W", ast.unparse(node), maxsplit=1)[0]
