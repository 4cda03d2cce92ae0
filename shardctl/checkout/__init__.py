"""The files that tests run on: which code they are, and what may be missing from them."""
