"""Applies waivers to the tests of a run."""
