"""Building a shard's pytestCommand, and reading one that exists."""
