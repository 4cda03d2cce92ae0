"""waives.txt: reading, editing, checking and merging it."""
