"""Which tests a shard holds, and the command that runs them."""
