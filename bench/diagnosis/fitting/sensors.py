"""Learns how healthy position and velocity relate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.core.errors import InputError
from bench.core.samples import SIGNALS, Array, Samples
from bench.diagnosis.fitting.soundness import refuse
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.residuals.agreement import disagreements
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import BRIEF_SECONDS, PERIODS, SOFTEST, SensorModel
from bench.diagnosis.residuals.timing import WIND_UP
from bench.identification.regression import rms, smoothed
from bench.robots import Robot
from bench.stream.bunches import usual_period
from bench.stream.expected import learn_holds

Run = tuple[Samples, np.ndarray]
"""One segment of clean samples, and for each joint row whether rows were lost before it."""

REGULAR_STEPS = 3.0
"""A step of more than this many usual ones has lost rows, and says nothing of the period."""
USUAL, ACCELERATION_MARGIN = 0.995, 1.25
"""The usual acceleration is this quantile of the calibration's, times the margin."""
RESOLUTION_ROWS = 5000
"""The resolution is read from about this many rows."""
LEAST_MOTION = 2e-3
"""A joint whose RMS change in `SLOW_SECONDS` is smaller, in rad or m, shows neither gain nor lag."""
EXACT_GAIN = 10.0
"""A gain that explains this many times the parity that it leaves is no twist."""
WALK_SECONDS = 0.5
"""The parity's random walk is measured over this long."""
SIGMA_PER_BEND = 0.6
"""White noise has this standard deviation for each unit of its median absolute second difference."""
NOISE_ROOM = 3.0
"""What the parity wanders beyond this many times the variance from noise is put down to bending."""
LEAST_ACCELERATION = 1e-3
"""rad/s². An arm that accelerates less shows nothing of its bending."""
ROUGH, CANCELLED = 0.7, 0.6
"""A velocity is derived if, at this quantile, the parity keeps less of the position's noise than this."""
SLOW_SECONDS = 0.24
"""The velocity is fitted on changes of means over this long, where noise and jitter do not bias its lag."""


def replay(runs: Sequence[Run], sensors: SensorModel) -> list[History]:
    """Each run as one history whose latest extension holds all of it."""
    histories = []
    for samples, starts in runs:
        histories.append(history := History(sensors, room=len(samples)))
        if samples.wrench is not None and len(samples.wrench):
            history.hear_wrench(samples.stamps("wrench"), samples.wrench)
        history.append(samples, starts)
    return histories


def fit_sensors(runs: Sequence[Run], robot: Robot | None) -> SensorModel:
    """Fit the sensors' timing, gains and noise. Position and velocity that disagree are refused."""
    joints = runs[0][0].joints
    steps = np.concatenate([np.diff(samples.time)[~starts[1:]] for samples, starts in runs])
    regular = steps[steps < REGULAR_STEPS * np.median(steps)]
    wraps = np.array([kind == "continuous" for kind in robot.types]) if robot else np.ones(len(joints))
    if regular.mean() < PERIODS[0]:
        raise InputError("the rows are less than 10 µs apart; check `time_unit` in the profile")
    sensors = SensorModel.ideal(joints, float(f"{regular.mean():.6g}"), float(regular.std()), wraps)
    histories = replay(runs, sensors)
    for found in disagreements(
        [history.windows.view(history.windows.latest) for history in histories], sensors
    ):
        refuse(found.message)
    sensors = _fit_velocity(_fit_ranges(_fit_pace(sensors, runs), histories), histories)
    del histories
    return _fit_noise(sensors, replay(runs, sensors))


def _fit_pace(sensors: SensorModel, runs: Sequence[Run]) -> SensorModel:
    holds, resends = learn_holds([samples for samples, _ in runs])
    wrench_period = max(usual_period(samples.stamps("wrench")) for samples, _ in runs)
    return replace(
        sensors,
        holds=np.array([holds[signal] for signal in SIGNALS]),
        pace=np.array([wrench_period, resends]),
    )


def _changes(histories: Sequence[History], track: str, rows: int, stride: int = 1) -> Array:
    """How a track changes over ``rows`` rows, wherever the stream is unbroken for that long."""
    parts = []
    for history in histories:
        tracks = history.rows.view(history.rows.latest)
        values, breaks = tracks[track], np.cumsum(tracks["starts"])
        later, earlier = slice(rows, None, stride), slice(None, -rows, stride)
        parts.append((values[later] - values[earlier])[breaks[later] == breaks[earlier]])
    return np.concatenate(parts)


def _fit_ranges(sensors: SensorModel, histories: Sequence[History]) -> SensorModel:
    readings = [history.rows["readings"][history.rows.latest] for history in histories]
    # Logs of one arm may be written with more or fewer digits, and the coarsest counts.
    resolution = np.max([_resolution(values) for values in readings], axis=0)
    # A joint that stood still has a position and a velocity all the same. A constant effort is a placeholder.
    present = np.any([np.isfinite(values).any(axis=0) for values in readings], axis=0)
    provided = np.where(np.arange(sensors.width) < sensors.columns("effort").start, present, resolution > 0)
    brief = sensors.rows(BRIEF_SECONDS)
    accelerations = abs(_changes(histories, "readings", brief, brief)[:, sensors.columns("velocity")])
    usual = np.quantile(np.nan_to_num(accelerations), USUAL, axis=0) / (brief * sensors.period)
    speeds = [largest(history.windows["speed"][history.windows.latest]) for history in histories]
    return replace(
        sensors,
        provided=provided,
        resolution=resolution,
        top_speed=np.max(speeds, axis=0),
        usual_acceleration=np.maximum(ACCELERATION_MARGIN * usual, np.median(usual) if len(usual) else 0),
    )


def _resolution(values: Array) -> Array:
    """The smallest gap between two values in each column; zero if there is only one value."""
    gaps = np.diff(np.sort(values[:: 1 + len(values) // RESOLUTION_ROWS], axis=0), axis=0)
    smallest = np.min(gaps, axis=0, where=gaps > 1e-12, initial=np.inf)
    return np.where(np.isfinite(smallest), smallest, 0)


def _fit_velocity(sensors: SensorModel, histories: Sequence[History]) -> SensorModel:
    """Fit each velocity's gain and lag. A joint that stood still takes the others' lag."""
    tables = np.concatenate([_slow_changes(history) for history in histories], axis=1)
    positions = [
        each.windows["readings"][each.windows.latest, sensors.columns("position")] for each in histories
    ]
    travel = np.max([largest(each - each[:1]) for each in positions], axis=0)
    gain, lag, filter_errors = sensors.gain.copy(), np.full(len(tables), np.nan), []
    for j, table in enumerate(tables):
        table = smoothed(table[np.isfinite(table).all(axis=1)], sensors.windows(SLOW_SECONDS))
        if rms(table[:, 0] + table[:, 2]) < LEAST_MOTION or not table[:, 0].any():
            continue
        causes, effects = table[:, :2], table[:, 2:]
        fit = np.linalg.lstsq(causes, effects)[0]
        # Over a short way, a gear's twist passes for a gain. Taken for one, it would grow without bound.
        exact = abs(fit[0, 0]) * rms(causes[:, 0]) > EXACT_GAIN * rms((effects - causes @ fit)[:, 0])
        if abs(fit[0, 0]) * travel[j] < WIND_UP and not exact:
            fit = np.linalg.lstsq(causes * [0, 1], effects)[0]
        gain[j], lag[j] = 1 + fit[0, 0], fit[1, 0]
        parity, acceleration = (effects - causes @ fit).T
        energy = acceleration @ acceleration + 1e-30
        filter_error = acceleration @ parity / energy
        filter_errors.append(
            abs(filter_error)
            + 2 * rms(parity - filter_error * acceleration) * np.sqrt(sensors.windows(SLOW_SECONDS) / energy)
        )
    lag[np.isnan(lag)] = np.nanmedian(lag) if filter_errors else 0
    # A first-order filter is exactly a lag. A pure delay is the other extreme.
    filter_error = np.minimum(np.median(filter_errors) if filter_errors else 0, lag**2 / 2)
    return replace(
        sensors, gain=gain, lag=lag, filter_error=filter_error, top_speed=sensors.top_speed * abs(gain)
    )


def _slow_changes(history: History) -> Array:
    """How integrated velocity, velocity, parity and acceleration change in `SLOW_SECONDS`: (J, F, 4)."""
    sensors, windows = history.sensors, history.windows.view(history.windows.latest)
    half = sensors.windows(SLOW_SECONDS / 2)
    position, velocity = (windows["readings"][:, sensors.columns(name)] for name in ("position", "velocity"))
    acceleration = (velocity[2 * half :] - velocity[: -2 * half]) / (
        2 * half * history.window_rows * sensors.period
    )
    middle = [values[half:-half] for values in (position - windows["parity"], velocity, windows["parity"])]
    table = np.stack([*middle, acceleration], axis=-1)
    return (table[2 * half :] - table[: -2 * half]).swapaxes(0, 1)


def _fit_noise(sensors: SensorModel, histories: Sequence[History]) -> SensorModel:
    """Split the parity into white noise, a random walk, and what bending under acceleration must explain."""
    count, brief, velocity = (
        sensors.windows(WALK_SECONDS),
        sensors.rows(BRIEF_SECONDS),
        sensors.columns("velocity"),
    )
    windows = [history.windows.view(history.windows.latest) for history in histories]
    slow = rms(np.concatenate([tracks["parity"][count:] - tracks["parity"][:-count] for tracks in windows]))
    acceleration = rms(np.concatenate([tracks["acceleration"] for tracks in windows]))
    quick = rms(_changes(histories, "parity", 1))
    white, walk = quick**2 / 2 / brief + 1e-14, slow**2 * brief / sensors.rows(WALK_SECONDS) + 1e-16
    # The steady-state Kalman filter of a random walk under white noise has the gain 1 − memory.
    memory = 1 + walk / white / 2 - np.sqrt(walk / white + (walk / white) ** 2 / 4)

    steps = _changes(histories, "readings", 1)
    velocity_noise = SIGMA_PER_BEND * np.median(
        np.nan_to_num(abs(np.diff(steps[:, velocity], axis=0))), axis=0
    )
    from_noise = velocity_noise**2 * sensors.period * WALK_SECONDS + quick**2 / histories[0].window_rows
    flex = np.sqrt(np.maximum(slow**2 - NOISE_ROOM * from_noise, 0)) / np.maximum(
        acceleration, LEAST_ACCELERATION
    )

    # An independent velocity leaves all of the position's noise in the parity; a derived one cancels it.
    elapsed = _changes(histories, "time", 1)[:, None]
    position_noise, parity_noise = (
        np.quantile(np.nan_to_num(abs(np.diff(changes / elapsed, 3, axis=0))), ROUGH, axis=0)
        for changes in (steps[:, : velocity.start], _changes(histories, "parity", 1))
    )
    cancels = parity_noise < CANCELLED * position_noise
    return replace(
        sensors,
        derived=cancels | ~sensors.has("velocity"),
        flex=np.where(sensors.idle, SOFTEST, min(flex.max(initial=0), SOFTEST)),
        scatter=np.sqrt(white / np.maximum(memory, 1e-6)),
        memory=memory,
    )
