"""Measures each sensor's noise, resolution and lag, and the jitter of the stamps.

Motion is smooth and noise is not, so the third difference of a signal is nearly all noise, with 20 times its
variance. Position and velocity are compared through the parity Δq − v·Δt. An error e in a stamp adds v·e to
it on every joint at once, which tells jitter from the encoders' own noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from bench.core.errors import InputError
from bench.core.samples import Array, Samples, Signal
from bench.identification.regression import rms
from bench.twin.runs import rate_of

THIRD_DIFFERENCE_GAIN = np.sqrt(20)
OUTLIER = 4.0
"""Differences beyond this many times their own RMS are steps of the signal, not noise."""
SLOPE_SECONDS = 0.015
"""The deviation of the Gaussian that smooths positions before they are differenced."""
LAG_SECONDS = 0.25
"""Velocity is compared with position over this long, where noise and jitter do not bias its lag."""
LEAST_TRAVEL = 2e-3
"""rad or m. A joint whose RMS travel in `LAG_SECONDS` is less tells nothing about its velocity sensor."""
GAIN_TOLERANCE = 0.25
"""A velocity that differs from the position's slope by more than this fraction is in another unit."""
LONGEST_LAG = 0.02
"""s. A velocity that lags more has lost the arm's dynamics, and would unsettle a simulated controller."""
FEWEST_LEVELS = 3
"""A channel must take more values than this to show its resolution."""
SHARED_NOISE = 0.8
"""A velocity is derived from the position if that explains this fraction of its noise's variance."""


@dataclass(frozen=True)
class SensorFit:
    """What the logs show of the sensors. Arrays have one entry for each joint or axis.

    Attributes:
        noise: The standard deviation of each signal that the logs hold, before rounding.
        velocity_lag: s; negative if it is the position that lags.
        derived: Whether the velocity is missing, or is the filtered difference of the position.
        stamp_jitter: s.
    """

    rate: float
    noise: dict[Signal, Array]
    resolution: dict[Signal, Array]
    velocity_lag: Array
    derived: bool
    stamp_jitter: float


def fit_sensors(runs: Sequence[Samples]) -> SensorFit:
    """Raises `InputError` if a velocity contradicts its position."""
    timed = [_with_velocity(run) for run in runs]
    lag, jitter = _velocity_lag(timed), _stamp_jitter(timed)
    present = {signal for run in runs for signal, values in run.signals.items() if _varies(values).any()}
    resolution = {signal: _resolution(runs, signal) for signal in present}
    roughness = {signal: _deviation(_stacked(runs, signal, _third_difference)) for signal in present}
    roughness["position"] = _deviation(_encoder_noise(timed))
    roughness["effort"] = _deviation(_effort_noise(timed))
    noise = {s: np.sqrt(np.maximum(roughness[s] ** 2 - resolution[s] ** 2 / 12, 0)) for s in present}
    derived = "velocity" not in present or _shares_noise(timed)
    return SensorFit(rate_of(runs), noise, resolution, lag, derived, jitter)


def aligned(run: Samples, sensors: SensorFit) -> Samples:
    """The run with a velocity on every joint that does not lag behind its position."""
    run, lag = _with_velocity(run), sensors.velocity_lag
    velocity = advanced(run.signals["velocity"], lag * sensors.rate)
    return replace(
        run,
        velocity=np.where(lag > LONGEST_LAG, _slope(run), velocity) if lag.max() > LONGEST_LAG else velocity,
    )


def advanced(values: Array, rows: Array) -> Array:
    """Each column, earlier by its number of ``rows``. Rows count, since jittery stamps would scatter it."""
    row = np.arange(len(values))
    return np.column_stack([np.interp(row + by, row, own) for by, own in zip(rows, values.T, strict=True)])


def _varies(values: Array) -> np.ndarray:
    return np.asarray((abs(np.diff(values, axis=0)) > 0).any(axis=0))


def _slope(run: Samples) -> Array:
    """The position's smoothed slope. The stamps are smoothed alike, which takes their jitter out too."""
    table = np.column_stack([run.time, np.unwrap(run.signals["position"], axis=0)])
    slopes = gaussian_filter1d(
        np.gradient(table, axis=0), SLOPE_SECONDS * rate_of([run]), axis=0, mode="nearest"
    )
    return np.asarray(slopes[:, 1:] / slopes[:, :1])


def _with_velocity(run: Samples) -> Samples:
    """The run with unwrapped positions, and with their slope wherever it has no velocity."""
    given = np.full((len(run), len(run.joints)), np.nan) if run.velocity is None else run.velocity
    usable = np.isfinite(given) & _varies(given)
    velocity = given if usable.all() else np.where(usable, given, _slope(run))
    return replace(run, position=np.unwrap(run.signals["position"], axis=0), velocity=velocity)


def _stacked(runs: Sequence[Samples], signal: Signal, change: Callable[[Array], Array]) -> Array:
    return np.concatenate([change(run.signals[signal]) for run in runs if signal in run.signals])


def _third_difference(values: Array) -> Array:
    return np.asarray(np.diff(values, 3, axis=0) / THIRD_DIFFERENCE_GAIN)


def _deviation(differences: Array) -> Array:
    """Each column's RMS, without its outliers."""
    for _ in range(3):
        differences = np.where(abs(differences) <= OUTLIER * rms(differences), differences, np.nan)
    return rms(differences)


def _resolution(runs: Sequence[Samples], signal: Signal) -> Array:
    """The step between each channel's values: the median over the runs, whose digits may differ."""
    steps = np.ma.masked_invalid(
        [[_step(own) for own in run.signals[signal].T] for run in runs if signal in run.signals]
    )
    return np.asarray(np.ma.median(steps, axis=0).filled(0.0))


def _step(values: Array) -> float:
    """The least gap between the values, if the small gaps are multiples of it; NaN if too few tell."""
    gaps = np.sort(np.diff(np.unique(values[np.isfinite(values)])))
    gaps = gaps[gaps > 1e-12]
    if len(gaps) < FEWEST_LEVELS:
        return np.nan
    multiples = gaps[: len(gaps) // 2 + 1] / gaps[0]
    return float(gaps[0]) if np.mean(abs(multiples - np.rint(multiples)) < 0.1) > 0.8 else 0.0


def _parity(run: Samples) -> tuple[Array, Array]:
    """Each row's Δq − v·Δt, and the mean velocity v over it."""
    velocity = run.signals["velocity"]
    mean = (velocity[1:] + velocity[:-1]) / 2
    return np.diff(run.signals["position"], axis=0) - mean * np.diff(run.time)[:, None], mean


def _rough_parity(runs: Sequence[Samples]) -> tuple[Array, Array]:
    """The third difference of the accumulated parity, and the velocity at that time."""
    pairs = [_parity(run) for run in runs]
    rough = np.concatenate([np.diff(parity, 2, axis=0) for parity, _ in pairs]) / THIRD_DIFFERENCE_GAIN
    return rough, np.concatenate([velocity[1:-1] for _, velocity in pairs])


def _stamp_jitter(runs: Sequence[Samples]) -> float:
    """From the parity along the velocity: its variance is the encoders' noise, plus jitter² × speed²."""
    rough, velocity = _rough_parity(runs)
    speed = np.linalg.norm(velocity, axis=1)
    along = (rough * velocity).sum(axis=1) / np.maximum(speed, 1e-9)
    slope = np.polyfit(speed**2, along**2, 1)[0]
    return float(np.sqrt(max(slope, 0.0)))


def _encoder_noise(runs: Sequence[Samples]) -> Array:
    """The parity across the velocity, which jitter does not reach; NaN where one joint makes the motion."""
    rough, velocity = _rough_parity(runs)
    direction = velocity / np.sqrt(
        np.square(velocity).sum(axis=1, keepdims=True) + LEAST_TRAVEL**2 / LAG_SECONDS**2
    )
    across = rough - direction * (rough * direction).sum(axis=1, keepdims=True)
    left = 1 - direction**2
    return np.where(left > 0.5, across / np.sqrt(np.maximum(left, 0.5)), np.nan)


def _effort_noise(runs: Sequence[Samples]) -> Array:
    """Without what a controller makes of the other signals' noise, which a simulation will add again."""
    runs = [run for run in runs if run.effort is not None]
    effort, velocity = (_stacked(runs, signal, _third_difference) for signal in ("effort", "velocity"))
    causes = np.hstack([velocity, np.roll(velocity, 1, axis=0), np.roll(velocity, 2, axis=0)])
    usual = np.where(abs(effort) <= OUTLIER * _deviation(effort), effort, 0.0)
    return np.asarray(effort - causes @ np.linalg.lstsq(causes.T @ causes, causes.T @ usual)[0])


def _shares_noise(runs: Sequence[Samples]) -> bool:
    """Whether a first-order filter of the position's slope explains the velocity's noise."""
    velocity = _stacked(runs, "velocity", _third_difference)
    slopes = [
        np.diff(run.signals["position"], axis=0, prepend=np.nan) / np.diff(run.time, prepend=np.nan)[:, None]
        for run in runs
    ]
    slope = np.nan_to_num(np.concatenate([_third_difference(each) for each in slopes]))
    explained = []
    for own, cause in zip(velocity.T, slope.T, strict=True):
        causes = np.column_stack([cause[1:], own[:-1]])
        left = [own[1:] - each @ np.linalg.lstsq(each, own[1:])[0] for each in (causes, causes[:, 1:])]
        explained.append(1 - left[0] @ left[0] / (left[1] @ left[1] + 1e-300))
    return bool(np.median(explained) > SHARED_NOISE)


def _velocity_lag(runs: Sequence[Samples]) -> Array:
    """Fit Δq = gain·∫v dt + lag·Δv. A joint that stood still takes the others' lag."""
    tables = []
    for run in runs:
        position, velocity = run.signals["position"], run.signals["velocity"]
        integral = position - np.cumsum(np.r_[0 * position[:1], _parity(run)[0]], axis=0)
        rows = max(round(LAG_SECONDS * rate_of([run])), 1)
        table = uniform_filter1d(
            np.stack([integral, velocity, position], -1), rows // 2 + 1, axis=0, mode="nearest"
        )
        tables.append((table[rows:] - table[:-rows])[:: max(rows // 8, 1)])
    lag = np.full(len(runs[0].joints), np.nan)
    for j, table in enumerate(np.concatenate(tables).swapaxes(0, 1)):
        if rms(table[:, 2]) > LEAST_TRAVEL:
            gain, lag[j] = np.linalg.lstsq(table[:, :2], table[:, 2])[0]
            if abs(gain - 1) > GAIN_TOLERANCE:
                raise InputError(
                    f"the velocity of {runs[0].joints[j]} contradicts its position, which changes {gain:.3g} "
                    "times as fast. Check the profile's `columns`, `scale` and `time_unit`, or put "
                    "`ignore: [velocity]` there"
                )
    return np.where(np.isnan(lag), np.nanmedian(lag) if np.isfinite(lag).any() else 0.0, lag)
