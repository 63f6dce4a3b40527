"""The shapes that the causes in position and velocity still import from here."""

from bench.diagnosis.evidence.shapes import grid_step, noise_in, outliers, repeats

__all__ = ["grid_step", "noise_in", "outliers", "repeats"]
