"""The stage table, test-db files and bot comments."""
