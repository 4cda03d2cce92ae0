"""The three jobs of a CI pipeline, a file each. They are the same on every CI system."""
