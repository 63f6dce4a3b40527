"""Names the cause of an effort or wrench alarm: a faulty sensor, or a change to the plant.

Each hypothesis is a least-squares fit from its best onset on, less a price for each unknown. A sensor is
only blamed once it explains the residual clearly better than a payload, a contact or a misalignment would.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bench.core.samples import WRENCH_AXES, Array, Signal
from bench.diagnosis.causes.evidence import Evidence, gather
from bench.diagnosis.causes.plant import plant_changes
from bench.diagnosis.causes.shapes import repeats
from bench.diagnosis.isolation.alarms import GOOD_FIT, MISMATCH, PLANT_KINDS, Alarm, Isolation
from bench.diagnosis.residuals.history import History

SHORTEST_LOOK, LOOK_BACK = 0.8, 3.5
"""The least that an isolation rests on, and how far before the alarm it looks, in seconds."""
PRICE = 6.0
"""What one more unknown must explain, in units of χ²."""
CLEAR = 6.0
"""By how much a hypothesis must lead for the monitor to speak before it has to."""
LARGEST_MISALIGNMENT = 0.35
"""An angle beyond this many radians is no misalignment, but a poor fit of something else."""
LONGEST_LEVER = 0.5
"""A payload that would hang further than this many metres from the tip is the tool having moved."""

_WORDS = {
    "payload": "The loads fit a change of {:+.3g} kg at the tool.",
    "tool": "The loads fit the tool's mass having moved, by {:.3g} kg·m.",
    "base": "The loads fit a base that is tilted by {:.3g} rad.",
    "contact": "The loads fit a force of {:.3g} N on the tool.",
    "joint_zero": "The loads fit a joint that stands {:+.3g} off its reading.",
}


class Hypothesis(NamedTuple):
    """A candidate isolation, the χ² that it explains, and the number of its unknowns."""

    isolation: Isolation
    explained: float
    unknowns: float


def explain_load(
    history: History,
    alarm: Alarm,
    now: int,
    signal: Signal,
    scores: Array,
    decide: bool = False,
    earlier: Isolation | None = None,
) -> Isolation | None:
    """The cause of an alarm on ``signal``, whose channels now have ``scores``. None if it is too early.

    With ``decide``, the best hypothesis wins however narrowly. ``earlier`` is the isolation under review.
    """
    if (evidence := gather(history, alarm, now, LOOK_BACK)) is None:
        return None
    if plain := _mismatch(evidence) or _held(history, alarm, now, signal):
        return plain
    if len(evidence.residual) < history.sensors.windows(SHORTEST_LOOK) and not decide:
        return None
    named = earlier.joints if earlier and earlier.signal == signal else ()
    suspects = (abs(scores) > (1 if earlier else 0.6)) | np.isin(history.sensors.names(signal), named)
    suspects[alarm.channels] = True
    sensor, _ = _best(evidence, _sensor_faults(history, evidence, signal, suspects))
    sensor = sensor._replace(
        explained=sensor.explained * evidence.volumes()[-1 if signal == "wrench" else 0] ** 2
    )
    evidence = evidence.tempered()
    plant = _plant_changes(history, evidence, signal)
    best, lead = _best(evidence, [sensor, _best(evidence, plant)[0]] if plant else [sensor])
    if lead < CLEAR and not decide and earlier is None:
        return None
    isolation = replace(best.isolation, fit=evidence.share(best.explained), strength=float(abs(scores).max()))
    young = (now - alarm.row) * history.sensors.period < 1
    return _settled(isolation, earlier, young)


def _settled(isolation: Isolation, earlier: Isolation | None, young: bool) -> Isolation:
    """The isolation that stands. A load that comes and goes in no steady way is a contact."""
    steady_fits = isolation.fit >= GOOD_FIT
    one_sensor = isolation.kind not in PLANT_KINDS and len(isolation.joints) == 1
    still_there = isolation.kind in PLANT_KINDS and isolation.strength > 1
    blunt = isolation.signal == "wrench" and isolation.fit < 0.98  # a failing sensor's edge is sharper
    if young and (isolation.kind == "drift" or blunt or not one_sensor):
        isolation = replace(
            isolation, fit=min(isolation.fit, 0.99 * GOOD_FIT)
        )  # so far, a push would look the same
    if earlier and not steady_fits and earlier.fit >= GOOD_FIT:
        isolation = replace(
            earlier, strength=isolation.strength
        )  # it has ended, and the longer look only blurs it
    elif not steady_fits and (isolation.signal == "wrench" or not (one_sensor or still_there)):
        words = "The load rose and fell as a push does, not as a sensor fails or a payload weighs."
        isolation = replace(isolation, joints=(), kind="contact", size=(), evidence=words)
    return replace(isolation, lasting=isolation.kind != "contact" or isolation.strength > 1)


def _best(evidence: Evidence, hypotheses: list[Hypothesis]) -> tuple[Hypothesis, float]:
    """The hypothesis that explains most for its price, and its lead. Unknowns cost more if none fits."""
    left = evidence.total - max(each.explained for each in hypotheses)
    price = PRICE * max(1, left / (np.count_nonzero(evidence.weight) + 1))
    merits = [each.explained - price * each.unknowns for each in hypotheses]
    runner_up, winner = sorted([-np.inf, *merits])[-2:]
    return hypotheses[merits.index(winner)], winner - runner_up


def _mismatch(evidence: Evidence) -> Isolation | None:
    """Most efforts are off by a large factor, and none was right before: the unit or the sign is another."""
    expected = (evidence.expected * evidence.weight)[:, :-6]
    measured = evidence.residual[:, :-6] + expected

    def right_and_wrong(windows: slice) -> tuple[np.ndarray, np.ndarray]:
        energy, read = np.square(expected[windows]).sum(axis=0), np.square(measured[windows]).sum(axis=0)
        factors = (measured[windows] * expected[windows]).sum(axis=0) / (energy + 1e-30)
        plausible, clear = (factors > 0.35) & (factors < 3), (factors - 1) ** 2 * energy > 9
        return plausible & (energy > 3), (clear & ~plausible) | (read > 9 * (energy + len(measured[windows])))

    right, wrong = right_and_wrong(slice(None))
    if wrong.sum() < max(2, 2 * right.sum()) or right_and_wrong(slice(evidence.onsets))[0].any():
        return None
    words = "the efforts are several times larger or smaller than the model's, or of the opposite sign"
    return Isolation("effort", (), MISMATCH, evidence=words, fit=1.0)


def _held(history: History, alarm: Alarm, now: int, signal: Signal) -> Isolation | None:
    """The channels that froze just before the alarm, for far longer than they otherwise repeat."""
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
    return Isolation(signal, tuple(frozen), "stuck", tuple(frozen.values()), evidence, fit=1.0)


def _sensor_faults(
    history: History, evidence: Evidence, signal: Signal, suspects: np.ndarray
) -> list[Hypothesis]:
    """For each kind of sensor fault, the suspects that it fits from one shared onset on."""
    sensors, hypotheses = history.sensors, []
    names = np.array(sensors.names(signal))[suspects]
    columns = np.flatnonzero(suspects)[:, None] + (len(sensors.joints) if signal == "wrench" else 0)
    ones = np.ones_like(evidence.expected)
    time = ones.cumsum(axis=0) * history.window_rows * sensors.period
    for kind, shapes, unknowns in (
        ("bias", [ones], 1),
        ("gain", [evidence.expected], 1.3),
        ("drift", [ones, time], 2),
    ):
        effects = np.stack(shapes, axis=-1)
        explained, sizes = map(
            np.array, zip(*(evidence.fit(effects[:, each], each) for each in columns), strict=True)
        )
        onset = int(np.argmax(explained.sum(axis=0)))
        gains, sizes = explained[:, onset], sizes[:, onset]
        (level, slope), (began, ended) = sizes[np.argmax(gains), [0, -1]], time[[onset, -1], 0]
        if kind == "drift" and 2 * abs(level + slope * began) > abs(level + slope * ended):
            continue  # it jumped by more than it has drifted since
        faulty = gains >= min(gains.max(), 3 * PRICE)
        isolation = _blame(signal, tuple(names[faulty].tolist()), kind, tuple(sizes[faulty, -1]))
        # SensorModel rarely fail together, so each further one costs extra.
        hypotheses.append(
            Hypothesis(isolation, float(gains[faulty].sum()), (unknowns + 1.5) * faulty.sum() - 1.5)
        )
    if signal == "wrench" and len(columns) > 1:
        explained, sizes = evidence.fit(evidence.expected[:, -6:, None], slice(-6, None))
        isolation = _blame(signal, WRENCH_AXES, "gain", (float(sizes[np.argmax(explained), 0]),) * 6)
        hypotheses.append(Hypothesis(isolation, float(explained.max()), 3))
    return hypotheses


def _blame(signal: Signal, names: tuple[str, ...], kind: str, sizes: tuple[float, ...]) -> Isolation:
    words = f"A {kind} of the {signal} sensor explains the loads better than a change to the arm does."
    return Isolation(signal, names, kind, sizes, words)


def _plant_changes(history: History, evidence: Evidence, signal: Signal) -> list[Hypothesis]:
    assert history.loads is not None
    hypotheses = []
    for kind, joint, effect in plant_changes(history.loads, evidence.windows):
        explained, sizes = evidence.fit(effect)
        sizes = sizes[np.argmax(explained)]
        if kind == "payload" and np.linalg.norm(sizes[1:4]) > LONGEST_LEVER * abs(sizes[0]):
            continue
        size = float(sizes[0] if kind in ("payload", "joint_zero") else np.linalg.norm(sizes[:3]))
        if kind in ("base", "joint_zero") and abs(size) > LARGEST_MISALIGNMENT:
            continue
        joints = () if joint is None else (history.sensors.joints[joint],)
        isolation = Isolation(signal, joints, kind, (size,), _WORDS[kind].format(size))
        rarity = 0 if kind == "payload" else 1
        hypotheses.append(Hypothesis(isolation, float(explained.max()), 0.7 * effect.shape[-1] + rarity))
    return hypotheses
