"""Measures an arm's friction, backlash and payload in one log, so that wear can be followed across many.

Each is a least-squares fit to the monitor's residuals over the whole log. Model errors persist, so the
standard errors come from a block jackknife (Künsch, 1989), with every two seconds as one cluster.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bench.core.buffer import Tracks
from bench.core.samples import Array, Samples
from bench.core.units import Quantity
from bench.diagnosis.evidence.loads import load_weights
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import COULOMB, EFFORTS, FRICTION_DOUBT, WRENCH
from bench.identification.observations import CREEP, MOST_WINDOWS, STRETCH_WINDOWS
from bench.identification.regression import ALIKE, mean, rms
from bench.stream.intake import Intake

TRACKS = (
    "row",
    "age",
    "readings",
    "speed",
    "acceleration",
    "direction",
    "parity",
    "predicted",
    "residual",
    "slack",
)
CLUSTER_WINDOWS = 2 * ALIKE
FEWEST_CLUSTERS = 2
"""With fewer clusters, there is no standard error, and so no estimate."""
PAYLOAD_PRIOR = (100.0, *[1.0] * 3, *[0.1] * 6)
"""The standard deviations of the payload's mass, moments and inertias. They only keep the fit finite."""
CROSSING_WINDOWS = 10
"""A joint crosses its play within 0.4 s of a reversal."""
FIRMLY = 0.2
"""A gear bears firmly on one flank while its effort is above this share of the RMS."""


@dataclass(frozen=True)
class Condition:
    """What one log says of an arm. What it cannot tell, such as an idle joint's friction, is left out.

    Attributes:
        friction: Each joint's Coulomb friction without load, in the effort's unit.
        backlash: The width of each joint's play between its position's and its velocity's sensor, with the
            gear's twist under friction.
        payload: The mass at the tool, beyond that in the calibration.
    """

    friction: dict[str, Quantity]
    backlash: dict[str, Quantity]
    payload: Quantity | None


def measure_condition(model: MonitorModel, blocks: Iterable[Samples]) -> Condition:
    """The arm's condition in one log. Of a long log, about eight minutes that are spread evenly are used."""
    windows = _windows(model, blocks)
    if len(windows["row"]) < FEWEST_CLUSTERS * CLUSTER_WINDOWS:
        return Condition({}, {}, None)
    friction, payload = _from_loads(model, windows) if model.loads.robot else ({}, None)
    return Condition(friction, dict(_backlash(model, windows)), payload)


def _windows(model: MonitorModel, blocks: Iterable[Samples]) -> Tracks:
    """The log's windows: every stretch of them, or every second, or every fourth."""
    history, intake = History(model.sensors, model.loads), Intake(model.joints)
    kept, stride = {name: history.windows[name][:0] for name in TRACKS}, 1
    for piece in (piece for block in blocks for piece in intake.pieces(block)):
        for _ in history.absorb(*piece):
            latest = history.windows.view(history.windows.latest)
            kept = {name: np.concatenate([kept[name], latest[name]]) for name in TRACKS}
            stride *= 2 if len(kept["row"]) > MOST_WINDOWS else 1
            wanted = kept["row"] // (STRETCH_WINDOWS * history.window_rows) % stride == 0
            kept = kept if wanted.all() else {name: values[wanted] for name, values in kept.items()}
    return kept


def _from_loads(model: MonitorModel, windows: Tracks) -> tuple[dict[str, Quantity], Quantity | None]:
    """Fit the changes of Coulomb friction, of viscous friction and of the payload together."""
    loads, count = model.loads, len(model.joints)
    weight = load_weights(windows, loads, model.sensors)
    terms = loads.dynamics.terms(*np.nan_to_num(loads.motion(windows)))
    shapes = np.stack([windows["direction"], windows["speed"]], axis=1) * np.sign(loads.gain)
    drives = np.einsum("fsj,cj->fcsj", np.nan_to_num(shapes), np.eye(count + 6, count))
    effects = np.concatenate(
        [drives.reshape(len(weight), count + 6, -1), loads.payload_effects(terms)], axis=-1
    )
    table = np.concatenate([effects, np.nan_to_num(windows["residual"])[..., None]], axis=-1)
    for cluster in _clusters(len(table)):  # the wrench's zero creeps, so only its changes count
        heard = np.where(weight[cluster, WRENCH, None] > 0, table[cluster, WRENCH], np.nan)
        table[cluster, WRENCH] -= mean(heard)
    coulomb, viscous = abs(loads.drives[:, 0, COULOMB]), abs(loads.drives[:, 0, COULOMB + 2 :]).sum(axis=1)
    prior = np.r_[
        10 * (coulomb + rms(windows["predicted"][:, EFFORTS])), FRICTION_DOUBT[-1] * viscous, PAYLOAD_PRIOR
    ]
    sizes, errors = _fit(table * weight[..., None], prior)
    moved = ((abs(windows["direction"]) > 0.5) & (weight[:, EFFORTS] > 0)).sum(axis=0) > CLUSTER_WINDOWS
    friction = {
        model.joints[j]: Quantity(float(coulomb[j] + sizes[j]), loads.units[j][1], float(errors[j]))
        for j in np.flatnonzero(moved)
    }
    mass = 2 * count
    return friction, Quantity(float(sizes[mass]), "kg", float(errors[mass])) if weight.any() else None


def _backlash(model: MonitorModel, windows: Tracks) -> Iterator[tuple[str, Quantity]]:
    """The step of the parity where the gear changes flank: with its effort, or else with its motion."""
    sensors = model.sensors
    position, effort = (windows["readings"][:, sensors.columns(signal)] for signal in ("position", "effort"))
    effort = np.nan_to_num(effort) * np.sign(model.loads.gain)
    later, earlier = slice(CROSSING_WINDOWS, None), slice(-CROSSING_WINDOWS)
    unbroken = windows["age"][later] - windows["age"][earlier] == CROSSING_WINDOWS
    for j in np.flatnonzero(sensors.has("position") & sensors.has("velocity") & (sensors.derived == 0)):
        estimates = []
        speed = windows["speed"][:, j]
        if not (abs(speed) > 2 * CREEP).any():
            continue
        for drive, least in ((effort[:, j], FIRMLY * rms(effort[:, j])), (speed, 2 * CREEP)):
            flank = np.where(abs(drive) > least, -np.sign(drive) / 2, np.nan)
            # An error of the velocity's gain or lag parts the two sensors too.
            table = np.column_stack([flank, position[:, j], speed, windows["parity"][:, j]])
            changes = table[later] - table[earlier]
            changes[~(unbroken & np.isfinite(changes).all(axis=1))] = 0
            if sum(changes[cluster, 0].any() for cluster in _clusters(len(changes))) >= FEWEST_CLUSTERS:
                sizes, errors = _fit(changes[:, None], 1e3 / (rms(changes[:, :-1]) + 1e-9))
                estimates.append(Quantity(float(sizes[0]), model.loads.units[j][0], float(errors[0])))
        if estimates:
            yield model.joints[j], min(estimates, key=lambda each: each.error or 0)


def _clusters(count: int) -> list[slice]:
    return [slice(first, first + CLUSTER_WINDOWS) for first in range(0, count, CLUSTER_WINDOWS)]


def _fit(table: Array, prior: Array) -> tuple[Array, Array]:
    """The P sizes and their standard errors, from effects and then the residual, shape (F, C, P + 1).

    The errors are those of the jackknife, which leaves out one cluster at a time.
    """
    rows = [
        table[cluster].reshape(-1, table.shape[-1]) * np.r_[prior, 1] for cluster in _clusters(len(table))
    ]
    grams = np.array([each.T @ each for each in rows])
    totals = np.concatenate([grams.sum(axis=0, keepdims=True), grams.sum(axis=0) - grams])
    sizes = np.linalg.solve(totals[:, :-1, :-1] + np.eye(len(prior)), totals[:, :-1, -1:])[..., 0] * prior
    return sizes[0], np.sqrt((len(grams) - 1) * sizes[1:].var(axis=0))
