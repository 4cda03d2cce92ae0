"""Decides from a module's syntax tree that it cannot define a name."""

import ast
import functools
import re
import warnings
from collections.abc import Iterator

# With any of these, a module can create names that its text does not show.
_DYNAMIC = {"globals", "locals", "vars", "setattr", "exec", "eval", "__dict__", "__getattr__", "modules"}
_EMPTY_BASES = {"object", "TestCase", "unittest.TestCase", "unittest.IsolatedAsyncioTestCase"}
_HARMLESS_DECORATORS = ("pytest.mark.", "mark.", "unittest.skip", "mock.patch", "patch")
_HARMLESS_CALLS = ("pytest.", "unittest.", "sys.", "os.", "warnings.", "logging.", "print")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def statements(scope: ast.AST) -> Iterator[ast.AST]:
    """Everything that runs in a scope itself."""
    for node in ast.iter_child_nodes(scope):
        yield node
        if not isinstance(node, _SCOPES):
            yield from statements(node)


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, _SCOPES):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname or node.name
    return node.id if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) else None


def _syntax_tree(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@functools.lru_cache(maxsize=64)
def parse_plain(source: bytes) -> ast.Module | None:
    """None if the module cannot be judged by reading it."""
    module = _syntax_tree(source)
    if module is None:
        return None
    for node in ast.walk(module):
        if (isinstance(node, ast.Name) and node.id in _DYNAMIC) or bound_name(node) in ("*", "__getattr__"):
            return None
        if isinstance(node, ast.Attribute) and node.attr in _DYNAMIC - {"setattr", "eval"}:
            return None
    # A bare call, such as `make_tests(__name__)`, is there for its side effect.
    bare = [node.value for node in statements(module) if isinstance(node, ast.Expr)]
    calls = [ast.unparse(node.func) for node in bare if isinstance(node, ast.Call)]
    return module if all(call.startswith(_HARMLESS_CALLS) for call in calls) else None


def may_add_names(node: ast.AST) -> bool:
    """Decorators such as `parameterized.expand` and `ddt` add tests beside what they decorate."""
    return isinstance(node, _SCOPES) and any(
        not ast.unparse(decorator).startswith(_HARMLESS_DECORATORS) for decorator in node.decorator_list
    )


def _lacks(module: ast.Module, scope: ast.Module | ast.ClassDef, names: list[str], depth: int = 0) -> bool:
    nodes = list(statements(scope))
    if any(names[0].startswith(f"{bound_name(node)}_") and may_add_names(node) for node in nodes):
        return False
    if bound := [node for node in nodes if bound_name(node) == names[0]]:
        inner = names[1:]
        return bool(inner) and all(isinstance(n, ast.ClassDef) and _lacks(module, n, inner) for n in bound)
    if isinstance(scope, ast.Module):
        return True
    if scope.keywords or may_add_names(scope) or depth > 20:
        return False
    for node in ast.walk(module):  # TestCase.test_x = ...
        if isinstance(node, ast.Attribute) and node.attr in (names[0], "__init_subclass__"):
            return False
    for base in map(ast.unparse, scope.bases):
        parents = [node for node in statements(module) if bound_name(node) == base]
        if base in _EMPTY_BASES and not any(isinstance(parent, ast.ClassDef) for parent in parents):
            continue
        if not parents or not all(
            isinstance(parent, ast.ClassDef) and _lacks(module, parent, names, depth + 1)
            for parent in parents
        ):
            return False
    return True


def _is_derived(module: ast.Module, name: str) -> bool:
    """A plugin that runs a class once for each backend names the copies `TestDb_sqlite`, or the like."""
    classes = (node.name for node in statements(module) if isinstance(node, ast.ClassDef))
    return any(name.startswith(f"{own}_") or name.endswith(f"_{own}") for own in classes)


def certainly_lacks(source: bytes, names: list[str]) -> bool:
    """Whether a module has no `Class::function`: not written, inherited, imported or generated."""
    if not (all(names) and re.fullmatch(r"[\w.+-]+", names[-1])):
        return True
    # Plugins add items such as `file.py::mypy` or `file.py::Test_sqlite+pysqlite`, which are no definitions.
    if not all(map(str.isidentifier, names)) or (len(names) == 1 and not re.search("(?i)test|_", names[0])):
        return False
    module = parse_plain(source)
    if module is None or (len(names) == 1 and b">>>" in source):  # a module's doctest bears its name
        return False
    return _lacks(module, module, names) and not _is_derived(module, names[0])


def conditional_tests(source: bytes) -> list[str]:
    """The test functions and classes that a module defines inside an `if`, a `try` or the like."""
    if not re.search(rb"(?m)^(?:if|try|for|while|with|match)\b", source):
        return []  # most test modules, whose parsing would cost a shard much of what it saves
    module = _syntax_tree(source)
    nested = (
        [node for top in module.body if not isinstance(top, _SCOPES) for node in statements(top)]
        if module
        else []
    )
    return [
        node.name for node in nested if isinstance(node, _SCOPES) and node.name.lower().startswith("test")
    ]
