"""Identifies the arm's dynamics and the tool's load by Bayesian regression around the URDF's values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bench.core.buffer import Tracks
from bench.core.samples import Array
from bench.core.seeds import stream
from bench.diagnosis.fitting.statistics import mean, rms, smoothed
from bench.diagnosis.residuals.history import MOTION, History
from bench.diagnosis.residuals.loads import DRAWS, TOOL_TERMS, LoadModel, drive_terms, tool_terms
from bench.diagnosis.residuals.sensors import SensorModel
from bench.robots import Robot

MOST_WINDOWS = 12_000
"""Eight minutes of windows identify the model as well as more would."""
SMOOTHING = 5
"""Frames are averaged over this many, or noise in the acceleration would shrink the inertias."""
ALIKE = 25
"""Model errors persist, so this many windows count as one observation."""


def why_no_dynamics(robot: Robot | None) -> str | None:
    """Why the robot's motion cannot be turned into loads, if it cannot."""
    if robot is None:
        return "there is no URDF"
    if len(robot.bodies) != len(robot.joints) + 1:
        return "the arm has coupled joints"
    return None


def fit_loads(histories: Sequence[History], robot: Robot | None, profile: Mapping[str, Any]) -> LoadModel:
    """Fit the models of the efforts and the wrench, and fill in the histories' residuals.

    The ``profile``'s wrench frame only decides between the base's and the tool's axes if the data cannot.
    """
    sensors = histories[0].sensors
    needed = sensors.has("effort").any() or sensors.has("wrench").any()
    model = LoadModel.blank(robot if needed and not why_no_dynamics(robot) else None, len(sensors.joints))
    windows = _usable_windows(histories)
    if model.robot and len(windows["age"]) > ALIKE:
        base_frames = (*model.robot.bodies[0].frames, "base", "world")
        if sensors.has("effort").any() and not model.robot.massless_links:
            model = _fit_efforts(model, sensors, windows, profile.get("effort_unit"))
        if sensors.has("wrench").any():
            named = profile.get("wrench", {}).get("frame") in base_frames
            (hinted, left), (other, other_left) = (
                _fit_wrench(model, windows, axes) for axes in (named, not named)
            )
            model = other if other_left < 0.7 * left else hinted
    for history in histories:
        history.predict(model)
    return replace(model, gain=model.gain * _describes(histories), scatter=_scatter(histories))


def _describes(histories: Sequence[History]) -> np.ndarray:
    """Whether the model describes each effort. Behind a worm gear, a brake or a dead band it does not."""
    views = [history.windows.view(history.windows.latest) for history in histories]
    residual, predicted = (
        np.concatenate([view[name][:, :-6] for view in views]) for name in ("residual", "predicted")
    )
    effort = residual + predicted
    varying = rms(effort - mean(effort))
    return rms(smoothed(residual, ALIKE)) < np.maximum(0.3 * varying, 0.03 * rms(effort))


def _usable_windows(histories: Sequence[History]) -> Tracks:
    views = [history.windows.view(history.windows.latest) for history in histories]
    windows = {name: np.concatenate([view[name] for view in views]) for name in ("age", "readings", *MOTION)}
    windows["run"] = np.cumsum(windows["age"] == 0)
    joints = windows["speed"].shape[1]
    kept = np.flatnonzero(np.isfinite(windows["readings"][:, :joints] + windows["acceleration"]).all(axis=1))
    kept = kept[np.arange(len(kept)) // 250 % (len(kept) // MOST_WINDOWS + 1) == 0]
    return {name: values[kept] for name, values in windows.items()}


def _fit_efforts(model: LoadModel, sensors: SensorModel, windows: Tracks, unit: str | None) -> LoadModel:
    regressor = model.dynamics.terms(*model.motion(windows), with_tool=False).regressor
    dynamics, efforts = model.dynamics, windows["readings"][:, sensors.columns("effort")]
    usable = np.flatnonzero(sensors.has("effort") & (np.isfinite(efforts).sum(axis=0) > ALIKE))
    torques, gravity = regressor @ dynamics.parameters, dynamics.gravity(model.motion(windows)[0])
    weights = 1 - 0.8 * windows["rest"]
    drives = drive_terms(windows, 0 * torques)
    trials = [_drive_gains(efforts, torques - share * gravity, drives, weights, usable) for share in (0, 1)]
    removed = trials[1][1] < 0.7 * trials[0][1]
    gain = trials[int(removed)][0]
    heaviest = abs(gain[np.argmax(rms(torques) * (gain != 0))])
    if unit == "Nm" or (unit is None and 0.4 < heaviest < 8):
        gain = np.sign(gain)  # these are torques, and the URDF's masses are what is off
    drives = drive_terms(windows, gain * torques)
    links, coefficients = model.links.copy(), model.drives.copy()
    for j in usable:
        size, moving = float(rms(efforts[:, j])), np.maximum(rms(drives[:, j]), (1, 0.5, 0.5, 1e-9, 0.2, 0.3))
        drive_prior = np.minimum(size / moving, (np.inf, np.inf, np.inf, 0.2, np.inf, np.inf))
        link_prior = abs(gain[j]) * _link_prior(dynamics.parameters, dynamics.reach)
        target = efforts[:, j] - gain[j] * (torques[:, j] - removed * gravity[:, j])
        design = np.column_stack([regressor[:, j], drives[:, j]])
        fit = _regress(design, target, weights[:, j], np.r_[link_prior, drive_prior], f"effort {j}")
        links[j], coefficients[j] = np.split(fit, [len(link_prior)], axis=1)
        links[j, 0] += gain[j] * dynamics.parameters
    return replace(model, links=links, drives=coefficients, gain=gain, gravity=removed * gain)


def _drive_gains(
    efforts: Array, torques: Array, drives: Array, weights: Array, usable: np.ndarray
) -> tuple[Array, float]:
    """Each joint's effort for one N·m, and the share of the efforts that is left unexplained."""
    gains, doubts, left = np.zeros(efforts.shape[1]), np.full(efforts.shape[1], np.inf), 0.0
    for j in usable:
        known = np.isfinite(efforts[:, j])
        table = np.column_stack([efforts[:, j], torques[:, j], drives[:, j]])[known] * weights[known, j, None]
        table = smoothed(table, SMOOTHING)
        # Hold the offset near zero, so that a steady gravity torque tells the gain too.
        table = np.vstack([table, 3 * np.sqrt(len(table)) * np.eye(table.shape[1])[2]])
        effort, torque = (table[:, :2] - table[:, 2:] @ np.linalg.lstsq(table[:, 2:], table[:, :2])[0]).T
        if rms(torque) > 1e-6:
            gains[j] = effort @ torque / (torque @ torque)
            doubts[j] = rms(effort - gains[j] * torque) / rms(torque) + 1e-12
        left += float(rms(effort - gains[j] * torque) / (rms(table[:, 0]) + 1e-30)) ** 2
    # A light wrist says little about its own drive, so it leans on the joints that say more.
    clear = doubts < 0.3 * abs(gains)
    typical = float(np.median(gains[clear])) if clear.any() else 1.0
    trust = 1 / (1 + (doubts / (0.3 * (abs(typical) or 1))) ** 2)
    gains[usable] = np.where(clear, gains, trust * gains + (1 - trust) * typical)[usable]
    return gains, left


def _link_prior(parameters: Array, reach: float) -> Array:
    """How far each inertial parameter may be from the URDF's: cables, covers and tools are often left out."""
    masses = parameters[::10]
    lengths = (0.15 * reach) ** np.array([0, 1, 1, 1, 2, 2, 2, 2, 2, 2])
    doubts = 0.3 * masses + 0.03 * masses.sum()
    doubts[-1] += 0.1 * masses.sum()
    return np.outer(doubts, lengths).ravel()


def _fit_wrench(model: LoadModel, windows: Tracks, base_axes: bool) -> tuple[LoadModel, float]:
    """The model with the tool's load in it, and the RMS of the forces that it leaves unexplained."""
    model = replace(model, base_axes=np.array([base_axes]))
    terms = tool_terms(model.dynamics.terms(*model.motion(windows)))
    table = np.column_stack([terms, windows["readings"][:, -6:]])
    known = np.isfinite(table).all(axis=1)
    if known.sum() <= ALIKE:
        return model, np.inf
    table, runs = table[known], windows["run"][known]
    for run in np.unique(runs):  # each run may have been tared anew
        table[runs == run] -= table[runs == run].mean(axis=0)
    design, wrench, weights = table[:, :TOOL_TERMS], table[:, TOOL_TERMS:], np.ones(len(table))
    force_prior = np.tile([3.0, 0.3, 0.3, 0.3, 0, 0, 0, 10, 10, 10], 3)  # kg, kg·m and N
    torque_prior = np.tile([0.4, 0.05, 0.05, 0.05, 0.3, 0.3, 0.3, 1, 1, 1], 3)
    tool = np.array(
        [
            _regress(
                design, wrench[:, axis], weights, force_prior if axis < 3 else torque_prior, f"wrench {axis}"
            )
            for axis in range(6)
        ]
    )
    left = rms(smoothed(wrench - design @ tool[:, 0].T, ALIKE)[:, :3].ravel())
    return replace(model, tool=tool, tool_centre=terms.mean(axis=0)), float(left)


def _regress(design: Array, target: Array, weights: Array, prior: Array, name: str) -> Array:
    """The likeliest coefficients under a zero-mean ``prior``, then `DRAWS` random deviations from them."""
    known = np.isfinite(target)
    table = smoothed(np.column_stack([design * prior, target])[known] * weights[known, None], SMOOTHING)
    design, target = table[:, :-1], table[:, -1]
    strengths, directions = np.linalg.eigh(design.T @ design)
    strengths, projected = np.maximum(strengths, 0), directions.T @ (design.T @ target)
    best = np.zeros(len(prior))
    for _ in range(3):
        noise = ALIKE * float(rms(target - design @ best)) ** 2 + 1e-10 * strengths[-1] + 1e-30
        best = directions @ (projected / (strengths + noise))
    spread = directions * np.sqrt(noise / (strengths + noise)) @ directions.T
    return np.vstack([best, stream(0, 0, name).standard_normal((DRAWS, len(prior))) @ spread]) * prior


def _scatter(histories: Sequence[History]) -> Array:
    means = []
    for history in histories:
        residual = history.windows["residual"][history.windows.latest].copy()
        residual[:, :-6] *= (
            1 - history.windows["rest"][history.windows.latest]
        )  # the slack covers a joint at rest
        wrench = residual[:, -6:]
        wrench -= mean(wrench)
        means.append(smoothed(residual, ALIKE))
    return rms(np.concatenate(means)) * np.sqrt(ALIKE)
