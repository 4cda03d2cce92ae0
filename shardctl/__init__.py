"""Exact pytest-split shards, and what surrounds them. The Python API is `shardctl.api`."""
