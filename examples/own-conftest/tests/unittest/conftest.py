"""For the inner pytest, which knows only waivers. One of a function or a file covers the tests in it."""

import pytest
from simple_lists import add_prefix, mark, read


def pytest_addoption(parser):
    parser.addoption("--waives-file")
    parser.addoption("--test-prefix", default="")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config, items):
    waivers = read(config, "--waives-file")
    for item in items:
        function = item.nodeid.partition("[")[0]
        names = [item.nodeid, function, *(node.nodeid for node in reversed(item.listchain()))]
        if waived := [name for name in names if name in waivers]:
            mark(item, waivers[waived[0]])
    yield
    add_prefix(config, items)
