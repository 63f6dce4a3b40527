"""A joint's friction has changed."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature

WORDS = "The joint takes {size:+.3g} more effort against its motion, whichever way it moves."


@CAUSES.register("friction")
class Friction(Cause):
    """residual = size·z, where z is the direction of Dahl's friction. The size is in the effort's unit."""

    kind = "friction"
    advice = "Check the joint's lubricant, seals and brake, and whether it runs warm."
    telling = "friction changes its sign when the joint reverses"
    of_plant = on_one_effort = True

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        direction = np.sign(evidence.loads.gain) * evidence.windows["direction"]
        effect = evidence.on_efforts(direction)
        yield Signature(effect, WORDS, 0.7, _added, by_channel=True)
        yield Signature(effect, WORDS, 2.5, by_channel=True)  # it seldom falls
        # A thickened or lost lubricant changes the viscous part too. The size is that at the usual speed.
        pace = abs(evidence.windows["speed"])
        usual = np.maximum(pace.mean(axis=0), 1e-3)
        viscous = evidence.on_efforts(direction * (pace / usual - 1))
        both, resting = (
            np.concatenate([effect, viscous], axis=-1),
            evidence.on_efforts(evidence.windows["rest"])[..., 0] > 0,
        )
        yield Signature(both, WORDS, 3, _mostly_added, by_channel=True, silent=resting)


def _added(sizes: Array, age: float) -> float:
    return float(sizes[0]) if sizes[0] > 0 else np.nan


def _mostly_added(sizes: Array, age: float) -> float:
    """The size, if neither the Coulomb nor the viscous part fell by much."""
    size, viscous = sizes
    return float(size) if 0 < viscous < 1.5 * size else np.nan
