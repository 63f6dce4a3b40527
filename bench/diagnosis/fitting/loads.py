"""Identifies the arm's dynamics and the tool's load by Bayesian regression around the URDF's values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.core.samples import Array
from bench.core.seeds import stream
from bench.diagnosis.fitting.statistics import rms, smoothed
from bench.diagnosis.history import MOTION, History
from bench.diagnosis.loads import DRAWS, TOOL_TERMS, LoadModel, drive_terms, tool_terms
from bench.diagnosis.sensors import Sensors
from bench.diagnosis.tape import Tracks
from bench.robots import Robot

MOST_FRAMES = 12_000
"""Eight minutes of frames identify the model as well as more would."""
SMOOTHING = 5
"""Frames are averaged over this many, or noise in the acceleration would shrink the inertias."""
ALIKE = 25
"""Model errors persist, so this many frames count as one observation."""


def why_no_dynamics(robot: Robot | None) -> str | None:
    """Why the robot's motion cannot be turned into loads, if it cannot."""
    if robot is None:
        return "there is no URDF"
    if len(robot.bodies) != len(robot.joints) + 1:
        return "the arm has coupled joints"
    return None


def fit_loads(histories: Sequence[History], robot: Robot | None) -> LoadModel:
    """Fit the models of the efforts and the wrench, and fill in the histories' residuals."""
    sensors = histories[0].sensors
    needed = sensors.has("effort").any() or sensors.has("wrench").any()
    model = LoadModel.blank(robot if needed and not why_no_dynamics(robot) else None, len(sensors.joints))
    frames = _usable_frames(histories)
    if model.robot and len(frames["age"]) > ALIKE:
        terms = model.dynamics.terms(*model.motion(frames))
        if sensors.has("effort").any() and not model.robot.massless_links:
            model = _fit_efforts(model, sensors, frames, terms.regressor)
        if sensors.has("wrench").any():
            model = _fit_wrench(model, frames, tool_terms(terms))
    for history in histories:
        history.predict(model)
    return replace(model, scatter=_scatter(histories))


def _usable_frames(histories: Sequence[History]) -> Tracks:
    views = [history.frames.view(history.frames.latest) for history in histories]
    frames = {name: np.concatenate([view[name] for view in views]) for name in ("age", "readings", *MOTION)}
    frames["run"] = np.cumsum(frames["age"] == 0)
    joints = frames["speed"].shape[1]
    kept = np.flatnonzero(np.isfinite(frames["readings"][:, :joints] + frames["acceleration"]).all(axis=1))
    kept = kept[np.arange(len(kept)) // 250 % (len(kept) // MOST_FRAMES + 1) == 0]
    return {name: values[kept] for name, values in frames.items()}


def _fit_efforts(model: LoadModel, sensors: Sensors, frames: Tracks, regressor: Array) -> LoadModel:
    dynamics, efforts = model.dynamics, frames["readings"][:, sensors.columns("effort")]
    usable = np.flatnonzero(sensors.has("effort") & (np.isfinite(efforts).sum(axis=0) > ALIKE))
    torques, gravity = regressor @ dynamics.parameters, dynamics.gravity(model.motion(frames)[0])
    weights = 1 - 0.8 * frames["rest"]
    drives = drive_terms(frames, 0 * torques)
    trials = [_drive_gains(efforts, torques - share * gravity, drives, weights, usable) for share in (0, 1)]
    removed = trials[1][1] < 0.7 * trials[0][1]
    gain = trials[int(removed)][0]
    drives = drive_terms(frames, gain * torques)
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
        # An offset is cheap to explain away, but a steady gravity torque tells the gain better than nothing does.
        table = np.vstack([table, 3 * np.sqrt(len(table)) * np.eye(table.shape[1])[2]])
        effort, torque = (table[:, :2] - table[:, 2:] @ np.linalg.lstsq(table[:, 2:], table[:, :2])[0]).T
        if rms(torque) > 1e-6:
            gains[j] = effort @ torque / (torque @ torque)
            doubts[j] = rms(effort - gains[j] * torque) / rms(torque) + 1e-12
        left += float(rms(effort - gains[j] * torque) / rms(table[:, 0])) ** 2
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
    return np.outer(0.3 * masses + 0.03 * masses.sum(), lengths).ravel()


def _fit_wrench(model: LoadModel, frames: Tracks, terms: Array) -> LoadModel:
    wrench, centre = frames["readings"][:, -6:], terms.mean(axis=0)
    table = np.column_stack([terms, wrench])
    known = np.isfinite(table).all(axis=1)
    if known.sum() <= ALIKE:
        return model
    table, runs = table[known], frames["run"][known]
    for run in np.unique(runs):  # each run may have been tared anew
        table[runs == run] -= table[runs == run].mean(axis=0)
    mass_and_moments, weights = np.tile([3.0, 0.3, 0.3, 0.3], 3), np.ones(len(table))
    fits = [
        _regress(
            table[:, :TOOL_TERMS],
            table[:, TOOL_TERMS + axis],
            weights,
            lever * mass_and_moments,
            f"wrench {axis}",
        )
        for axis, lever in enumerate((1, 1, 1, 0.15, 0.15, 0.15))
    ]
    return replace(model, tool=np.array(fits), tool_centre=centre)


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
        residual = history.frames["residual"][history.frames.latest].copy()
        wrench = residual[:, -6:]
        wrench -= np.nansum(wrench, axis=0) / np.maximum(np.isfinite(wrench).sum(axis=0), 1)
        means.append(smoothed(residual, ALIKE))
    return rms(np.concatenate(means)) * np.sqrt(ALIKE)
