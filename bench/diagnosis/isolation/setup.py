"""Finds a joint whose position and velocity are both set up wrongly, which only the loads can show.

Each possible mistake is undone in turn: a wrong sign or gear ratio, two joints swapped, or one coupled to its
neighbour. It is named if the efforts and the wrench then fit their model down to the noise, and if neither a
shifted zero, a weak drive nor an effort's offset explains them nearly as well.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bench.core.findings import Problem
from bench.core.samples import Array
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.residuals.agreement import disagreements
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import EFFORTS, WRENCH

WINDOWS = 60
"""The loads are compared in up to this many windows."""
MISFIT = 6.0
"""Nothing is looked for unless the χ² for each value is above this, and a mistake must bring it below."""
THROUGHOUT = 0.33
"""A mistake shows in at least this fraction of the windows. A push does not, and is spared the search."""
LEFT = 0.1
"""A mistake may leave this fraction of the χ²..."""
LEAD = 2.0
"""...and the best fault of one joint must leave this many times more."""
STEPS = 4
NUDGE = 1e-3
"""The Gauss-Newton steps that fit a mistake's size, and their finite difference."""
LEAST_ERROR = 0.03
"""A ratio that is nearer to 1 than this, or a smaller coupling, is no mistake of the set-up."""
STILL = 0.1
"""A joint must travel this far, in rad or m, to tell a wrong ratio from a wrong zero."""
FIRST_SECONDS, SPAN_SECONDS = 3.0, 10.0
"""The set-up is checked early, and then over each span. The first whole span may overrule the early look."""
LOAD_SPANS = 3
"""The loads are searched in so many spans at most, and only until every joint has moved in one."""
PARTED = 0.01
"""The signals' agreement is checked in their place if a parity has moved this many rad or m."""


class SetupCheck:
    """Looks for other units, and for swapped, coupled or inverted joints.

    Attributes:
        problems: The mistake, once there is one.
    """

    def __init__(self, history: History) -> None:
        self.problems: list[Problem] = []
        self._history, self._span = history, history.sensors.rows(SPAN_SECONDS)
        self._checked, self._due = 0, history.sensors.rows(FIRST_SECONDS)
        self._moved = np.zeros(len(history.sensors.joints), bool)

    def advance(self) -> None:
        """Make the checks that the history's latest rows have made due."""
        while self._due <= self._history.now:
            self._check(self._due)
            self._due = (self._due // self._span + 1) * self._span

    def finish(self) -> None:
        """Check the rest, because the stream has ended."""
        if self._history.now > self._checked:
            self._check(self._history.now)

    def _check(self, row: int) -> None:
        history, sensors = self._history, self._history.sensors
        settled, self._checked = self._checked >= self._span, row
        windows = history.windows_until(row, sensors.windows(SPAN_SECONDS))
        if (self.problems and settled) or not len(windows["row"]):
            return
        wrong = None
        if np.ptp(windows["parity"], axis=0).max(initial=0) > PARTED:
            wrong = next((each.message for each in disagreements([windows], sensors) if each.of_setup), None)
        elif row <= LOAD_SPANS * self._span and not self._moved.all():
            evidence = LoadEvidence(history, "effort", row, len(windows["row"]))
            wrong = setup_mistake(evidence)
            self._moved |= (np.ptp(evidence.motion[0], axis=0) > STILL) & (row >= self._span)
        self.problems = [Problem("setup_mismatch", wrong, fatal=True)] if wrong else []


class _Trial(NamedTuple):
    chi2: float
    words: str


def setup_mistake(evidence: LoadEvidence) -> str | None:
    """What is wrong with the log and how to cure it, if a joint's set-up explains the loads."""
    if not evidence.has_dynamics or not evidence.weight.any():
        return None
    loads = _Loads(evidence)
    misfits = np.square(loads.residual(loads.identity)).reshape(loads.weight.shape).sum(axis=1)
    count, nominal = np.count_nonzero(loads.weight), misfits.sum()
    if nominal < MISFIT * count or np.quantile(misfits, 1 - THROUGHOUT) * len(misfits) < LEFT * nominal:
        return None
    best = min(_mistakes(loads), default=_Trial(np.inf, ""))
    if best.chi2 > min(MISFIT * count, LEFT * nominal) or min(_faults(loads)) < LEAD * best.chi2:
        return None
    return best.words or None


class _Loads:
    """The loads' residual if the true joint values were ``matrix`` times the logged ones."""

    def __init__(self, evidence: LoadEvidence) -> None:
        picked = slice(None, None, math.ceil(len(evidence) / WINDOWS))
        self.joints, self.identity = evidence.sensors.joints, np.eye(len(evidence.sensors.joints))
        self.weight, self.measured = evidence.weight[picked], evidence.measured[picked]
        self._windows = {name: np.nan_to_num(track[picked]) for name, track in evidence.windows.items()}
        self._model = evidence.loads
        self.measured[:, WRENCH] = self._windows["readings"][:, WRENCH]
        self.moving = np.flatnonzero(np.ptp(evidence.motion[0], axis=0) > STILL).tolist()

    def residual(self, matrix: Array, zero: Array | float = 0.0, efforts: Array | None = None) -> Array:
        """In units of its noise. ``zero`` is added to the positions; ``efforts`` multiplies the efforts."""
        count, windows, measured = len(matrix), dict(self._windows), self.measured.copy()
        windows["readings"] = windows["readings"].copy()
        windows["readings"][:, :count] = windows["readings"][:, :count] @ matrix.T + zero
        strongest = np.sign(matrix) * (abs(matrix) == abs(matrix).max(axis=1, keepdims=True))
        for name, mixing in (("speed", matrix), ("acceleration", matrix), ("direction", strongest)):
            windows[name] = windows[name] @ mixing.T
        if efforts is not None:
            measured[:, :count] = measured[:, :count] @ efforts.T
        residual, trust = measured - self._model.predict(windows)[0], self.weight[:, WRENCH] ** 2
        residual[:, WRENCH] -= (trust * residual[:, WRENCH]).sum(axis=0) / (trust.sum(axis=0) + 1e-30)
        return (residual * self.weight).ravel()

    def chi2(self, matrix: Array, efforts: Array | None = None) -> float:
        return float(np.square(self.residual(matrix, efforts=efforts)).sum())

    def mixed(self, joint: int, source: int, size: float) -> Array:
        """The residual if ``size`` times the motion of ``source`` is added to that of ``joint``."""
        return self.residual(self.identity + size * self.unit(joint, source))

    def shifted(self, joint: int, size: float) -> Array:
        return self.residual(self.identity, zero=size * self.identity[joint])

    def weakened(self, joint: int, size: float) -> Array:
        return self.residual(self.identity, efforts=self.identity + size * self.unit(joint, joint))

    def unit(self, row: int, column: int) -> Array:
        return np.outer(self.identity[row], self.identity[column])


def _mistakes(loads: _Loads) -> Iterator[_Trial]:
    identity, joints = loads.identity, loads.joints
    for j in loads.moving:
        inverted = identity - 2 * loads.unit(j, j)
        for efforts, signals in ((None, "position and velocity"), (inverted, "three signals")):
            words = f"{joints[j]} is inverted: the loads fit only if its {signals} change sign"
            yield _Trial(loads.chi2(inverted, efforts), f"{words}; give it a `scale` of -1 in the profile")
        chi2, error = _fitted(partial(loads.mixed, j, j))
        words = (
            f"the gear ratio of {joints[j]} is wrong: the loads fit only if it moved {1 + error:.3g} times "
            "as far; give it that `scale` in the profile"
        )
        yield _Trial(chi2, words if abs(error) > LEAST_ERROR else "")
        for k in {j - 1, j + 1} & set(range(len(joints))):
            chi2, share = _fitted(partial(loads.mixed, k, j))
            words = (
                f"{joints[k]} is coupled to {joints[j]}: the loads fit only if {share:.2g} times the motion "
                f"of {joints[j]} is added to it; have the driver report the joints' angles, not the motors'"
            )
            yield _Trial(chi2, words if abs(share) > LEAST_ERROR else "")
    for j, k in combinations(range(len(joints)), 2):
        swapped = identity - loads.unit(j, j) - loads.unit(k, k) + loads.unit(j, k) + loads.unit(k, j)
        words = f"{joints[j]} and {joints[k]} are swapped: the loads fit only if they change places"
        chi2 = min(loads.chi2(swapped), loads.chi2(swapped, swapped))
        yield _Trial(chi2, f"{words}; correct their order in the driver, or under `joints` in the profile")


def _faults(loads: _Loads) -> Iterator[float]:
    """The χ² that a shifted zero, a drive of another strength, or an effort's offset leaves on each joint."""
    residual = loads.residual(loads.identity).reshape(loads.weight.shape)
    for j, weight in enumerate(loads.weight[:, EFFORTS].T):
        yield float(np.square(residual).sum() - (weight @ residual[:, j]) ** 2 / (weight @ weight + 1e-30))
        yield _fitted(partial(loads.shifted, j))[0]
        yield _fitted(partial(loads.weakened, j))[0]


def _fitted(residual_at: Callable[[float], Array]) -> tuple[float, float]:
    """The least χ² that Gauss-Newton steps from zero reach, and the size at which they do."""
    size, residual = 0.0, residual_at(0.0)
    for _ in range(STEPS):
        slope = (residual_at(size + NUDGE) - residual) / NUDGE
        step = float(np.clip(-(slope @ residual) / (slope @ slope + 1e-30), -0.5, 0.5))
        size, before, residual = size + step, residual @ residual, residual_at(size + step)
        if residual @ residual > (1 - LEFT) * before:
            break
    return float(residual @ residual), size
