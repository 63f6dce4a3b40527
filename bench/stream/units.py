"""Checks that a stream can be in SI units at all: seconds, and radians or metres within the arm's range."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.core.findings import Problem
from bench.core.jit import kernel
from bench.core.samples import Array
from bench.stream.expected import Span, Watched

TURN = 2 * math.pi
SLACK = {"revolute": 0.25, "prismatic": 0.05}
"""A joint may pass its limits by so many rad or m: those of a URDF are often soft ones."""
FASTEST = 100.0
"""No joint of an arm moves at this many rad/s or m/s."""
EVIDENCE_ROWS = 20
"""So many rows must be implausible. Fewer are misreads, which the detectors find."""
THROUGHOUT = 0.9
"""A joint that is out of range in this fraction of the rows was never in it."""
OTHER_TIME_UNIT = 200.0
"""Stamps whose steps are this many times longer or shorter than the calibration's are in another unit."""
TIME_UNITS = {"ms": 1e3, "us": 1e6, "ns": 1e9}
MOST_DEGREES = 800.0
"""Larger readings are not degrees: few joints make more than two turns."""


class _Bounds(NamedTuple):
    """Each (J,). A reading is out of range beyond ``middle`` ± ``half``, and wild beyond ±``wild``."""

    middle: Array
    half: Array
    wild: Array
    turns: np.ndarray


_TALLY = np.dtype([(name, float) for name in ("outside", "wild", "fast", "position", "velocity", "since")])


class UnitCheck:
    """Counts the implausible rows of each joint. Its problems name the likely unit, and the cure."""

    def __init__(self, joints: Sequence[str], watched: Watched) -> None:
        self._joints, self._period = joints, watched.period
        self._checked = np.array([joint in watched.spans for joint in joints], bool)
        self._spans = [watched.spans.get(joint, Span()) for joint in joints]
        table = np.array([_bounds(span) for span in self._spans]).reshape(-1, 4).T.copy()
        self._bounds = _Bounds(table[0], table[1], table[2], table[3] > 0)
        self._tallies = np.zeros(len(joints), _TALLY)
        self._rows = 0
        self._stamps = np.zeros(0)

    def add(self, time: Array, rows: Array) -> None:
        """Count the ``rows`` (N, 3, J) of positions, velocities and efforts that the guard has kept."""
        if len(self._stamps) < EVIDENCE_ROWS:
            self._stamps = np.r_[self._stamps, time[: EVIDENCE_ROWS - len(self._stamps)]]
        self._rows += _count(time, rows, self._bounds, self._tallies)

    @property
    def problems(self) -> list[Problem]:
        """The most telling one, if there is any."""
        problem = self._of_time() or self._of_angles() or self._of_range() or self._of_speed()
        return [problem] if problem else []

    def _of_time(self) -> Problem | None:
        steps = np.diff(self._stamps)
        if not self._period or len(self._stamps) < EVIDENCE_ROWS:
            return None
        ratio = float(np.median(steps)) / self._period
        if ratio > OTHER_TIME_UNIT:
            unit = min(TIME_UNITS, key=lambda name: abs(math.log(ratio / TIME_UNITS[name])))
            cure = f"if they are in {unit}, put `time_unit: {unit}` in the profile"
        elif 0 < steps.max() * OTHER_TIME_UNIT < self._period:
            cure = "check `time_unit` in the profile"
        else:
            return None
        apart = f"the stamps are {ratio * self._period:.4g} s apart, not {self._period:.4g} s as calibrated"
        return Problem("time_mismatch", f"{apart}; {cure}", fatal=True)

    def _of_angles(self) -> Problem | None:
        """Several joints make more turns than they can."""
        wild = self._with("wild")
        limited = sum(np.isfinite(self._bounds.half[j]) for j in wild)
        if limited < 2 and len(wild) < max(min(2, len(self._joints)), len(self._joints) / 2):
            return None
        j = max(wild, key=lambda j: abs(self._tallies["position"][j]), default=None)
        return (
            None
            if j is None
            else self._refusal(j, f", and {len(wild) - 1} more joints likewise" * (len(wild) > 1))
        )

    def _of_range(self) -> Problem | None:
        for j in self._with("outside"):
            if self._tallies["outside"][j] >= THROUGHOUT * self._rows:
                return self._refusal(j, "")
            since = float(self._tallies["since"][j])
            cure = "check its sign, its zero and the URDF's limits"
            message = f"{self._reading(j)}, first at t = {since:.3f} s; {cure}"
            return Problem("out_of_range", message, since, int(self._tallies["outside"][j]), fatal=True)
        return None

    def _of_speed(self) -> Problem | None:
        for j in self._with("fast"):
            message = (
                f"the velocity of {self._joints[j]} reads {self._tallies['velocity'][j]:.4g}, which cannot "
                "be rad/s or m/s; if it is in degrees or counts, give `scale` in the profile, and if "
                "negative speeds are read as unsigned, mend the driver"
            )
            return Problem("velocity_mismatch", message, fatal=True)
        return None

    def _with(self, tally: str) -> list[int]:
        return np.flatnonzero((self._tallies[tally] >= EVIDENCE_ROWS) & self._checked).tolist()

    def _reading(self, j: int) -> str:
        span, value = self._spans[j], self._tallies["position"][j]
        unit = "m" if span.type == "prismatic" else "rad"
        bounds = f"outside its range of {span.lower:.3g} to {span.upper:.3g} {unit}"
        why = bounds if np.isfinite(span.lower) else "too many turns for radians"
        return f"the position of {self._joints[j]} reads {value:.4g}, {why}"

    def _refusal(self, j: int, others: str) -> Problem:
        span, value = self._spans[j], abs(self._tallies["position"][j])
        if self._tallies["wild"][j] < EVIDENCE_ROWS:
            cure = "give its `offset` or `scale` in the profile, or correct the limits in the URDF"
        elif span.type == "prismatic":
            cure = "if it is in millimetres or counts, give `position_unit` or `scale` in the profile"
        elif value < MOST_DEGREES:
            cure = "if the log is in degrees, put `position_unit: deg` in the profile"
        else:
            cure = (
                "if the log is in encoder counts, put `scale: {position: RADIANS_PER_COUNT}` in the profile"
            )
        cure += "" if span.type else "; if the joints do turn so far, put `position_unit: rad` there"
        return Problem("position_mismatch", f"{self._reading(j)}{others}; {cure}", fatal=True)


def _bounds(span: Span) -> tuple[float, float, float, bool]:
    if not np.isfinite(span.upper - span.lower):
        return 0.0, np.inf, 2 * TURN, False
    slack, furthest = SLACK.get(span.type, 0.0), max(-span.lower, span.upper)
    middle, half = (span.lower + span.upper) / 2, (span.upper - span.lower) / 2
    return middle, half + slack, max(furthest, TURN) + slack, span.type == "revolute"


@kernel(allocates=False)
def _count(time: Array, rows: Array, bounds: _Bounds, tallies: np.ndarray) -> int:
    """Add to the tallies, and return how many rows have a position.

    A revolute joint is in range if it is so a turn away, because drivers differ in where they wrap.
    """
    position, velocity, count = rows[:, 0], rows[:, 1], 0
    for row in range(len(time)):
        placed = False
        for j in range(len(tallies)):
            placed |= not math.isnan(position[row, j])
            tally, off = tallies[j], abs(position[row, j] - bounds.middle[j])
            wild = abs(position[row, j]) > bounds.wild[j]
            outside = off > bounds.half[j] and (
                wild or not bounds.turns[j] or abs(off - TURN) > bounds.half[j]
            )
            if wild or outside:
                tally.since = time[row] if outside and not tally.outside else tally.since
                tally.outside += outside
                tally.wild += wild
                if abs(position[row, j]) >= abs(tally.position):
                    tally.position = position[row, j]
            if abs(velocity[row, j]) > FASTEST:
                tally.fast += 1
                tally.velocity = velocity[row, j]
        count += placed
    return count
