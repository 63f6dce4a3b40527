"""A residual that no other cause explains."""

from bench.diagnosis.cause import CAUSES, Cause


@CAUSES.register("unknown")
class Unknown(Cause):
    """It has no signature."""

    kind = "unknown"
    advice = "Look at the signals around the onset, and repeat the motion to see whether it comes back."
