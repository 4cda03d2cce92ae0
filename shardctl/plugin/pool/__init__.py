"""The `shardctl_pool` fixture."""
