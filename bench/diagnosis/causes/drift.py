"""A sensor's offset grows steadily."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.motion import Means, ParitySignature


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


def _rate(sizes: Array, age: float) -> float:
    """The slope, unless the offset jumped by more than it has drifted since."""
    level, slope = sizes
    return np.nan if 2 * abs(level - slope * age) > abs(level) else float(slope)
