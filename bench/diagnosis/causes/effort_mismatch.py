"""The log's efforts mean something else than those of the calibration."""

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.residuals.loads import EFFORTS

PLAUSIBLE = (0.35, 3.0)
"""No payload or fault scales most efforts by a factor outside these. Another unit does, by about ten."""
SIGNIFICANT = 9.0
"""The χ² of three standard deviations."""
GRAVITY_LEAVES = 0.05
"""Gravity is to blame if it leaves less than this share of the squared residual."""
FIRST_SECONDS = 0.5
"""A set-up is wrong from the start, so it must show in this much of the earliest evidence too."""


@CAUSES.register("effort_mismatch")
class EffortMismatch(Cause):
    """They are in another unit or of the other sign, or gravity is taken out of only one of the two."""

    kind = "effort_mismatch"
    refuses = True

    @classmethod
    def in_setup(cls, evidence: LoadEvidence) -> str | None:
        if not evidence.weight[:, EFFORTS].any():
            return None
        return _gravity(evidence) or _scale(evidence)


def _gravity(evidence: LoadEvidence) -> str | None:
    loads, weight = evidence.loads, evidence.weight[:, EFFORTS]
    removed = loads.gravity.any()
    gravity = (1 if removed else -1) * loads.gain * loads.dynamics.gravity(evidence.motion[0]) * weight
    residual = evidence.residual[:, EFFORTS] * weight
    # With one loaded joint, as on a SCARA, only a log that was wrong all along rules out a payload.
    for windows in (slice(None), slice(evidence.sensors.windows(FIRST_SECONDS))):
        total, left = np.square(residual[windows]).sum(), np.square((residual - gravity)[windows]).sum()
        if total < SIGNIFICANT or left > GRAVITY_LEAVES * total + np.count_nonzero(weight[windows]):
            return None
    if np.square(gravity).sum() < SIGNIFICANT * np.count_nonzero(weight):
        return None
    here, there = ("hold", "did not") if removed else ("lack", "held it")
    return (
        f"these efforts {here} the gravity torque, and those of the calibration {there}; "
        "set the driver as it was, or calibrate on logs like this one"
    )


def _scale(evidence: LoadEvidence) -> str | None:
    """Most efforts are off by a large factor, none was right at first, and they were never all right."""
    expected, measured = (
        (each * evidence.weight)[:, EFFORTS] for each in (evidence.expected, evidence.measured)
    )

    def right_and_wrong(windows: slice) -> tuple[np.ndarray, np.ndarray]:
        energy, read = np.square(expected[windows]).sum(axis=0), np.square(measured[windows]).sum(axis=0)
        factors = (measured[windows] * expected[windows]).sum(axis=0) / (energy + 1e-30)
        plausible = (factors > PLAUSIBLE[0]) & (factors < PLAUSIBLE[1])
        clear = (factors - 1) ** 2 * energy > SIGNIFICANT
        huge = read > SIGNIFICANT * (energy + len(measured[windows]))
        return plausible & (energy > SIGNIFICANT / 3), (clear & ~plausible) | huge

    right, wrong = right_and_wrong(slice(None))
    span = evidence.sensors.windows(FIRST_SECONDS)
    if wrong.sum() < max(2, 2 * right.sum()) or right_and_wrong(slice(span))[0].any():
        return None
    # The evidence may begin in an earlier push.
    for first in range(span, len(evidence) - span, span):
        right, wrong = right_and_wrong(slice(first, first + span))
        if right.any() and not wrong.any():
            return None
    return (
        "the efforts are several times larger or smaller than the model's, or of the opposite sign; "
        "check effort_unit and the driver's setting, or calibrate on logs like this one"
    )
