"""A sensor's offset grows steadily."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.motion import Means, MotionEvidence, MotionPattern, ParitySignature

COURSE_MEANS, EDGE_MEANS = 24, 3
"""A velocity's edge is fitted with a parabola on so many 10 ms means before the onset, and from it on."""
EDGE = (0.5, 2.0)
EDGE_SIGMAS = 3.5
"""It must lie between these multiples of the bias, and be this many times its standard error."""


@CAUSES.register("drift")
class Drift(Cause):
    """reading = truth + size·(time − onset)"""

    kind = "drift"
    unit = "{signal}/s"
    advice = (
        "Check the sensor's temperature and whether its coupling slips, and see if the offset keeps growing."
    )
    telling = "a drift keeps growing while the arm stands still"
    settles = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        effect = evidence.growing(np.ones((*evidence.residual.shape, 1)))
        words = "A steadily growing offset of the {signal} explains the loads best."
        yield Signature(effect, words, 2, _rate, by_channel=True)

    @classmethod
    def in_parity(cls, means: Means) -> Iterator[ParitySignature]:
        yield ParitySignature("position", means.time, smoothness=1, plain=True)
        yield ParitySignature("velocity", -(means.time**2) / 2, smoothness=2)

    @classmethod
    def behind_fit(cls, evidence: MotionEvidence, kind: str, fitted: MotionPattern) -> MotionPattern | None:
        if (kind, fitted.signal) != (cls.kind, "position") or velocity_jumped(evidence, fitted):
            return None
        rival = " A bias of the velocity that is too small to show as an edge would look the same."
        return fitted._replace(evidence=fitted.evidence + rival)


def _rate(sizes: Array, age: float) -> float:
    """The slope, unless the offset jumped by more than it has drifted since."""
    level, slope = sizes
    return np.nan if 2 * abs(level - slope * age) > abs(level) else float(slope)


def velocity_jumped(evidence: MotionEvidence, fitted: MotionPattern) -> bool:
    """Whether the velocity shows the edge of a bias. A small one looks like a drift of the position."""
    count, steps = evidence.mean_rows, np.arange(-COURSE_MEANS, EDGE_MEANS)
    first = fitted.onset - COURSE_MEANS * count
    speed = evidence.speed[first : fitted.onset + EDGE_MEANS * count]
    if first < 0 or len(speed) < len(steps) * count:
        return False
    means = speed.reshape(-1, count).mean(axis=1)
    for onset in (0, -1, -2, 1):  # a ramp's onset is uncertain
        terms = np.column_stack([steps >= onset, np.vander(steps, 3)])[: COURSE_MEANS + onset + 2]
        inverse = np.linalg.pinv(terms)
        fit = inverse @ means[: len(terms)]
        error = np.std(means[: len(terms)] - terms @ fit, ddof=len(fit)) * np.linalg.norm(inverse[0])
        if EDGE[0] < -fit[0] / fitted.size < EDGE[1] and abs(fit[0]) > EDGE_SIGMAS * error:
            return True
    return False
