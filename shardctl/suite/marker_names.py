"""The names of shardctl's own markers."""

RESOURCE = "shardctl_resource"
TOGETHER = "shardctl_together"
