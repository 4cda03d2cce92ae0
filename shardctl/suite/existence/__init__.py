"""Whether a test exists, told from its files or from a collection. Every doubt counts for the test."""
