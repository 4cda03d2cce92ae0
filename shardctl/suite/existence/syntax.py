"""Reads test modules as syntax trees, and tells which of them can be judged that way."""

import ast
import functools
import warnings
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.ClassDef | Function

# With any of these, a module can create names that its text does not show.
_DYNAMIC_ATTRIBUTES = {"globals", "locals", "vars", "exec", "__dict__", "__getattr__", "modules"}
# As attributes these two are harmless: `monkeypatch.setattr`, `model.eval`.
_DYNAMIC_NAMES = _DYNAMIC_ATTRIBUTES | {"setattr", "eval"}

# How the calls and decorators begin that are known to create no tests.
_HARMLESS_CALLS = ("pytest.", "unittest.", "sys.", "os.", "warnings.", "logging.", "print")
_HARMLESS_DECORATORS = ("pytest.mark.", "mark.", "unittest.skip", "mock.patch", "patch")


def nodes_in(scope: ast.AST) -> Iterator[ast.AST]:
    """Every node in a scope, under a condition or not, but none inside the definitions that it holds."""
    for node in ast.iter_child_nodes(scope):
        yield node
        if not isinstance(node, Definition):
            yield from nodes_in(node)


def bound_name(node: ast.AST) -> str | None:
    """The name that a node defines, imports or assigns to."""
    if isinstance(node, Definition):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname or node.name
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    return None


def bindings(scope: ast.AST, name: str) -> list[ast.AST]:
    """The nodes that give a name its value in a scope."""
    return [node for node in nodes_in(scope) if bound_name(node) == name]


def may_add_names(definition: Definition) -> bool:
    """Decorators such as `parameterized.expand` and `ddt` add tests beside or inside what they decorate."""
    decorators = map(ast.unparse, definition.decorator_list)
    return not all(decorator.startswith(_HARMLESS_DECORATORS) for decorator in decorators)


def parse(source: bytes) -> ast.Module | None:
    """None if this Python cannot parse it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@functools.lru_cache(maxsize=64)
def parse_plain(source: bytes) -> ast.Module | None:
    """None unless the module is plain, which means that its text shows every name that it creates."""
    module = parse(source)
    if module is None:
        return None
    if any(_is_dynamic(node) for node in ast.walk(module)):
        return None
    if any(_is_unknown_bare_call(node) for node in nodes_in(module)):
        return None
    return module


def _is_dynamic(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id in _DYNAMIC_NAMES
    if isinstance(node, ast.Attribute):
        return node.attr in _DYNAMIC_ATTRIBUTES
    return bound_name(node) in ("*", "__getattr__")


def _is_unknown_bare_call(node: ast.AST) -> bool:
    """A call whose result is dropped, such as `make_tests(__name__)`, is there for its side effect."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return not ast.unparse(node.value.func).startswith(_HARMLESS_CALLS)
    return False
