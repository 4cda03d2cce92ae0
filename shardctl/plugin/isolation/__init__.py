"""Gives each ISOLATION test a fresh process.

The shard's pytest, the *parent*, starts its own command again as a *child* that runs that one test. The child
sends its reports back and the parent logs them, so only the parent writes results.

    parent    orders the tests, and stands in for pytest's protocol
    process   starts the child, passes signals on to it, and sees it end
    child     the plugin that makes a pytest a child
    messages  what the two tell each other
    reports   what the parent logs
    coverage_data  adds what the child covered to the parent's measurement
"""

import pytest

#: The text of the record that a test's child has written, if that child is to be believed.
CHILDS_RECORD = pytest.StashKey[str]()
