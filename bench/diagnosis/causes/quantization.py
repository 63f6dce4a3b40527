"""A sensor has lost resolution."""

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.motion import MotionEvidence, MotionPattern
from bench.diagnosis.evidence.readings import Pattern, Readings
from bench.diagnosis.evidence.shapes import grid_step

OFF_GRID = 1e-3
"""A value is on the grid if it is within this share of a step. Logs round their numbers."""
COARSER = 3.5
"""A grid counts if its step is this many times the healthy resolution."""
FEWEST_ROWS = 6
"""Fewer values could lie on some grid by chance."""
FEW_LEVELS, LEAST_TRAVEL = 3, 1e-3
"""A velocity with so few values is coarse only if the joint moved this far, in rad or m, at each of them."""


@CAUSES.register("quantization")
class Quantization(Cause):
    """reading = size·round(truth / size)"""

    kind = "quantization"
    advice = "Check the sensor's range and resolution, and the number type that the driver sends."
    telling = "a coarse signal jumps to its next step under a large enough load"

    @classmethod
    def in_readings(cls, readings: Readings) -> Pattern | None:
        values = readings.values
        latest = values[min(readings.alarm, len(values) - FEWEST_ROWS) :]
        latest = latest[np.isfinite(latest)]
        levels = np.unique(latest)
        if len(latest) < FEWEST_ROWS or len(levels) < 2:
            return None
        step = float(np.diff(np.union1d(levels, [0.0])).min())
        off = abs(values / step - np.round(values / step)) > OFF_GRID
        first = len(values) - int(np.argmax(off[::-1])) if off.any() else 0
        if first > readings.alarm or step < max(
            COARSER * readings.resolution, readings.usual_noise, readings.excursion / 2
        ):
            return None
        return Pattern(step, f"Every value lay on a grid of {step:.3g}.", first)

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        for signal, values in evidence.signals:
            resolution = evidence.sensors.resolution[evidence.sensors.columns(signal)][evidence.joint]
            step = grid_step(values[evidence.alarm :], resolution) or grid_step(
                values[evidence.aftermath], resolution
            )
            step = step or _few_levels(
                values[evidence.alarm :], evidence.position[evidence.alarm :], resolution
            )
            if evidence.could_alarm(signal, step):
                return MotionPattern(
                    signal, step, f"Every {signal} lay on a grid of {step:.3g}.", evidence.onset
                )
        return None


def _few_levels(values: Array, position: Array, resolution: float) -> float:
    """The step of a grid through zero that is so coarse that the values have hardly changed; else zero."""
    levels, counts = np.unique(values, return_counts=True)
    if not 2 <= len(levels) <= FEW_LEVELS or counts.min() < 2:
        return 0.0
    step = float(np.diff(levels).min())
    on_grid = (abs(levels / step - np.round(levels / step)) < OFF_GRID).all()
    moving = all(np.ptp(position[values == level]) > LEAST_TRAVEL for level in levels)
    return step if on_grid and moving and step > COARSER * resolution else 0.0
