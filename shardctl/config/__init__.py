"""The project: its root, and its shardctl.yaml as typed settings."""
