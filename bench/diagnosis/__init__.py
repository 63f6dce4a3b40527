"""The residual monitor. It sees sensor signals only, never ground truth."""
