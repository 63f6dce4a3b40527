"""A sensor reads too high or too low by a constant."""

from collections.abc import Iterator

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature


@CAUSES.register("bias")
class Bias(Cause):
    """reading = truth + size"""

    kind = "bias"
    advice = "Check the sensor's zero and its mounting against a known pose or load."
    telling = "a bias keeps its size and sign whichever way the joint moves, and with no load on the tool"
    settles = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        words = "A constant offset of the {signal} explains the loads best."
        yield Signature(np.ones((*evidence.residual.shape, 1)), words, by_channel=True)
