"""Simulation in PyBullet: the only package that imports it."""
