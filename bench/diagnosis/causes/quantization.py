"""A sensor has lost resolution."""

import numpy as np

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
            if evidence.could_alarm(signal, step):
                return MotionPattern(
                    signal, step, f"Every {signal} lay on a grid of {step:.3g}.", evidence.onset
                )
        return None
