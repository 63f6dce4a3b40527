"""The recent past of a stream, with the residuals that the detectors share."""

from collections.abc import Iterator

import numpy as np

from bench.core.buffer import RollingBuffer, Tracks
from bench.core.jit import kernel
from bench.core.samples import JOINT_SIGNALS, Array, Samples
from bench.diagnosis.residuals import windows
from bench.diagnosis.residuals.loads import WRENCH, LoadModel
from bench.diagnosis.residuals.motion import MotionResiduals
from bench.diagnosis.residuals.sensors import WINDOW_SECONDS, SensorModel
from bench.identification.friction import dahl_states
from bench.identification.observations import CREEP

KEEP_SECONDS = 11.0
"""The longest look back: a slow alarm's window, and the reviews that follow it."""
STALE_WRENCH = 0.25
"""A wrench that is older than this many seconds is unavailable."""
LONGEST_CHUNK = 4096
"""Longer blocks are worked through in chunks of this many rows, which stay in the processor's cache."""
HARD_STOP = 1.0
"""An acceleration that exceeds the calibration's usual one by this many rad/s² or m/s² is a jolt."""
ROUGH_WINDOWS = 12
"""Roughness is judged as a mean over half a second."""
MOTION = ("speed", "acceleration", "direction", "rest", "excess_acceleration")


class History:
    """Turns blocks of samples into two buffers. ``age`` counts from the start of a segment in both.

    The buffer ``rows`` has one row for each sample:

    - ``time``, ``age``, ``starts`` (rows before it are lost) and ``blind`` (no velocity so far);
    - ``readings`` (C,), laid out as `SensorModel` says. The wrench in it is `delay` rows old, which lets it
      arrive late and in any cutting. All zeros mean that it is unavailable;
    - the tracks of `MotionResiduals`;
    - ``direction`` (J,), which is Dahl's friction state while the joint moves, and zero while it rests.

    The buffer ``windows`` has one row for every 40 ms. It describes the arm as it was `delay` rows before:

    - ``row``, the stream's row that completed it, and ``age``;
    - means of ``readings``, ``parity``, and the tracks in `MOTION` (J,);
    - for the efforts and the wrench (J + 6,): ``roughness``, ``predicted``, ``residual``, and ``slack``,
      by how much the prediction may be off; for the wrench alone, its ``tare``;
    - for the same, from the detectors of sudden changes: their ``baseline``, ``limit`` and ``score``;
    - the effects of a ``payload`` (J + 6, 10), which are known only where ``payload_row`` is ``row``.

    Args:
        sensors: How the sensors behave.
        loads: What predicts the efforts and the wrench, once it is known.
        room: The most rows that one `append` may bring. Default: as many as are kept.
    """

    def __init__(self, sensors: SensorModel, loads: LoadModel | None = None, room: int | None = None) -> None:
        self.sensors, self.loads = sensors, loads
        count, joints, loaded = len(sensors.joints), (len(sensors.joints),), (len(sensors.joints) + 6,)
        self.window_rows = sensors.rows(WINDOW_SECONDS)
        self._with_wrench = bool(sensors.has("wrench").any())
        self._one_pose = bool(sensors.idle.all())
        self.delay = 2 * self.window_rows if count and self._with_wrench else 0
        keep = sensors.rows(KEEP_SECONDS) + 4 * self.window_rows + 4
        self.room = room or keep
        both = {"age": (), "readings": (sensors.width,), "parity": joints, "speed": joints}
        own = {"time": (), "starts": (), "direction": joints}
        self.rows = RollingBuffer(keep, self.room, both | own | MotionResiduals.tracks(count))
        self.windows = RollingBuffer(
            keep // self.window_rows + 1,
            self.room // self.window_rows + 1,
            {**both, "row": (), "tare": (6,), "payload": (count + 6, 10), "payload_row": ()}
            | dict.fromkeys(MOTION, joints)
            | dict.fromkeys(
                ("roughness", "predicted", "residual", "slack", "baseline", "limit", "score"), loaded
            ),
        )
        self.rows["time"][:] = -1e30  # so that no wrench belongs to the rows before the first
        self.rows["blind"][:] = 1
        self._motion = MotionResiduals(sensors)
        self._columns = [sensors.columns(signal) for signal in JOINT_SIGNALS]
        self._wrench_time, self._wrench = np.full(1, -np.inf), np.zeros((1, 6))
        self._age = 0
        self._friction_state, self._friction_row = np.zeros(count), 0

    def absorb(self, samples: Samples, starts: np.ndarray, restarts: bool) -> Iterator[None]:
        """Add a piece from the stream's intake, and pause after each chunk, which is then the latest rows."""
        if restarts:
            self.restart()
        if samples.wrench is not None and len(samples.wrench):
            self.hear_wrench(samples.stamps("wrench"), samples.wrench)
        chunk = min(self.room, LONGEST_CHUNK)
        for first in range(0, len(samples), chunk):
            rows = slice(first, first + chunk)
            self.append(samples if len(samples) <= chunk else samples.take(rows, slice(0)), starts[rows])
            yield

    def append(self, block: Samples, starts: np.ndarray) -> None:
        """Add the joint rows of a block. ``starts`` (N,) marks each row before which the stream broke."""
        rows = self.rows
        new = rows.extend(len(block))
        time, readings = rows["time"], rows["readings"]
        time[new], rows["starts"][new] = block.time, starts
        rows["age"][new] = np.arange(self._age, self._age + len(block))
        self._age += len(block)
        for columns, values in zip(
            self._columns, (block.position, block.velocity, block.effort), strict=True
        ):
            readings[new, columns] = np.nan if values is None else values
        if self._with_wrench:
            stamps = time[new.start - self.delay : new.stop - self.delay]
            _hold_wrench(stamps, self._wrench_time, self._wrench, readings[new])
        self._motion.update(rows)
        self._close_windows()

    def restart(self) -> None:
        """Begin a new segment: no window reaches back past this point."""
        self._age = 0

    def hear_wrench(self, time: Array, wrench: Array) -> None:
        """Queue wrench rows for the joint rows that follow."""
        # Where the clock was rewound, the stamps ahead of it belong to a segment that has ended.
        kept = int(self._wrench_time.searchsorted(time[0]))
        oldest = self.rows["time"][self.rows.stop - self.delay - 1]
        spent = int(self._wrench_time[:kept].searchsorted(oldest)) - 1
        first = max(0, spent, kept - 2 * self.room) if kept == len(self._wrench_time) else max(0, kept - 1)
        self._wrench_time = np.concatenate([self._wrench_time[first:kept], time])
        self._wrench = np.concatenate([self._wrench[first:kept], wrench])

    @property
    def now(self) -> int:
        """The stream's latest row."""
        return self.rows.stop - 1 + self.rows.offset

    def rows_until(self, row: int, count: int) -> Tracks:
        """Up to ``count`` rows that end at the stream's ``row``, all in one segment."""
        return self.rows.ending(row - self.rows.offset, count)

    def windows_until(self, row: int, count: int) -> Tracks:
        """Up to ``count`` windows that were complete at the stream's ``row``, all in one segment."""
        last = np.searchsorted(self.windows["row"][: self.windows.stop], row, side="right") - 1
        return self.windows.ending(int(last), count)

    def moving_means(self, track: str, count: int, back: int = 0) -> Array:
        """For each of the latest windows, a track's mean over ``count`` windows that end ``back`` earlier."""
        buffer = self.windows
        return windows.moving_means(buffer[track], buffer["age"], buffer.start, buffer.stop, count, back)

    def _close_windows(self) -> None:
        rows, buffer, size = self.rows, self.windows, self.window_rows
        # The first window starts late enough for every track to have its look back within the segment.
        waited = self._age - (rows.stop - rows.start) - (self.delay + 2 * size)
        lasts = np.arange(rows.start + max(-waited, -waited % size), rows.stop, size)
        new = buffer.extend(len(lasts))
        if not len(lasts):
            return
        delayed, efforts = lasts - self.delay, self._columns[2].start
        buffer["row"][new], buffer["age"][new] = lasts + rows.offset, (waited + lasts - rows.start) // size
        buffer["parity"][new] = windows.average(rows["parity"], delayed, size)
        motion = windows.summarise_motion(
            rows["time"], rows["speed"], rows["excess_acceleration"], delayed, size, self.sensors.period
        )
        for name, values in zip(MOTION, motion, strict=True):
            buffer[name][new] = values
        buffer["readings"][new] = windows.average(rows["readings"], delayed, size)
        buffer["roughness"][new] = windows.roughness(rows["readings"], efforts, delayed, size)
        if self._with_wrench:
            self._close_wrench(new, lasts)
        if self.loads:
            self.predict(self.loads)

    def _close_wrench(self, new: slice, lasts: np.ndarray) -> None:
        first = int(lasts[0]) - self.window_rows - 1
        wrench = self.rows["readings"][first : lasts[-1] + 1, WRENCH].copy()
        windows.blank_unavailable(wrench)
        self.windows["readings"][new, WRENCH] = windows.average(wrench, lasts - first, self.window_rows)
        self.windows["roughness"][new, WRENCH] = windows.roughness(wrench, 0, lasts - first, self.window_rows)
        # A wrench that stands still while the arm moves is an old one, held until the next comes.
        if len(held := np.flatnonzero(~self.windows["roughness"][new, WRENCH].any(axis=1)) + new.start):
            self.windows["readings"][held[(self.windows["rest"][held] < 1).any(axis=1)], WRENCH] = np.nan

    def predict(self, loads: LoadModel) -> None:
        """Fill in the predicted efforts and wrench of the latest windows, and their residuals."""
        buffer, new = self.windows, self.windows.latest
        if loads.presliding.any():
            self._track_friction(loads.presliding)
        buffer["predicted"][new], buffer["slack"][new] = loads.predict(buffer.view(new), self._one_pose)
        buffer["residual"][new] = buffer["readings"][new, self._columns[2].start :] - buffer["predicted"][new]

    def _track_friction(self, presliding: Array) -> None:
        """Bring Dahl's state up to date. A joint at rest may hold any friction, which the slack covers."""
        rows, buffer = self.rows, self.windows
        first, self._friction_row = max(self._friction_row - rows.offset, 1), self.now + 1
        speed = rows["speed"][first : rows.stop]
        states = dahl_states(rows["time"][first - 1 : rows.stop], speed, presliding, self._friction_state)
        rows["direction"][first : rows.stop] = states * (abs(speed) >= 2 * CREEP)
        lasts = buffer["row"][buffer.latest].astype(np.int64) - rows.offset - self.delay
        buffer["direction"][buffer.latest] = windows.average(rows["direction"], lasts, self.window_rows)


@kernel(allocates=False)
def _hold_wrench(stamps: Array, wrench_time: Array, wrench: Array, readings: Array) -> None:
    """Give each row of ``readings`` the latest wrench at its stamp, or zeros if that one is stale."""
    latest = 0
    for row in range(len(stamps)):
        while latest > 0 and wrench_time[latest] > stamps[row]:
            latest -= 1
        while latest + 1 < len(wrench_time) and wrench_time[latest + 1] <= stamps[row]:
            latest += 1
        stale = abs(stamps[row] - wrench_time[latest]) > STALE_WRENCH
        for axis in range(6):
            readings[row, axis - 6] = 0.0 if stale else wrench[latest, axis]
