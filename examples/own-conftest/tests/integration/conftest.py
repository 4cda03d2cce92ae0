"""Filters and orders the tests by a list, marks the waived ones, and puts a prefix before each id."""

import pytest
from simple_lists import add_prefix, mark, read


def pytest_addoption(parser):
    parser.addoption("--test-list")
    parser.addoption("--waives-file")
    parser.addoption("--test-prefix", default="")
    parser.addoption("--output-dir")


def pytest_generate_tests(metafunc):
    if "entry" in metafunc.fixturenames:
        listed = read(metafunc.config, "--test-list")
        metafunc.parametrize("entry", [test for test in listed if test.startswith("unittest/")])


def by_id(lines):
    ids = {}
    for test, line in lines.items():
        if test.startswith("unittest/"):
            test = f"test_unittests.py::test_unittests_v2[{test}]"
        ids[test] = line
    return ids


def apply_list(config, items):
    listed = by_id(read(config, "--test-list"))
    collected = {item.nodeid: item for item in items}
    if unknown := listed.keys() - collected.keys():
        print(f"the list names no such tests: {sorted(unknown)}")
    config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in listed])
    items[:] = [collected[test] for test in listed if test in collected]
    for item in items:
        mark(item, listed[item.nodeid])


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config, items):
    collected = list(items)
    if config.getoption("--test-list"):
        apply_list(config, items)
    waivers = by_id(read(config, "--waives-file"))
    for item in items:
        if item.nodeid in waivers:
            mark(item, waivers[item.nodeid])
    yield
    add_prefix(config, collected)
