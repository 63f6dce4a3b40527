"""Recordings on disk: CSV files, bags, and the profiles that describe them."""
