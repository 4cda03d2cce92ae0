"""Waivers across git branches: conflicts, differences and merges."""
