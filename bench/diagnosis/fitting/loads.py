"""Identifies the arm's dynamics and the tool's load by Bayesian regression around the URDF's values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.core.buffer import Tracks
from bench.core.samples import Array, Samples
from bench.core.seeds import stream
from bench.diagnosis.fitting.coverage import dead_banded
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.residuals.history import MOTION, ROUGH_WINDOWS, History
from bench.diagnosis.residuals.loads import (
    COULOMB,
    DRAWS,
    EFFORTS,
    TOOL_TERMS,
    WRENCH,
    LoadModel,
    joint_units,
    tool_terms,
)
from bench.identification.observability import why_no_dynamics
from bench.identification.observations import observe, spread_evenly
from bench.identification.regression import ALIKE, FEWEST_WINDOWS, SMOOTHING, mean, rms, smoothed
from bench.robots import Robot

if TYPE_CHECKING:
    from bench.identification.efforts import EffortModel

OTHER_FRAME = 0.7
"""The wrench is in another frame than the profile says if that leaves under this share of the residual."""
DESCRIBED = (0.3, 0.03)
"""The model describes an effort if it leaves less than the first share of its variation, or the second of
its RMS. Behind a worm gear, a brake or a dead band it does not."""
FORCE_PRIOR = np.tile([3.0, 0.3, 0.3, 0.3, 0, 0, 0, 10, 10, 10], 3)
TORQUE_PRIOR = np.tile([0.4, 0.05, 0.05, 0.05, 0.3, 0.3, 0.3, 1, 1, 1], 3)
"""The standard deviations of the coefficients of `tool_terms`, in kg, kg·m and N or N·m: a tool of some
kilograms within a hand's breadth of the sensor."""


def fit_loads(histories: Sequence[History], robot: Robot | None, profile: Mapping[str, Any]) -> LoadModel:
    """Fit the models of the efforts and the wrench, and fill in the histories' residuals.

    The ``profile``'s wrench frame only decides between the base's and the tool's axes if the data cannot.
    """
    sensors = histories[0].sensors
    needed = sensors.has("effort").any() or sensors.has("wrench").any()
    units = joint_units(robot, len(sensors.joints), profile.get("effort_unit"))
    model = LoadModel.blank(robot if needed and not why_no_dynamics(robot) else None, units)
    windows = _usable_windows(histories)
    if model.robot and len(windows["age"]) > FEWEST_WINDOWS:
        base_frames = (*model.robot.bodies[0].frames, "base", "world")
        if sensors.has("effort").any() and not model.robot.massless_links:
            model = _fit_efforts(model, histories, profile.get("effort_unit"))
        if sensors.has("wrench").any():
            named = profile.get("wrench", {}).get("frame") in base_frames
            (hinted, left), (other, other_left) = (
                _fit_wrench(model, windows, axes) for axes in (named, not named)
            )
            model = other if other_left < OTHER_FRAME * left else hinted
    for history in histories:
        history.predict(model)
    # The second difference of white noise is on average twice its standard deviation.
    ripple = (
        largest(np.concatenate([history.moving_means("roughness", ROUGH_WINDOWS) for history in histories]))
        / 2
    )
    return replace(model, gain=model.gain * _describes(histories), scatter=_scatter(histories), ripple=ripple)


def _describes(histories: Sequence[History]) -> np.ndarray:
    """Whether the model describes each effort."""
    views = [history.windows.view(history.windows.latest) for history in histories]
    residual, predicted = (
        np.concatenate([view[name][:, EFFORTS] for view in views]) for name in ("residual", "predicted")
    )
    effort = residual + predicted
    varying = rms(effort - mean(effort))
    idle = np.concatenate([view["rest"] for view in views]).all(axis=0)  # then nothing has tested the model
    fits = rms(smoothed(residual, ALIKE)) < np.maximum(DESCRIBED[0] * varying, DESCRIBED[1] * rms(effort))
    return (idle | fits) & ~dead_banded(histories)


def _usable_windows(histories: Sequence[History]) -> Tracks:
    views = [history.windows.view(history.windows.latest) for history in histories]
    windows = {name: np.concatenate([view[name] for view in views]) for name in ("age", "readings", *MOTION)}
    windows["run"] = np.cumsum(windows["age"] == 0)
    joints = windows["speed"].shape[1]
    kept = np.flatnonzero(np.isfinite(windows["readings"][:, :joints] + windows["acceleration"]).all(axis=1))
    kept = kept[spread_evenly(len(kept))]
    return {name: values[kept] for name, values in windows.items()}


def _fit_efforts(model: LoadModel, histories: Sequence[History], unit: str | None) -> LoadModel:
    """The model with each effort's coefficients, and `DRAWS` deviations from their posterior."""
    from bench.identification.efforts import fit_efforts, usual_friction  # Pinocchio loads slowly

    assert model.robot is not None
    fitted = fit_efforts(
        model.robot, observe(list(map(_cleaned, histories)), histories[0].sensors.joints), unit
    )
    best, slopes = fitted.linear()
    doubts = np.sqrt(np.diag(fitted.covariance))
    strengths, directions = np.linalg.eigh(fitted.covariance / (np.outer(doubts, doubts) + 1e-300))
    spread = directions * np.sqrt(np.maximum(strengths, 0)) @ directions.T
    draws = stream(0, 0, "efforts").standard_normal((DRAWS, len(doubts))) @ spread * doubts
    coefficients = np.concatenate([best[:, None], np.einsum("jcp,dp->jdc", slopes, draws)], axis=1)
    links, drives, _ = np.split(coefficients, [model.links.shape[-1], -1], axis=-1)
    # The monitor knows the load in the efforts' unit, not in N·m.
    drives[..., COULOMB + 1] /= np.where(fitted.gain == 0, 1, abs(fitted.gain))[:, None]
    drives[:, 0, COULOMB] = _pooled_friction(fitted, usual_friction(model.robot), histories[0].sensors.idle)
    gravity = fitted.gain * fitted.gravity_removed
    return replace(
        model, links=links, drives=drives, gain=fitted.gain, gravity=gravity, presliding=fitted.presliding
    )


def _pooled_friction(fitted: "EffortModel", usual: Array, idle: np.ndarray) -> Array:
    """The Coulomb friction in the efforts' unit. An idle joint has at least the others' share of the usual.

    Torques may be measured behind the gear, without its friction, or be currents in N·m. Only motion tells.
    """
    shown = ~idle & (usual > 0) & (fitted.gain != 0)
    share = np.median(fitted.coulomb[shown] / usual[shown]) if shown.any() else 0.0
    return fitted.gain * np.maximum(fitted.coulomb, idle * share * usual)


def _cleaned(history: History) -> Samples:
    """A history's rows, with its unwrapped positions and its best estimate of the speed."""
    sensors, rows = history.sensors, history.rows.view(history.rows.latest)
    position, effort = (rows["readings"][:, sensors.columns(signal)] for signal in ("position", "effort"))
    return Samples(
        rows["time"], sensors.joints, position, rows["speed"], np.where(sensors.has("effort"), effort, np.nan)
    )


def _fit_wrench(model: LoadModel, windows: Tracks, base_axes: bool) -> tuple[LoadModel, float]:
    """The model with the tool's load in it, and the RMS of the forces that it leaves unexplained."""
    model = replace(model, base_axes=np.array([base_axes]))
    terms = tool_terms(model.dynamics.terms(*model.motion(windows)))
    table = np.column_stack([terms, windows["readings"][:, WRENCH]])
    known = np.isfinite(table).all(axis=1)
    if known.sum() <= FEWEST_WINDOWS:
        return model, np.inf
    table, runs = table[known], windows["run"][known]
    for run in np.unique(runs):  # each run may have been tared anew
        table[runs == run] -= table[runs == run].mean(axis=0)
    design, wrench = table[:, :TOOL_TERMS], table[:, TOOL_TERMS:]
    priors = [FORCE_PRIOR] * 3 + [TORQUE_PRIOR] * 3
    tool = np.array([_regress(design, wrench[:, axis], priors[axis], f"wrench {axis}") for axis in range(6)])
    left = rms(smoothed(wrench - design @ tool[:, 0].T, ALIKE)[:, :3].ravel())
    return replace(model, tool=tool, tool_centre=terms.mean(axis=0)), float(left)


def _regress(design: Array, target: Array, prior: Array, name: str) -> Array:
    """The likeliest coefficients under a zero-mean ``prior``, then `DRAWS` random deviations from them."""
    table = smoothed(np.column_stack([design * prior, target]), SMOOTHING)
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
    """The white noise in one window that would give the residuals' means over a second."""
    means, count = (
        [],
        min(ALIKE, max(len(history.windows["age"][history.windows.latest]) for history in histories) // 2),
    )
    for history in histories:
        windows = history.windows.view(history.windows.latest)
        residual = windows["residual"].copy()
        residual[:, EFFORTS] *= 1 - windows["rest"]  # the slack covers a joint at rest
        residual[:, WRENCH] -= mean(residual[:, WRENCH])
        means.append(smoothed(residual, max(count, 1)))
    return rms(np.concatenate(means)) * np.sqrt(count)
