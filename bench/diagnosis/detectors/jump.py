"""Position jumps where no independent velocity could contradict it."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.detectors.step import Step
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings

EXTRA_MARGIN = 1.5
"""A knock on the arm looks much like a small jump, with no velocity to tell them apart."""


@DETECTORS.register("jump")
class Jump(Step):
    """Position jumps off its own smooth course. It stands in where velocity is absent or derived."""

    title = "Jump in position"
    track = "jumps"

    @classmethod
    def watched(cls, sensors: SensorModel) -> np.ndarray:
        return sensors.has("position")

    @classmethod
    def least(cls, sensors: SensorModel) -> Array:
        return np.zeros(len(sensors.joints))

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        limits = super().calibrate(histories, settings)
        return None if limits is None else EXTRA_MARGIN * limits

    def score(self, history: History) -> Array | None:
        rows, derived, overlap = history.rows, self.sensors.derived, self.sensors.step_rows + 2
        blind = rows["blind"][rows.start - overlap : rows.stop - overlap]  # until the parity has taken over
        # Once a velocity has come, the stream is never blind again, so the skipped rows are not missed.
        if not (blind[0] or derived.any()):
            return None
        return super().score(history) * np.maximum(blind[:, None], derived)
