"""Proves from a module's syntax tree that it cannot define a test.

A test is named by a chain of `names`, such as ["TestModel", "test_load"]. The proof looks them up as Python
would: the first in the module, and each further one in the class before it and in that class's bases. It
succeeds if the chain breaks off in a scope whose names are all known.

It fails wherever a name could come from somewhere that the text does not show:

- the module is not plain (see `syntax.parse_plain`);
- a class in the chain, or a base of one, is imported or assigned, so that its body is elsewhere;
- a decorator, a metaclass or code outside the class may add the name;
- the name looks like one that a plugin makes up.
"""

import ast
import re
from collections.abc import Sequence

from shardctl.suite.existence.syntax import Definition, bindings, may_add_names, nodes_in, parse, parse_plain

#: Bases that hold no tests.
_EMPTY_BASES = {"object", "TestCase", "unittest.TestCase", "unittest.IsolatedAsyncioTestCase"}
#: Ends the search in `class A(A)`, whose base is found to be the class itself.
_MAX_ANCESTORS = 20


def certainly_lacks(source: bytes, names: Sequence[str]) -> bool:
    """Whether a module has no `Class::function`: not written, inherited, imported or generated."""
    if _is_malformed(names):
        return True
    if _may_be_no_definition(source, names):
        return False
    module = parse_plain(source)
    if module is None or _may_be_copy_of_class(module, names[0]):
        return False
    return _scope_lacks(module, module, names)


def _is_malformed(names: Sequence[str]) -> bool:
    return "" in names or not re.fullmatch(r"[\w.+-]+", names[-1])


def _may_be_no_definition(source: bytes, names: Sequence[str]) -> bool:
    """Whether the names may be those of an item that stands for no class or function."""
    if not all(name.isidentifier() for name in names):  # a plugin's `file.py::Test_sqlite+pysqlite`
        return True
    if len(names) > 1:
        return False
    if not re.search("(?i)test|_", names[0]):  # a plugin's `file.py::mypy`
        return True
    return b">>>" in source  # a module's doctest bears the module's name


def _may_be_copy_of_class(module: ast.Module, name: str) -> bool:
    """A plugin that runs a class once for each backend names the copies `TestDb_sqlite`, or the like."""
    classes = [node.name for node in nodes_in(module) if isinstance(node, ast.ClassDef)]
    return any(name.startswith(f"{original}_") or name.endswith(f"_{original}") for original in classes)


def _scope_lacks(
    module: ast.Module, scope: ast.Module | ast.ClassDef, names: Sequence[str], ancestors: int = 0
) -> bool:
    """`ancestors` counts the steps from a class to its base that have led to this scope."""
    name, *inner_names = names
    if _decorator_may_add(scope, name):
        return False
    if found := bindings(scope, name):
        if not inner_names:
            return False
        return _are_classes_that_lack(module, found, inner_names, ancestors=0)
    if isinstance(scope, ast.Module):
        return True
    if _may_be_added_from_outside(module, scope, name):
        return False
    return _bases_lack(module, scope, names, ancestors)


def _are_classes_that_lack(
    module: ast.Module, nodes: Sequence[ast.AST], names: Sequence[str], ancestors: int
) -> bool:
    """A name may be bound several times, as in both arms of an `if`, and any of those may be what counts."""
    return all(
        isinstance(node, ast.ClassDef) and _scope_lacks(module, node, names, ancestors) for node in nodes
    )


def _decorator_may_add(scope: ast.Module | ast.ClassDef, name: str) -> bool:
    """`parameterized.expand` on `test_add` makes `test_add_0`, `test_add_1` and so on."""
    for node in nodes_in(scope):
        if isinstance(node, Definition) and name.startswith(f"{node.name}_") and may_add_names(node):
            return True
    return False


def _may_be_added_from_outside(module: ast.Module, owner: ast.ClassDef, name: str) -> bool:
    """By a metaclass, a class decorator, `__init_subclass__`, or an assignment to `TestModel.test_load`."""
    if owner.keywords or may_add_names(owner):
        return True
    attributes = (node.attr for node in ast.walk(module) if isinstance(node, ast.Attribute))
    return any(attribute in (name, "__init_subclass__") for attribute in attributes)


def _bases_lack(module: ast.Module, heir: ast.ClassDef, names: Sequence[str], ancestors: int) -> bool:
    if ancestors > _MAX_ANCESTORS:
        return False
    for base in map(ast.unparse, heir.bases):
        found = bindings(module, base)
        is_defined_here = any(isinstance(node, ast.ClassDef) for node in found)
        if base in _EMPTY_BASES and not is_defined_here:
            continue
        if not is_defined_here or not _are_classes_that_lack(module, found, names, ancestors + 1):
            return False
    return True


def conditional_tests(source: bytes) -> list[str]:
    """The test functions and classes that a module defines inside an `if`, a `try` or the like."""
    if not re.search(rb"(?m)^(?:if|try|for|while|with|match)\b", source):
        return []  # most test modules, whose parsing would cost a shard much of what it saves
    module = parse(source)
    if module is None:
        return []
    names = []
    for statement in module.body:
        if not isinstance(statement, Definition):
            names += [node.name for node in nodes_in(statement) if isinstance(node, Definition)]
    return [name for name in names if name.lower().startswith("test")]
