"""Fits a simulated arm to the logs of a real one, and says how good the fit is."""
