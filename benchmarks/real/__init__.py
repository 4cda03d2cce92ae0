"""The parts of real_suite.py."""
