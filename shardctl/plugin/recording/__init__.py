"""Writes what a run did into its record, and onto its JUnit XML."""

import pytest

#: The name that the `Testimony` is registered under, by which every run can look for one without loading it.
TESTIMONY = "shardctl-testimony"
#: What a `Testimony` that is made next is to put into its header as `minimum_coverage`.
MINIMUM_COVERAGE = pytest.StashKey[float]()
