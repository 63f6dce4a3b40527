"""Names the cause of an effort or wrench alarm: a faulty sensor, or a change to the plant.

Each hypothesis is a least-squares fit from its best onset on, less a price for each unknown. A sensor is
only blamed once it explains the residual clearly better than a payload, a contact or a misalignment would.
"""

from dataclasses import dataclass, replace

import numpy as np

from bench.core.samples import Array, Signal
from bench.diagnosis.causes.plant import plant_changes
from bench.diagnosis.causes.shapes import repeats
from bench.diagnosis.history import History
from bench.diagnosis.tape import Tracks
from bench.diagnosis.verdicts import MISMATCH, Alarm, Verdict

LOOK_BACK = 3.5
PRICE = 6.0
"""What one more unknown must explain, in units of χ²."""
CLEAR = 6.0
"""By how much a hypothesis must lead for the monitor to speak before it has to."""
LARGEST_MISALIGNMENT = 0.35
"""An angle beyond this many radians is no misalignment, but a poor fit of something else."""


@dataclass(frozen=True)
class Evidence:
    """The residual around an alarm, in units of its noise. Arrays have shape (F, J + 6).

    Attributes:
        weight: One over the noise; zero where a channel is missing, has no model or is known to be faulty.
        expected: What a healthy sensor would have read.
        onsets: The fault began in one of the first this many frames.
    """

    frames: Tracks
    residual: Array
    weight: Array
    expected: Array
    onsets: int


@dataclass(frozen=True)
class Hypothesis:
    """A candidate verdict, the χ² that it explains, the number of its unknowns, and its first frame."""

    verdict: Verdict
    explained: float
    unknowns: float
    onset: int

    def merit(self, price: float) -> float:
        """What it explains, less its price. Free gains on several axes can mimic any load, so they count less."""
        several = len(self.verdict.joints) > 1
        return self.explained * (0.93 if several else 1) - price * self.unknowns


def explain_load(
    history: History,
    alarm: Alarm,
    now: int,
    signal: Signal,
    scores: Array,
    decide: bool = False,
    earlier: Verdict | None = None,
) -> Verdict | None:
    """The cause of an alarm on ``signal``, whose channels now have ``scores``. None if it is too early to say.

    With ``decide``, the best hypothesis wins however narrowly. An ``earlier`` verdict only yields to a good fit.
    """
    evidence = _gather(history, alarm, now, signal)
    if evidence is None:
        return None
    named = earlier.joints if earlier and earlier.signal == signal else ()
    suspects = (
        abs(scores) > 0.6
        if earlier is None
        else (abs(scores) > 1) | np.isin(history.sensors.names(signal), named)
    )
    suspects[alarm.channels] = True
    if plain := _mismatch(history, evidence, now) or _held(history, alarm, now, signal):
        return plain
    sensor, plant = (
        _sensor_faults(history, evidence, signal, suspects),
        _plant_changes(history, evidence, signal),
    )
    left = np.square(evidence.residual).sum() - max(each.explained for each in sensor + plant)
    price = PRICE * max(1, left / (np.count_nonzero(evidence.weight) + 1))
    merits = [[each.merit(price) for each in side] or [-np.inf] for side in (sensor, plant)]
    lead = max(merits[0]) - max(merits[1])
    if abs(lead) < CLEAR and not decide and earlier is None:
        return None
    best = sensor[int(np.argmax(merits[0]))] if lead > 0 else plant[int(np.argmax(merits[1]))]
    verdict = replace(best.verdict, fit=_share(evidence, best), strength=float(abs(scores).max()))
    if signal == "wrench" and lead > 0 and verdict.fit < 0.7:
        verdict = Verdict(
            signal,
            (),
            "contact",
            evidence="The wrench rose as a push does, not as a sensor fails.",
            lasting=False,
            fit=0.8,
        )
    return None if earlier and verdict.fit < min(earlier.fit, 0.8) else verdict


def _gather(history: History, alarm: Alarm, now: int, signal: Signal) -> Evidence | None:
    sensors, loads = history.sensors, history.loads
    assert loads is not None
    look_back = LOOK_BACK if signal == "effort" else LOOK_BACK / 2
    frames = history.frames_until(now, (now - alarm.row) // history.frame_rows + sensors.frames(look_back))
    onsets = int(np.count_nonzero(frames["row"] <= alarm.row))
    if not onsets:
        return None
    residual, expected = frames["residual"].copy(), frames["predicted"].copy()
    baseline = frames["tare"] + frames["creep"][0] * (frames["tare"] == frames["tare"][0])
    residual[:, -6:] -= baseline
    expected[:, -6:] += baseline
    unknown = [channel not in alarm.known for channel in sensors.channels("effort", "wrench")]
    usable = np.isfinite(residual) & np.r_[loads.gain != 0, sensors.has("wrench")] & unknown
    noise = np.sqrt(loads.scatter**2 + 3 * frames["slack"] ** 2 + (1e-3 * expected) ** 2 + 1e-12)
    weight = np.where(usable, 1 / noise, 0)
    return Evidence(frames, np.nan_to_num(residual) * weight, weight, np.nan_to_num(expected), onsets)


def _mismatch(history: History, evidence: Evidence, now: int) -> Verdict | None:
    """Every loaded joint is off by a large factor from the start: the unit or the sign is another."""
    expected = (evidence.expected * evidence.weight)[:, :-6]
    energy = np.square(expected).sum(axis=0)
    loaded = energy > 10 * len(expected)
    factors = 1 + (evidence.residual[:, :-6] * expected).sum(axis=0)[loaded] / energy[loaded]
    if evidence.frames["age"][0] > 0 or len(factors) < 2 or ((factors > 0.35) & (factors < 3)).any():
        return None
    message = f"the efforts are {np.median(factors):.3g} times the model's from the start: their unit or sign differs"
    return Verdict("effort", (), MISMATCH, evidence=message, fit=1.0)


def _held(history: History, alarm: Alarm, now: int, signal: Signal) -> Verdict | None:
    """The channels that raised the alarm were frozen just before it, which they never were in the calibration."""
    sensors = history.sensors
    rows = history.rows_until(now, now - alarm.row + sensors.rows(0.8))
    values, alarmed = rows["readings"][:, sensors.columns(signal)], len(rows["time"]) - (now - alarm.row)
    frozen = {}
    for channel, name in enumerate(sensors.names(signal)):
        firsts, lasts = repeats(values[:, channel])
        lengths = np.sort((lasts - firsts)[(firsts < alarmed) & values[firsts].any(axis=1)])
        if (
            len(lengths)
            and lengths[-1] >= 3 + 3 * lengths[:-1].max(initial=0)
            and lengths[-1] >= sensors.rows(0.03)
        ):
            frozen[name] = float(lengths[-1] * sensors.period)
    if sensors.names(signal)[alarm.channels[0]] not in frozen:
        return None
    evidence = "The value did not change at all, while the load did."
    return Verdict(signal, tuple(frozen), "stuck", tuple(frozen.values()), evidence, fit=1.0)


def _sensor_faults(
    history: History, evidence: Evidence, signal: Signal, suspects: np.ndarray
) -> list[Hypothesis]:
    """For each kind of sensor fault, the suspects that it fits from one shared onset on."""
    columns = np.flatnonzero(suspects) + (len(history.sensors.joints) if signal == "wrench" else 0)
    residual, weight, expected = (
        values[:, columns].T[..., None] for values in (evidence.residual, evidence.weight, evidence.expected)
    )
    time = np.arange(weight.shape[1])[:, None] * history.frame_rows * history.sensors.period
    names, hypotheses = np.array(history.sensors.names(signal))[suspects], []
    for kind, shapes in {
        "bias": [weight],
        "gain": [weight * expected],
        "drift": [weight, weight * time],
    }.items():
        explained, sizes = _fit_from_each_onset(residual, np.stack(shapes, axis=-1), evidence.onsets)
        onset = int(np.argmax(explained.sum(axis=0)))
        gains = explained[:, onset]
        level, slope = sizes[np.argmax(gains), onset, [0, -1]]
        if kind == "drift" and abs(level + slope * time[onset, 0]) > abs(
            slope * (time[-1, 0] - time[onset, 0])
        ):
            continue  # it jumped by more than it has drifted since
        faulty = gains >= min(gains.max(), 3 * PRICE)
        words = (
            f"A {kind} of the {signal} sensor explains the residual better than a change to the arm would."
        )
        verdict = Verdict(signal, tuple(names[faulty].tolist()), kind, tuple(sizes[faulty, onset, -1]), words)
        unknowns = (
            len(shapes) + 0.3 * (kind == "gain") + 1.5
        ) * faulty.sum() - 1.5  # sensors rarely fail together
        hypotheses.append(Hypothesis(verdict, float(gains[faulty].sum()), unknowns, onset))
    return hypotheses


def _plant_changes(history: History, evidence: Evidence, signal: Signal) -> list[Hypothesis]:
    assert history.loads is not None
    hypotheses = []
    for kind, joint, effect in plant_changes(history.loads, evidence.frames):
        explained, sizes = _fit_from_each_onset(
            evidence.residual, effect * evidence.weight[..., None], evidence.onsets
        )
        onset = int(np.argmax(explained))
        size = float(sizes[onset, 0] if kind in ("payload", "joint_zero") else np.linalg.norm(sizes[onset]))
        if kind in ("base", "joint_zero") and abs(size) > LARGEST_MISALIGNMENT:
            continue
        joints = () if joint is None else (history.sensors.joints[joint],)
        verdict = Verdict(signal, joints, kind, (size,), _WORDS[kind].format(size), lasting=kind != "contact")
        rarity = 0 if kind == "payload" else 1
        hypotheses.append(
            Hypothesis(verdict, float(explained[onset]), 0.7 * effect.shape[-1] + rarity, onset)
        )
    return hypotheses


_WORDS = {
    "payload": "The loads fit a change of {:+.3g} kg at the tool.",
    "tool": "The loads fit the tool's mass having moved, by {:.3g} kg·m.",
    "base": "The loads fit a base that is tilted by {:.3g} rad.",
    "contact": "The loads fit a force of {:.3g} N on the tool.",
    "joint_zero": "The loads fit a joint that stands {:+.3g} off its reading.",
}


def _fit_from_each_onset(residual: Array, effects: Array, onsets: int) -> tuple[Array, Array]:
    """Least squares of ``residual`` (..., F, C) on ``effects`` (..., F, C, P), from each of the first frames on.

    Returns the χ² explained, shape (..., onsets), and the sizes, shape (..., onsets, P).
    """
    across = effects.swapaxes(-1, -2)
    gram, moment = (
        np.flip(np.cumsum(np.flip(products, -3), axis=-3), -3)[..., :onsets, :, :]
        for products in (across @ effects, across @ residual[..., None])
    )
    ridge = 1e-7 * np.trace(gram, axis1=-2, axis2=-1)[..., None, None] + 1e-12
    sizes = np.linalg.solve(gram + ridge * np.eye(gram.shape[-1]), moment)
    explained = (sizes * moment).sum(axis=(-2, -1))
    # A fault begins within a frame, so the frame before the first full one may hold any share of it.
    explained[..., 1:] += np.square(residual[..., : onsets - 1, :]).sum(axis=-1)
    return explained, sizes[..., 0]


def _share(evidence: Evidence, hypothesis: Hypothesis) -> float:
    """How much of the residual above its noise a hypothesis explains."""
    left = np.square(evidence.residual).sum() - hypothesis.explained - 2 * np.count_nonzero(evidence.weight)
    return float(hypothesis.explained / (hypothesis.explained + max(left, 0) + 1e-12))
