"""The dexterity of one pose, for watching a running arm."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bench.design.mobility import mobility_of
from bench.robots import Robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import jacobian


class PoseDexterity(NamedTuple):
    """How well the arm can move from where it is."""

    dexterity: float
    """σmin/σmax, 0 at a singularity: the lower of the translation rows' and the whole Jacobian's."""
    manipulability: float
    """The product of the Jacobian's singular values, in SI units."""
    near_singularity: bool


class DexterityMeter:
    """Measures poses of one robot, on the axes that it spans. Below `threshold`, a singularity is near."""

    def __init__(self, robot: Robot, threshold: float = 0.02) -> None:
        self.threshold = threshold
        self._chain = chain_of(robot)
        self._mobility = mobility_of(robot)

    def measure(self, q: ArrayLike) -> PoseDexterity:
        """The dexterity at `q` (J,), in the order of `robot.joints`; NaN if a position is missing."""
        if not np.isfinite(q).all():
            return PoseDexterity(math.nan, math.nan, False)
        mobility, columns = self._mobility, jacobian(self._chain, q)
        rank = len(mobility.basis)
        linear = _singular_values(columns[:3], mobility.linear)
        manipulability = (_singular_values(columns, rank) if mobility.separable else linear).prod()
        columns[:3] /= mobility.length
        dexterity = min(_ratio(linear), _ratio(_singular_values(columns, rank)))
        return PoseDexterity(dexterity, float(manipulability), dexterity < self.threshold)


def _singular_values(matrix: np.ndarray, rank: int) -> np.ndarray:
    return np.linalg.svd(matrix, compute_uv=False)[:rank]


def _ratio(values: np.ndarray) -> float:
    return float(values[-1] / max(values[0], np.finfo(float).tiny)) if len(values) else 1.0
