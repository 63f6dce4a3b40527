"""What the detectors that compare the efforts or the wrench with the load model have in common."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.causes.contact import Contact
from bench.diagnosis.detector import REVIEWS, Detector
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.loads import NEAR_LIMIT, LoadInquiry
from bench.diagnosis.isolation.pushes import LONGEST_PUSH
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import LoadModel

THOROUGH = (*REVIEWS[1:2], 0.8, REVIEWS[2], LONGEST_PUSH + 0.1, *REVIEWS[3:])
"""Seconds after an alarm at which every cause is weighed again."""
WATCH_SECONDS = 2.0
"""After that, a fault that lasts is checked this often for its end."""


def latest_windows(histories: Sequence[History], track: str) -> Array:
    """One track of the windows of a calibration's runs, end to end."""
    return np.concatenate([history.windows[track][history.windows.latest] for history in histories])


class LoadDetector(Detector):
    """Leaves the cause to `bench.diagnosis.isolation.loads`.

    Attributes:
        span: Over how many windows it takes its mean.
    """

    span: ClassVar[int]
    quiet = 0.06
    repeat = 0.5
    retry = 0.04
    patience = 3.0
    memory = 3.0
    together = 0.5
    reviews_others = True

    @staticmethod
    def effort_model(histories: Sequence[History]) -> LoadModel | None:
        """The calibration's load model, if it describes any effort."""
        loads = histories[0].loads
        return loads if loads and loads.gain.any() else None

    def tolerance(self, history: History, now: int) -> Array:
        """The limit in force on each column of the loads at the row ``now``, shape (J + 6,)."""
        limits = history.windows_until(now, 1)["limit"][-1]
        return np.where(limits > 0, limits, np.inf)

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        return self._inquiry(history, alarm, now, ()).first_look(decide=last_chance)

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        age, rows = now - alarm.row, map(self.sensors.rows, THOROUGH)
        thorough = age in rows or (alarm.urgent and age < self.sensors.rows(THOROUGH[-1]))
        named = isolation.joints if isolation.removable or isolation.certain else ()
        return self._inquiry(history, alarm, now, named).second_look(isolation, thorough)

    def next_review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> int | None:
        rows = [alarm.row + self.sensors.rows(seconds) for seconds in THOROUGH]
        if isolation.kind == Contact.kind:
            if isolation.end is not None:
                return None
            rows.append(now + history.window_rows - (now - alarm.row) % history.window_rows)
        elif isolation.removable and isolation.end is None:
            rows.append(max(now, rows[-1]) + self.sensors.rows(WATCH_SECONDS))
        return min((row for row in rows if row > now), default=None)

    def _inquiry(self, history: History, alarm: Alarm, now: int, named: tuple[str, ...]) -> LoadInquiry:
        signal, scores = self.signals[0], abs(self.score_at(now))
        near = [
            index
            for index, (_, name) in enumerate(self.channels)
            if scores[index] > NEAR_LIMIT or name in named
        ]
        raised = sorted(alarm.channels, key=lambda index: -scores[index]) if not named else alarm.channels
        first = len(self.sensors.joints) if signal == "wrench" else 0
        suspects = [first + index for index in dict.fromkeys([*raised, *near])]
        return LoadInquiry(history, alarm, now, signal, suspects, self.tolerance(history, now), self.span)
