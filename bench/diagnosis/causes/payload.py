"""The tool carries another mass."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature

LONGEST_LEVER = 0.5
"""A payload that would hang further than this many metres from the tip is the tool having moved."""


@CAUSES.register("payload")
class Payload(Cause):
    """A mass at the tip, on its axis or anywhere near it; one still being taken up; and a bulky one."""

    kind = "payload"
    unit = "kg"
    advice = "Check what the tool holds, and calibrate again if it is meant to carry that."
    telling = "a payload stays when nothing touches the arm, and resists its acceleration"
    of_plant = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        if evidence.has_dynamics:
            whole, words = evidence.payload, "The loads fit a change of {size:+.3g} kg at the tool."
            anywhere, growing = whole[..., :4], evidence.growing(whole[..., :4])
            widest = np.concatenate([growing, whole[..., 4:]], axis=-1)
            for effect in (whole[..., :1], whole[..., [0, 3]], anywhere, growing, widest):
                yield Signature(effect, words, 0.7 * effect.shape[-1], _mass)


def _mass(sizes: Array, age: float) -> float:
    return float(sizes[0]) if np.linalg.norm(sizes[1:4]) <= LONGEST_LEVER * abs(sizes[0]) else np.nan
