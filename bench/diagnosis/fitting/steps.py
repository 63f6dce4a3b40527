"""Learns how large healthy steps of a track get, and how much of them is the stamps' jitter."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.fitting.statistics import extreme, largest
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.residuals.timing import Growth, StepState, StepTest, StepTracks, step_scores
from bench.identification.regression import rms

FIRST_SIGMAS = 4.0
"""The first guess of a limit is this many times the steps' RMS."""
ROUNDS = 3
CALM = 0.5
"""Rows with more excess acceleration than this, in rad/s², get an allowance of their own and are left out."""
FASTEST = 0.75
"""The timing error shows best in the rows above this quantile of speed."""
JITTER_RANGE = (0.6, 3.0)
"""An error that the steps leave open is taken to be between these multiples of the stamps' jitter."""
MOST_PERIODS, MOST_SECONDS = 0.25, 0.01
"""No timing error is taken to exceed both of these. In a slow log, a larger one would excuse any step."""


def largest_steps(
    runs: Sequence[StepTracks], sensors: SensorModel, window: int, floor: Array
) -> tuple[Array, float]:
    """Each joint's largest step over ``window`` rows, at least ``floor``, and the largest timing error in s.

    Each depends on the other, so they are worked out in turn.
    """
    excess = np.concatenate([run.excess_acceleration[run.start : run.stop] for run in runs])
    calm, joints = excess <= max(CALM, np.median(excess)), len(floor)

    def scores(limits: Array, timing: float) -> Array:
        fixed = StepTest(window, limits, limits, timing, Growth(*np.zeros((5, joints))), 0.0)
        return np.concatenate([step_scores(run, fixed, StepState.empty(fixed))[0] for run in runs])[calm]

    steps = scores(np.ones(joints), 0.0)
    speeds = np.concatenate([run.speed[run.start - window : run.stop - window] for run in runs])[calm]
    jitter, most = sensors.stamp_scatter / np.sqrt(window), max(MOST_PERIODS * sensors.period, MOST_SECONDS)
    limits, timing = np.maximum(FIRST_SIGMAS * rms(steps), floor), 0.0
    for _ in range(ROUNDS):
        timing = min(_largest_timing_error(steps, speeds, limits, jitter), most)
        limits = np.maximum(limits * extreme(scores(limits, timing)), floor)
    return limits, timing


def _largest_timing_error(steps: Array, speeds: Array, limits: Array, jitter: float) -> float:
    """The largest error of the stamps that the steps show, or that the stamps' own ``jitter`` leaves open."""
    information = np.square(speeds) @ limits**-2.0 + 1e-12
    errors = (steps * speeds) @ limits**-2.0 / information
    shown = np.max(abs(errors) - information**-0.5, initial=0)
    possible = largest(errors[information >= np.quantile(information, FASTEST)])
    return float(np.maximum(shown, np.clip(possible, *np.multiply(JITTER_RANGE, jitter))))
