"""A sensor has the wrong scale."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import WRENCH_AXES
from bench.core.units import FRACTION
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.motion import Means, ParitySignature
from bench.diagnosis.residuals.loads import EFFORTS

LEAST_TRAVEL = 5e-3
"""On a joint that travels less, in rad or m, a gain cannot be told from a bias."""
POSITION_GAINS = ((-0.8, 10.0), (-10.0, -1.2))
VELOCITY_SHARES = ((-20.0, 0.92), (1.2, 5.0))
"""The ranges of the size, and of size/(1 + size). Between each pair lies the value that says that the other
signal stood still, which would "explain" any fault of a joint at rest."""


@CAUSES.register("gain")
class Gain(Cause):
    """reading = (1 + size)·truth"""

    kind = "gain"
    unit = FRACTION
    advice = "Check the sensor's scale factor in the driver against a known travel or load."
    telling = "with a wrong gain, a second meter disagrees with the reading"
    settles = True
    scales = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        effect, words = evidence.expected[..., None].copy(), "The {signal} is off in proportion to its value."
        yield Signature(effect, words, 1.3, by_channel=True, silent=evidence.resting)
        if evidence.signal == "wrench":
            effect = effect.copy()
            effect[:, EFFORTS] = 0
            yield Signature(effect, words, 3, joints=WRENCH_AXES)

    @classmethod
    def in_parity(cls, means: Means) -> Iterator[ParitySignature]:
        """The parity gains size·q from the position, or −size/(1 + size)·∫v from the velocity as measured."""
        if np.ptp(means.travel) < LEAST_TRAVEL:
            return
        for bounds in POSITION_GAINS:
            yield ParitySignature("position", means.travel, bounds=bounds)
        for bounds in VELOCITY_SHARES:
            signature = ParitySignature("velocity", -means.travel, 1, bounds=bounds, of_measured=True)
            yield signature
            if means.lag > 1:  # the fault may lie behind the velocity's filter, as well as before it
                yield signature._replace(head_start=means.lag)
