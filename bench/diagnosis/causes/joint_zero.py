"""A joint stands somewhere else than its reading says."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LARGEST_MISALIGNMENT, LoadEvidence, Signature
from bench.identification.observability import zero_is_hidden


@CAUSES.register("joint_zero")
class JointZero(Cause):
    """true position = reading + size"""

    kind = "joint_zero"
    unit = "{position}"
    advice = "Move the joint to its reference mark, and master it again if the reading is off."
    telling = "a wrong zero shows at the joint's reference mark"
    of_plant = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        if evidence.loads.robot:
            words = "The loads fit a joint that stands {size:+.3g} off its reading."
            for j in np.flatnonzero(~zero_is_hidden(evidence.loads.robot)):
                effect, joint = evidence.misalignment[..., 2 + j, None], evidence.sensors.joints[j]
                yield Signature(effect, words, 1.7, _offset, joints=(joint,))


def _offset(sizes: Array, age: float) -> float:
    return float(sizes[0]) if abs(sizes[0]) <= LARGEST_MISALIGNMENT else np.nan
