"""What a command does, where that draws on several packages. `cli` and `api` both call these."""
