"""Identifies how a real arm differs from its URDF, from measured points of its tool."""
