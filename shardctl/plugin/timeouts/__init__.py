"""Enforces tests' time limits: first by failing the test, and if it does not react, by ending the process."""
