"""Which waivers should go: their tests pass or are gone, or their bugs are closed."""
