"""Computes the residuals: what the sensors report, minus what their model predicts."""
