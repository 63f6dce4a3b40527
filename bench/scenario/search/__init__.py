"""Finds where along one setting a scenario begins to fail."""
