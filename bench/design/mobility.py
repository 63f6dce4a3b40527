"""How many axes an arm spans, so that a planar arm or a SCARA is scored on those alone."""

from typing import NamedTuple

import numpy as np

from bench.robots import Robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import hessian, jacobian

PROBES = 32
UNSPANNED = 5e-3
"""An axis this much weaker than the strongest, in every pose, is rounding: URDFs write π/2 as 1.57."""
NO_LENGTH = 1e-9
POSITIONING_JOINTS = 3


class Mobility(NamedTuple):
    """Ranks of an arm's matrices, away from its singularities."""

    linear: int
    angular: int
    x_layer: int
    y_layer: int
    basis: np.ndarray
    """Joints whose Jacobian columns are independent, and span all the others."""
    length: float
    """Typical tip speed over typical turning rate, in metres: it makes the two comparable."""

    @property
    def ranks(self) -> tuple[int, ...]:
        """The rank of each of the six indices' matrices."""
        return self.linear, self.angular, self.linear, self.angular, self.x_layer, self.y_layer

    @property
    def separable(self) -> bool:
        """Whether the tip can move without turning, and turn without moving, on all of its axes."""
        return len(self.basis) == self.linear + self.angular


def mobility_of(robot: Robot) -> Mobility:
    """Find the ranks on a few random poses."""
    chain = chain_of(robot)
    q = np.random.default_rng(0).uniform(robot.lower, robot.upper, (PROBES, chain.size))
    columns = jacobian(chain, q)
    layers = hessian(chain, q)[..., :POSITIONING_JOINTS, :POSITIONING_JOINTS]
    speed, rate = (float(np.sqrt(np.mean(rows**2))) for rows in (columns[:, :3], columns[:, 3:]))
    length = speed / rate if speed > NO_LENGTH and rate else 1.0
    columns[:, :3] /= length
    basis: list[int] = []
    for joint in range(chain.size):
        if _rank(columns[..., [*basis, joint]], columns) > len(basis):
            basis.append(joint)
    return Mobility(
        _rank(columns[:, :3], columns),
        _rank(columns[:, 3:], columns),
        _rank(layers[:, 0], layers),
        _rank(layers[:, 1], layers),
        np.array(basis, dtype=np.int64),
        length,
    )


def _rank(matrices: np.ndarray, whole: np.ndarray) -> int:
    """The highest rank among `matrices`, judged against the size of the `whole` that they are part of."""
    tolerance = max(UNSPANNED * np.abs(whole).max(), NO_LENGTH)
    return int(np.linalg.matrix_rank(matrices, tol=tolerance).max())
