"""A joint's Coulomb friction has risen, by less than the other tests of the effort can see."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bench.core.jit import kernel, subroutine
from bench.core.samples import Array
from bench.diagnosis.causes import friction
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.isolation.alarms import GOOD_FIT, MOTION_SIGNALS, Alarm, Isolation
from bench.diagnosis.load_detector import LoadDetector, latest_windows
from bench.diagnosis.residuals.history import HARD_STOP, History
from bench.diagnosis.residuals.loads import COULOMB, EFFORTS
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings
from bench.identification.regression import ALIKE, rms

MEMORY_WINDOWS = 1500
"""The fit forgets with a time constant of a minute of the joint's motion."""
RECENT_WINDOWS = 150
"""What it leaves is followed with one of 6 s."""
ONSETS, ONSET_WINDOWS = 21, 25
"""A rise may be as old as the memory, or have begun at any of the last 20 seconds of the joint's motion."""
FEWEST_WINDOWS = 100
"""It must have lasted for 4 s of motion, since a joint sticks and slips as it starts or stops."""
LEAST_INFORMATION = 15.0
"""So many windows' worth must be left once the other terms are taken out, or one outlier would decide."""
SLIDING = 0.9
"""A window counts if Dahl's state is beyond this."""
CORRELATED = 2.0
"""The residual's errors last for a few windows, so they add up as white noise this many times as strong."""
VISCOUS_DOUBT = 0.17
"""The standard deviation of the viscous friction, as a share of itself. It follows the temperature."""
USUAL_RISE = 0.11
"""Between days and motions, a healthy UR10e's Coulomb friction differed by up to this share."""
USUAL_SIGMAS = 1.75
"""The standard errors that a healthy joint's rise is taken to reach, whatever the calibration showed."""
LOAD_SHARE = 0.1
"""A loaded joint varies more, so its friction is taken at this share of its RMS effort."""
PEAK_SHARE = 0.7
"""The calibration's peak is already that of many onsets, so it counts for this share of the margin."""
ENOUGH_SECONDS = 120.0
"""If a joint moved for less in the calibration, or the joints did on average, its least rise is widened by
the root of the ratio. The others' motion loads it too."""
TRANSITION = 1.0
"""Until the fit has found a rise, it leaves up to this share of it too."""
OTHER_TROUBLE = 1.3
"""If the fit leaves this many times the calibration's most on some joint, more than friction has changed."""

# The rows of the limits, ...
LEAST_RISE, NOISE, SIGMAS, MOST_LEFT = range(4)
# ... what the fit gives for each window, ...
SCORE, RISE, ERROR, LEFT = range(4)
# ... and its terms.
OFFSET, VISCOUS, DIRECTION, RESIDUAL = range(4)


class Slides(NamedTuple):
    """What the test reads of the latest windows. `History` describes them."""

    direction: Array
    speed: Array
    residual: Array
    score: Array
    excess_acceleration: Array


@DETECTORS.register("friction")
class Friction(LoadDetector):
    """The effort's residual has followed the direction of motion since some onset.

        residual = offset + a·viscous + rise·direction·[after the onset]
        score = max over onsets of rise / max(least rise, sigmas·standard error)

    This is a window-limited generalised likelihood ratio test (Willsky and Jones, 1976). The offset and the
    change of viscous friction, which a cold arm has, are fitted on the time before the onset too. A fall of
    friction is left alone, since that is what warming up does.

    Its limits are the least rise, the residual's RMS, the sigmas, and the most that the fit may leave.
    """

    signals = ("effort",)
    limit_rows = 4
    span = ALIKE
    quiet = repeat = 2.0
    patience = 0.0

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        count = len(sensors.joints)
        self._sums, self._recent = np.zeros((count, ONSETS, RESIDUAL, RESIDUAL + 1)), np.zeros((count, 3))
        self._fitted_rows, self._fits = np.full(1, -1.0), np.zeros((1, count, 4))

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        if (loads := cls.effort_model(histories)) is None:
            return None
        sensors = histories[0].sensors
        slides = (abs(latest_windows(histories, "direction")) > SLIDING) & (loads.gain != 0)
        sliding = np.where(slides, latest_windows(histories, "residual")[:, EFFORTS], np.nan)
        tried = np.isfinite(sliding).sum(axis=0)
        efforts = rms(latest_windows(histories, "predicted")[:, EFFORTS])
        if not (tried > FEWEST_WINDOWS).any():
            return None
        usual = USUAL_RISE * loads.coulomb(LOAD_SHARE * efforts)
        least = np.maximum(settings.margin * usual, settings.effort_floor * efforts)
        # A score against these is in standard errors, for the rises that are large enough to matter.
        trial = np.array(np.broadcast_arrays(least / settings.margin**2, rms(sliding) + 1e-30, 1, np.inf))
        fits = np.concatenate([cls(sensors, trial)._fit(history) for history in histories])
        sigmas = settings.margin * np.maximum(PEAK_SHARE * largest(fits[..., SCORE]), USUAL_SIGMAS)
        shown = np.clip(tried, 1, tried[loads.gain != 0].mean())
        widening = np.sqrt(np.maximum(sensors.windows(ENOUGH_SECONDS) / shown, 1))
        limits = [least * widening, trial[NOISE], sigmas, OTHER_TROUBLE * largest(fits[..., LEFT])]
        return np.where(tried > FEWEST_WINDOWS, limits, np.inf)

    def score(self, history: History) -> Array:
        fits = self._fit(history)
        self._fitted_rows = np.r_[self._fitted_rows[-1], history.windows["row"][history.windows.latest]]
        self._fits = np.concatenate([self._fits[-1:], fits])
        explained = fits[..., LEFT] <= np.hypot(self.limits[MOST_LEFT], TRANSITION * fits[..., RISE])
        return fits[..., SCORE] * explained.all(axis=1, keepdims=True)

    def tolerance(self, history: History, now: int) -> Array:
        limits = super().tolerance(history, now)
        limits[EFFORTS] = self.limits[LEAST_RISE]
        return limits

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        names = self.names(alarm.channels[:1])
        if any(each.signal in MOTION_SIGNALS or each.joints in ((), names) for each in alarm.others):
            return None  # the fit cannot take another fault out
        worn = Isolation("effort", names, friction.Friction.kind, fit=GOOD_FIT, removable=True)
        return self.review(history, alarm, worn, now)

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        """The size follows the fit while that passes its limit. Only a plainly better cause replaces it."""
        if isolation.onset is not None:
            return super().review(history, alarm, isolation, now)
        if plain := self._inquiry(history, alarm, now, isolation.joints).plain_cause():
            return plain
        window = max(int(self._fitted_rows.searchsorted(now, side="right")) - 1, 0)
        fit = self._fits[window, alarm.channels[0]]
        if isolation.size and fit[SCORE] <= 1:
            return isolation
        size, error = float(fit[RISE]), float(fit[ERROR])
        return replace(
            isolation, size=(size,), uncertainty=(error,), evidence=friction.WORDS.format(size=size)
        )

    def _fit(self, history: History) -> Array:
        """The fit after each of the latest windows, shape (F, J, 4)."""
        assert history.loads is not None
        buffer, loads = history.windows, history.loads
        tracks = Slides(*(buffer[name][buffer.latest] for name in Slides._fields))
        fits = np.zeros((*tracks.speed.shape, 4))
        _follow(tracks, loads.gain, loads.drives, self.limits, self._sums, self._recent, fits)
        return fits


@kernel(allocates=False)
def _follow(
    tracks: Slides, gain: Array, drives: Array, limits: Array, sums: Array, recent: Array, fits: Array
) -> None:
    """Fill in the ``fits`` (F, J, 4) of the windows in which each joint slides.

    ``sums`` (J, ONSETS, 3, 4) holds the sums of the terms' products since each onset. ``recent`` (J, 3) holds
    the count of windows, and the running means of one and of the square that the fit leaves.
    """
    for window in range(len(fits)):
        for j in range(len(gain)):
            if abs(tracks.score[window, j]) > 1:  # a sudden change is another event, so the fit begins anew
                recent[j, 0] = 0
            direction, speed = tracks.direction[window, j], tracks.speed[window, j]
            residual, noise = tracks.residual[window, j], CORRELATED * limits[NOISE, j]
            calm = tracks.excess_acceleration[window, j] < HARD_STOP
            if not (calm and abs(direction) > SLIDING and math.isfinite(residual + noise)):
                continue
            root = math.copysign(math.sqrt(abs(speed)), speed)
            viscous = drives[j, 0, COULOMB + 2] * speed + drives[j, 0, COULOMB + 3] * root
            terms = (1.0, viscous, direction * math.copysign(1.0, gain[j]), residual)
            _add(sums[j], terms, int(recent[j, 0]))
            fit = fits[window, j]
            left = _best_onset(sums[j], terms, noise, limits[LEAST_RISE, j], limits[SIGMAS, j], fit)
            recent[j, 0] += 1
            recent[j, 1] += (1 - recent[j, 1]) / RECENT_WINDOWS
            recent[j, 2] += (left**2 - recent[j, 2]) / RECENT_WINDOWS
            if recent[j, 1] > ONSET_WINDOWS / RECENT_WINDOWS:
                fit[LEFT] = math.sqrt(recent[j, 2] / recent[j, 1])


@subroutine
def _add(sums: Array, terms: tuple[float, ...], count: int) -> None:
    """Add a window's products to the sums. Those of the first onset go on, and the others take turns."""
    newest = 1 + (count // ONSET_WINDOWS - 1) % (ONSETS - 1) if count % ONSET_WINDOWS == 0 else -1
    for onset in range(ONSETS):
        kept = 0.0 if onset == newest or not count else 1 - 1 / MEMORY_WINDOWS
        for a in range(RESIDUAL):
            for b in range(RESIDUAL + 1):
                sums[onset, a, b] = kept * sums[onset, a, b] + terms[a] * terms[b]


@subroutine
def _best_onset(
    sums: Array, terms: tuple[float, ...], noise: float, least: float, sigmas: float, fit: Array
) -> float:
    """Put the best score and the likeliest rise in ``fit``. Returns what that leaves of the latest window."""
    whole = sums[0]
    # The Cholesky factor of the offset's and the viscous term's Gram matrix, with their priors.
    first = math.sqrt(whole[OFFSET, OFFSET] + CORRELATED**2)
    across = whole[OFFSET, VISCOUS] / first
    second = math.sqrt(whole[VISCOUS, VISCOUS] + (noise / VISCOUS_DOUBT) ** 2 - across**2)
    level = whole[OFFSET, RESIDUAL] / first
    slope = (whole[VISCOUS, RESIDUAL] - across * level) / second
    viscous = slope / second
    offset = (level - across * viscous) / first
    unexplained = _remainder(terms, offset, viscous)
    strongest, left = 0.0, unexplained
    for onset in range(ONSETS):
        since = sums[onset]
        along, steady = (
            _remainder(since[DIRECTION], offset, viscous),
            _remainder(since[OFFSET], offset, viscous),
        )
        if since[OFFSET, OFFSET] < FEWEST_WINDOWS or along <= abs(steady):  # a bias would fit as well
            continue
        on_first = since[DIRECTION, OFFSET] / first
        on_second = (since[DIRECTION, VISCOUS] - across * on_first) / second
        information = since[DIRECTION, DIRECTION] - on_first**2 - on_second**2
        if information < LEAST_INFORMATION:
            continue
        rise, error = along / information, noise / math.sqrt(information)
        fit[SCORE] = max(fit[SCORE], rise / max(least, sigmas * error))
        if rise / error > strongest:
            shared = on_first / first + on_second * (terms[VISCOUS] - across / first) / second
            strongest, left = rise / error, unexplained - rise * (terms[DIRECTION] - shared)
            fit[RISE], fit[ERROR] = rise, error
    return left


@subroutine
def _remainder(terms: Array | tuple[float, ...], offset: float, viscous: float) -> float:
    return terms[RESIDUAL] - offset * terms[OFFSET] - viscous * terms[VISCOUS]
