"""Where the tube stands, from the wrench of a failed pick. Offsets are (x, y) in the sensor's axes."""

import numpy as np

from bench.core.picks import Trial
from bench.core.samples import Array

ONSET = 5.0
"""The upward force, in newtons, from which a contact is firm enough to locate."""
FIRST_CONTACT = 0.02
"""The seconds after the onset that are used. Later the tube has bent or slid away from its place."""


def from_lever(trial: Trial, sensor_height: float, tube_radius: float) -> Array:
    """Where the force's line of action crosses the gripper's face, moved back to the middle of the tip.

    The trial must be tared, and push upwards at some time.
    """
    upward = trial.wrench[:, 2]
    # A heavy gripper's inertia can reach the onset too, so it is sought backwards from half the peak.
    firm = int(np.argmax(upward >= upward.max() / 2))
    first = int(np.flatnonzero(upward[:firm] < min(ONSET, upward.max() / 2)).max(initial=-1)) + 1
    rows = slice(first, first + max(round(FIRST_CONTACT * trial.rate), 1))
    fx, fy, fz, tx, ty, _ = (mean := np.maximum(upward[rows], 0) @ trial.wrench[rows])
    contact = np.array([-ty - sensor_height * fx, tx - sensor_height * fy]) / fz
    return contact - tube_radius * mean[:2] / np.linalg.norm(mean[:3])


def from_torque_over_force(trial: Trial) -> Array:
    """The paper's arm length at the peak of Fz. It takes a sideways force below the sensor for an offset."""
    _, _, fz, tx, ty, _ = trial.wrench[trial.wrench[:, 2].argmax()]
    return np.array([-ty, tx]) / fz
