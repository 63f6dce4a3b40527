"""Weighs the tool with the wrist sensor, where the logs have one."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from bench.core.samples import Samples
from bench.identification.dynamics import Dynamics
from bench.identification.regression import rms
from bench.robots import Robot
from bench.robots.spatial import Inertial
from bench.twin.runs import rate_of

SMOOTHING = 0.15
"""s. The width of the moving mean that smooths the motion and the wrench alike."""
SPACING = 0.2
"""s between the moments that are fitted."""
LARGEST_RESIDUAL = 0.5
"""A mass must explain the force's changes to within this fraction. A tared sensor's are not explained."""


def measured_tool(robot: Robot, runs: Sequence[Samples]) -> Inertial | None:
    """The point mass that explains the wrench, less a constant on each axis, if there is one."""
    dynamics, responses, wrenches = Dynamics(robot, False), [], []
    for run in runs:
        stamps = run.stamps("wrench")
        if run.wrench is None or (whole := np.isfinite(run.wrench).all(axis=1)).sum() < 2:
            continue
        rate, spacing = rate_of([run]), max(round(SPACING * rate_of([run])), 1)
        on_rows = np.column_stack([np.interp(run.time, stamps[whole], axis) for axis in run.wrench[whole].T])
        position, velocity, wrench = (
            uniform_filter1d(values, 2 * round(SMOOTHING * rate / 2) + 1, axis=0)
            for values in (run.signals["position"], run.signals["velocity"], on_rows)
        )
        motion = position, velocity, np.gradient(velocity, axis=0) * rate
        rows = np.arange(spacing, len(run) - spacing, spacing)
        if len(rows):
            response = dynamics.payload_response(dynamics.terms(*(each[rows] for each in motion)))[1]
            response = response[..., :4]  # the mass and its first moment
            responses.append(response - response.mean(axis=0))
            wrenches.append(wrench[rows] - wrench[rows].mean(axis=0))
    if not responses:
        return None
    response, wrench = np.concatenate(responses), np.concatenate(wrenches)
    mass, *moment = load = np.linalg.lstsq(response.reshape(-1, 4), wrench.ravel(), rcond=1e-3)[0]
    left = (wrench - response @ load)[:, :3]
    if mass <= 0 or rms(left.ravel()) >= LARGEST_RESIDUAL * rms(wrench[:, :3].ravel()):
        return None
    return Inertial(float(mass), np.array(moment) / mass, np.zeros((3, 3)))
