"""A drive gives less torque than it reports."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.core.units import FRACTION
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.residuals.loads import EFFORTS


@CAUSES.register("torque_loss")
class TorqueLoss(Cause):
    """effort = truth / (1 − size). Only the first instant tells it from a gain of the effort's sensor."""

    kind = "torque_loss"
    unit = FRACTION
    advice = "Check the motor's windings, magnets and commutation, and whether it runs warm."
    telling = "with a torque loss, a current clamp agrees with the reading and the motor runs warmer"
    of_plant = on_one_effort = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        words = "The joint takes more effort in proportion to its load, as if {size:.0%} of it were lost."
        effect = evidence.on_efforts(evidence.expected[:, EFFORTS])
        yield Signature(effect, words, 1.2, _lost, by_channel=True, silent=evidence.resting)


def _lost(sizes: Array, age: float) -> float:
    return float(sizes[0] / (1 + sizes[0])) if sizes[0] > 0 else np.nan
