"""Limits and names that callers need without loading the fit."""

MAX_POSES = 100_000
CONFIDENCE = 0.95
"""The probability with which an error bar covers the truth."""
MEASURED = "measured"
"""The link of a corrected URDF that lies at the measured point."""
MEASURING_FRAME = "measuring_frame"
"""Its root link."""
MARK = "Corrected by `bench align`"
"""How a corrected URDF is recognised."""
