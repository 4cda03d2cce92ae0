"""A test counts as gone only if its file makes that certain."""

import pytest

from shardctl.suite.existence.source_tree import SourceTree


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("def test_a(): pass", "test_ab"),
        ("class TestA:\n  def test_a(self): pass\nclass TestB: pass", "TestB::test_a"),
        ("import unittest\nclass A(unittest.TestCase): pass", "A::test_a"),
        ("class Base: pass\nclass TestA(Base): pass", "TestA::test_a"),
    ],
)
def test_a_test_that_the_source_cannot_define_is_gone(project, source, name):
    project.write("t.py", source)
    assert SourceTree(project.root).missing(f"t.py::{name}")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("def test_a(): pass", "test_a[any]"),
        ("class Base:\n  def test_a(self): pass\nclass TestA(Base): pass", "TestA::test_a"),
        ("from base import Base\nclass TestA(Base): pass", "TestA::test_a"),
        ("from base import TestA", "TestA::test_a"),
        ("from base import *", "test_a"),
        ("if 1:\n  def test_a(): pass", "test_a"),
        ("test_a = make()", "test_a"),
        ("globals()['test_' + x] = f", "test_a"),
        ("class TestA: pass\nsetattr(TestA, n, f)", "TestA::test_a"),
        ("class TestA: pass\nTestA.test_a = f", "TestA::test_a"),
        ("class TestA: pass\nadd_tests(TestA)", "TestA::test_a"),
        ("@ddt\nclass TestA: pass", "TestA::test_a"),
        ("class TestA(metaclass=M): pass", "TestA::test_a"),
        ("class TestA:\n  @expand(x)\n  def test_a(self): pass", "TestA::test_a_0"),
        ("def f(): '>>> 1'", "t.f"),
        ("def broken(:", "test_a"),
    ],
)
def test_a_test_that_the_source_might_define_is_not_gone(project, source, name):
    project.write("t.py", source)
    assert not SourceTree(project.root).missing(f"t.py::{name}")
