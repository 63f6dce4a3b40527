"""Position jumps where no independent velocity could contradict it."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.detectors.step import Step
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.residuals.consistency import HARDEST
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings
from bench.stream.defects import SLOW_PERIOD

SLOW_MARGIN = 2.0
"""A slow log shows few of its sharpest moves, so later ones may be this many times sharper."""
EXTRA_MARGIN = 1.5
"""A knock on the arm looks much like a small jump, with no velocity to tell them apart."""


@DETECTORS.register("jump")
class Jump(Step):
    """Position jumps off its own smooth course. It stands in where velocity is absent or derived."""

    title = "Jump in position"
    track = "jumps"
    speed = "course"

    @classmethod
    def watched(cls, sensors: SensorModel) -> np.ndarray:
        return sensors.has("position")

    @classmethod
    def least(cls, histories: Sequence[History]) -> Array:
        """A move that begins and ends between two rows looks like a jump, and covers up to a·T²/4.

        In a slow log, any joint may change its speed from row to row as much as any did in the calibration.
        """
        sensors = histories[0].sensors
        least = HARDEST * sensors.period**2 / 4
        for history in histories if sensors.period > SLOW_PERIOD else ():
            rows = history.rows.view(history.rows.latest)
            speeds = (
                np.diff(rows["readings"][:, sensors.columns("position")], axis=0)
                / np.diff(rows["time"])[:, None]
            )
            least = max(least, largest(np.diff(speeds, axis=0)).max() * sensors.period * SLOW_MARGIN)
        return np.full(len(sensors.joints), least / EXTRA_MARGIN)

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        limits = super().calibrate(histories, settings)
        if limits is None:
            return None
        limits[-1] = limits[cls.headline]  # a knock is sharp too, and comes on a quiet joint
        return EXTRA_MARGIN * limits

    def score(self, history: History) -> Array | None:
        rows, derived, overlap = history.rows, self.sensors.derived, self.sensors.step_rows + 2
        blind = rows["blind"][rows.start - overlap : rows.stop - overlap]  # until the parity has taken over
        # Once a velocity has come, the stream is never blind again, so the skipped rows are not missed.
        if not (blind[0] or np.count_nonzero(derived)):
            return None
        return super().score(history) * np.maximum(blind[:, None], derived)
