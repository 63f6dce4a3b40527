"""The log's wrench is in another frame than that of the calibration, or has the other sign."""

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.residuals.loads import WRENCH

LEAVES = 0.1
"""A convention is to blame if it leaves less than this share of the squared residual."""
SIGNIFICANT = 30.0
"""The least χ² that there must be to explain."""


@CAUSES.register("wrench_mismatch")
class WrenchMismatch(Cause):
    """Turned between the tool's and the base's axes, or negated, the forces fit from the first window on."""

    kind = "wrench_mismatch"
    refuses = True

    @classmethod
    def in_setup(cls, evidence: LoadEvidence) -> str | None:
        weight = evidence.weight[:, WRENCH][:, :3]
        if not (evidence.has_dynamics and weight.any()):
            return None
        forces = evidence.measured[:, WRENCH][:, :3]
        predicted = forces - evidence.residual[:, WRENCH][:, :3]

        def left(forces: np.ndarray) -> float:
            residual, trust = forces - predicted, np.square(weight)
            zero = (trust * residual).sum(axis=0) / (trust.sum(axis=0) + 1e-30)
            return float((trust * np.square(residual - zero)).sum())

        if (total := left(forces)) < SIGNIFICANT:
            return None
        in_base = bool(evidence.loads.base_axes[0])
        axes = evidence.loads.dynamics.tip_axes(evidence.motion[0])
        turned = np.einsum("fab,fb->fa" if in_base else "fba,fb->fa", axes, forces)
        here, there = ("tool", "base") if in_base else ("base", "tool")
        frame = f"is in the {here}'s frame, and that of the calibration was in the {there}'s"
        sign = "has the opposite sign to that of the calibration"
        least, what = min(
            (left(turned), frame), (left(-forces), sign), (left(-turned), f"{sign}; it {frame}")
        )
        if least > LEAVES * total:
            return None
        return f"the wrench {what}; log it as it was, or calibrate on logs like this one"
