"""A joint's friction has changed."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.residuals.loads import EFFORTS
from bench.identification.regression import zero_nan

WORDS = "The joint takes {size:+.3g} more effort against its motion, whichever way it moves."
SLIDING_WINDOWS = 4
"""The friction that sliding showed is the level that the residual reached in so many windows."""
SHOWN = 0.2
"""It counts if it is this share of the slack at rest. Less than that would hide in the slack anyway."""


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
        effect = evidence.on_efforts(direction + _held(evidence, direction))
        yield Signature(effect, WORDS, 0.7, _added, by_channel=True)
        yield Signature(evidence.on_efforts(direction), WORDS, 2.5, by_channel=True)  # it seldom falls
        # A thickened or lost lubricant changes the viscous part too. The size is that at the usual speed.
        pace = abs(evidence.windows["speed"])
        usual = np.maximum(pace.mean(axis=0), 1e-3)
        both = np.concatenate([effect, evidence.on_efforts(direction * (pace / usual - 1))], axis=-1)
        yield Signature(both, WORDS, 3, _mostly_added, by_channel=True, silent=evidence.resting)


def _held(evidence: LoadEvidence, direction: Array) -> Array:
    """The share of its added friction that each joint holds while it rests, shape (F, J).

    That may be anything from −1 to 1, so it is read off the residual, against the most that sliding showed.
    A residual beyond that and the slack is no friction.
    """
    residual, slack = evidence.residual[:, EFFORTS], evidence.windows["slack"][:, EFFORTS]
    sliding = np.sort(zero_nan(residual * direction) * ~evidence.resting[:, EFFORTS], axis=0)
    level = np.maximum(sliding[-min(SLIDING_WINDOWS, len(sliding))], 1e-30)
    possible = (abs(residual) < level + slack) & (level > SHOWN * slack)
    return np.clip(residual / level, -1, 1) * evidence.windows["rest"] * possible


def _added(sizes: Array, age: float) -> float:
    return float(sizes[0]) if sizes[0] > 0 else np.nan


def _mostly_added(sizes: Array, age: float) -> float:
    """The size, if neither the Coulomb nor the viscous part fell by much."""
    size, viscous = sizes
    return float(size) if 0 < viscous < 1.5 * size else np.nan
