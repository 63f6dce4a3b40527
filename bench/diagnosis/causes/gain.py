"""A sensor has the wrong scale."""

from collections.abc import Iterator

from bench.core.samples import WRENCH_AXES
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.residuals.loads import EFFORTS


@CAUSES.register("gain")
class Gain(Cause):
    """reading = (1 + size)·truth"""

    kind = "gain"
    unit = ""
    advice = "Check the sensor's scale factor in the driver against a known travel or load."
    telling = "with a wrong gain, a second meter disagrees with the reading"
    settles = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        effect, words = evidence.expected[..., None].copy(), "The {signal} is off in proportion to its value."
        yield Signature(effect, words, 1.3, by_channel=True)
        if evidence.signal == "wrench":
            effect = effect.copy()
            effect[:, EFFORTS] = 0
            yield Signature(effect, words, 3, joints=WRENCH_AXES)
