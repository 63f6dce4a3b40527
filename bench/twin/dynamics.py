"""From the shared regression's posterior to an arm that a simulator can run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.core.samples import Array, Samples
from bench.identification.dynamics import Dynamics
from bench.identification.efforts import NEVER_NEGATIVE, PER_JOINT, EffortModel, fit_efforts
from bench.identification.observations import PRESLIDING, WINDOW_SECONDS, Observations, observe
from bench.motion.control import SLIP_SPEED
from bench.robots import Robot
from bench.twin.inertias import nearest_consistent, references
from bench.twin.runs import rate_of
from bench.twin.sensors import advanced

NO_MEMORY = PRESLIDING[0]
"""In a twin's observations, the shortest presliding stands for the plant's friction without memory."""
OPTIONAL = ("load_friction", "root_friction", "offset")
"""A twin has these only where the logs show them, since they would take from the other friction terms."""
SIGNIFICANT = 1.5
"""Standard errors from zero."""
STEADY = 0.99
"""Friction has finished reversing once the product of its states before and after a moment exceeds this."""
LONGEST_EFFORT_LAG = 0.05
"""s. A longer lag is more likely an error of the model."""
NEGLIGIBLE = 0.1
"""A parameter within this fraction of its standard error of zero is written as zero."""


def windows_of(runs: Sequence[Samples], effort_lag: float = 0.0) -> Observations:
    """The observations, timed as in a simulation: each effort is that of the interval before its stamp."""
    parts = []
    for run in runs:
        if effort_lag and run.effort is not None:
            run = replace(
                run, effort=advanced(run.effort, np.full(len(run.joints), effort_lag * rate_of([run])))
            )
        seen, half = observe([run], run.joints), 0.5 / rate_of([run])
        velocity = run.signals["velocity"]
        midway = np.r_[velocity[:1], (velocity[1:] + velocity[:-1]) / 2]
        seen.states[..., 0] = window_means(run, midway / np.hypot(midway, SLIP_SPEED))
        earlier = {
            "position": seen.position - half * seen.speed,
            "speed": seen.speed - half * seen.acceleration,
        }
        parts.append(vars(replace(seen, **earlier)).values())
    return Observations(*map(np.concatenate, zip(*parts, strict=True)))


def window_means(run: Samples, values: Array) -> Array:
    """The means of any ``values`` (N, J) over the windows in which the run is observed."""
    return observe([replace(run, effort=values)], run.joints).effort


def places(name: str, joints: int) -> np.ndarray:
    """Where each joint's value of one of `PER_JOINT` is in `EffortModel.mean`."""
    return (10 + PER_JOINT.index(name)) * joints + np.arange(joints)


def fit_dynamics(prior: Robot, windows: Observations, unit: str | None) -> EffortModel:
    """The likeliest possible arm. Its covariance is that of the regression, before any term was dropped."""
    model, joints = fit_efforts(prior, windows, unit), len(prior.joints)
    mean, covariance = model.mean, model.covariance
    for place in places("gain", joints):  # with the gains fixed, the efforts are linear in all else
        gain = np.sign(mean[place]) if model.are_torques else model.mean[place]
        mean, covariance = _given(mean, covariance, place, float(gain))
    optional = np.concatenate([places(name, joints) for name in OPTIONAL]).tolist()
    while optional:
        scores = abs(mean[optional]) / np.sqrt(np.maximum(np.diag(covariance)[optional], 1e-300))
        if scores.min() > SIGNIFICANT:
            break
        mean, covariance = _given(mean, covariance, optional.pop(int(scores.argmin())), 0.0)
    positive = np.zeros(len(mean), bool)
    positive[np.concatenate([places(name, joints) for name in NEVER_NEGATIVE])] = True
    mean = nearest_consistent(mean, covariance, references(prior), positive)
    mean[positive & (mean < NEGLIGIBLE * np.sqrt(np.diag(covariance).clip(0)))] = 0
    return replace(model, mean=mean)


def unfitted(model: EffortModel, windows: Observations) -> EffortModel:
    """The arm of the prior, as it is simulated without logs. Only the gains are taken from ``windows``."""
    robot, joints = model.robot, len(model.presliding)
    mean = np.r_[Dynamics(robot, False).parameters, np.zeros(len(PER_JOINT) * joints)]
    stated = {"armature": robot.armature, "coulomb": robot.friction, "viscous": robot.damping, "gain": 1.0}
    for name, values in stated.items():
        mean[places(name, joints)] = values
    bare = replace(model, mean=mean, presliding=np.full(joints, NO_MEMORY))
    torque = bare.predict(windows)
    gain = np.nansum(torque * windows.effort, axis=0) / np.maximum(np.square(torque).sum(axis=0), 1e-300)
    mean[places("gain", joints)] = np.sign(model.gain) if model.are_torques else gain
    return bare


def weight_ratio(robot: Robot, links: Array, windows: Observations) -> float:
    """The RMS effort that ``links`` need, over that which the robot's own links need."""
    dynamics, few = Dynamics(robot, False), windows.take(slice(None, None, len(windows) // 500 + 1))
    regressor = dynamics.terms(few.position, few.speed, few.acceleration, with_tool=False).regressor
    return float(np.linalg.norm(regressor @ links) / np.linalg.norm(regressor @ dynamics.parameters))


def effort_lag(model: EffortModel, windows: Observations, rate: float) -> float:
    """By how many seconds the efforts lag behind the motion: the median over the joints.

    A lag leaves a residual along the effort's slope. Reversals are left out, where presliding mimics it.
    """
    predicted, span = model.predict(windows), 4 * max(round(WINDOW_SECONDS * rate), 1) / rate
    state = windows.state(model.presliding)
    steady = (state[4:] * state[:-4] > STEADY) & (model.gain != 0)
    residual, slope = (
        np.nan_to_num(windows.effort - predicted)[2:-2],
        steady * (predicted[4:] - predicted[:-4]) / span,
    )
    energy = np.square(slope).sum(axis=0)
    lags = -(residual * slope).sum(axis=0)[energy > 0] / energy[energy > 0]
    return float(np.clip(np.median(lags) if len(lags) else 0, 0, LONGEST_EFFORT_LAG))


def _given(mean: Array, covariance: Array, place: int, value: float) -> tuple[Array, Array]:
    """The Gaussian, given that one parameter has this value."""
    column = covariance[:, place].copy()
    if column[place] > 0:
        mean = mean + column / column[place] * (value - mean[place])
        covariance = covariance - np.outer(column, column) / column[place]
        mean[place], covariance[place], covariance[:, place] = value, 0, 0
    return mean, covariance
