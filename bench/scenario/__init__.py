"""Scenario files: loading, sweeps, expectations and campaigns."""
