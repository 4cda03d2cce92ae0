"""Which tests this pytest run collects and runs."""
