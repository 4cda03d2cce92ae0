"""The names of shardctl's own markers."""

RESOURCE = "shardctl_resource"
TOGETHER = "shardctl_together"
#: How a bond starts if it comes from a marker of pytest-dependency or pytest-depends.
DEPENDENCY_BOND = f"{TOGETHER}:dependency:"
