"""The well-known plugins that set the order of tests, or rely on it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shardctl.suite.invocation import Invocation
from shardctl.suite.loading import Plugin, is_active


class OrderingPlugin(NamedTuple):
    plugin: Plugin
    #: A test with one of these has a place in the order.
    markers: tuple[str, ...]
    #: A pattern that is found in the text of the test files and conftests that it may act on.
    sign: bytes


ORDERING_PLUGINS = (
    OrderingPlugin(Plugin("django", "pytest_django"), (), rb"(?i)django|TestCase|db\b|live_server"),
    OrderingPlugin(Plugin("pytest_order", "pytest_order"), ("order",), rb"mark\.(?:order|dependency)\b"),
    OrderingPlugin(Plugin("pytest_ordering", "pytest_ordering"), ("run",), rb"mark\.run\b"),
    OrderingPlugin(Plugin("dependency", "pytest_dependency"), ("dependency",), rb"mark\.dependency\b"),
    OrderingPlugin(Plugin("depends", "pytest_depends"), ("depends",), rb"mark\.depends\b"),
    OrderingPlugin(Plugin("randomly", "pytest_randomly"), (), rb""),
)


def plugin_that_may_order(pytest: Invocation, texts: Sequence[bytes]) -> str | None:
    """The name of one that pytest loads here, and that may act on the files with these texts."""
    for known in ORDERING_PLUGINS:
        if is_active(pytest, known.plugin) and any(re.search(known.sign, text) for text in texts):
            return known.plugin.module.replace("_", "-")
    return None
