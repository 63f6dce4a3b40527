"""The arm's base has tilted."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LARGEST_MISALIGNMENT, LoadEvidence, Signature


@CAUSES.register("base")
class Base(Cause):
    """Gravity points another way in the base's axes."""

    kind = "base"
    unit = "rad"
    advice = "Check the base's bolts and the level of its stand."
    telling = "a tilted base shows on a spirit level"
    of_plant = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        if evidence.has_dynamics:
            words = "The loads fit a base that is tilted by {size:.3g} rad."
            yield Signature(evidence.misalignment[..., :2], words, 2.4, _tilt)


def _tilt(sizes: Array, age: float) -> float:
    tilt = float(np.linalg.norm(sizes))
    return tilt if tilt <= LARGEST_MISALIGNMENT else np.nan
