"""What calibration learns from healthy runs, before the detectors set their limits."""
