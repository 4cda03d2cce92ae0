"""Writes what a run did into its record, and onto its JUnit XML."""

#: The name that the `Testimony` is registered under, by which every run can look for one without loading it.
TESTIMONY = "shardctl-testimony"
