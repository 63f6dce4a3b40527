"""A gear has play between the motor, where the velocity is read, and the link, where the position is."""

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.motion import CAUSED, MotionEvidence, MotionPattern
from bench.diagnosis.evidence.shapes import outliers

LEAD_SECONDS = 1.0
"""The first crossing began no longer than this before the alarm."""
FLANK = 0.22
"""The parity is at a flank if it is within this fraction of the width from it."""
EXTREME = 0.04
"""The flanks are this quantile of the parity and its opposite, which passes over the bounces."""
ENGAGED, HUNTING = 0.7, 0.5
"""A gear with play is at a flank for at least this fraction of the time, or the second if its servo hunts."""
CLEAR = 8.0
"""The width must be this many times the parity's noise in one row."""
SIGMAS = 4.0
"""A change within this many standard deviations is noise."""
WIDEST = 0.25
"""No gear that still drives has more play than this, in rad or m."""
REVERSAL_SECONDS = 0.25
"""A crossing belongs to a reversal of the joint that is within this long of it."""
LONGEST_CROSSING = 0.3
"""Seconds. A lone crossing that takes longer from flank to flank is a drift that has ended."""
GATHERING = 0.4
"""A crossing gathers speed if it makes less than this fraction of its way in the first half of its time. A
steady force gives a quarter, and a ramp of the sensor's offset a half."""
LAST_ROW = 0.7
"""No row of it makes this fraction of the way. A step after some wandering does."""
ENDS = (0.04, 0.9)
"""A crossing is timed between these fractions of its way."""
COURSE_ROWS = 10
"""The link's course is that of so many rows before a crossing."""
RECOIL = 0.03
"""The motor and the link each make at least this fraction of a crossing's first row, if their inertias are
within a factor of 30."""
SETTING_OFF = 0.5
"""A joint sets off if its speed at the start of a pause is under this fraction of that at its end."""
CALMER = 0.6
"""In a rattle, the link's speed is at most this fraction as rough as the motor's."""
BOUNCE_ROWS, BOUNDED = 6, 0.4
"""Over so many rows, a rattling motor strays by less than this fraction of the variance of a random walk."""
ALTERNATING = 0.8
"""Or its changes correlate this strongly from row to row, with opposite signs. White noise's do by half."""
FEWEST_BURSTS = 3
"""Or it comes in so many bursts, with the gear engaged between them."""
FEWEST_SWINGS = 6
"""A rattle has at least so many swings of half its width or more."""
WIDE_SWING = 0.9
"""The width is this quantile of those swings. The others were cut short, or fell between two samples."""
HUNTING_RATE = 1.5
"""A servo that hunts across the play does so at least this many times a second."""
SWING_ERROR = 0.3
"""A rattle is as fast as the sampling, so its width is known only to this fraction."""
FIT = 0.93
"""A signature that explains more of the parity than this is the better explanation."""


@CAUSES.register("gear_backlash")
class GearBacklash(Cause):
    """position − ∫velocity = ±size/2, with the sign of the torque through the gear

    The parity rests at one of two levels, and takes a few rows to cross when that torque reverses. A fault of
    the encoder would jump in one row. Within the play the servo drives a bare rotor, with gains that suit the
    whole arm, so the motor may also rattle between the flanks.
    """

    kind = "gear_backlash"
    unit = "{position}"
    advice = (
        "With the motor held, rock the link by hand and measure its play; check the gear and its coupling."
    )
    telling = "backlash comes back each time the load on the gear reverses"
    of_plant = True
    motion_precedence = 2

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        if not evidence.has_velocity or np.ptp(evidence.parity) > 2 * WIDEST:
            return None
        return _crossings(evidence) or _rattle(evidence) or _lost_motion(evidence)


def _crossings(evidence: MotionEvidence) -> MotionPattern | None:
    """The parity rests on one flank or the other."""
    sensors = evidence.sensors
    first = max(evidence.alarm - sensors.rows(LEAD_SECONDS), 0)
    parity = evidence.parity[first:]
    low, high = np.quantile(parity, (EXTREME, 1 - EXTREME))
    width = float(high - low)
    if not max(CLEAR * sensors.row_noise[evidence.joint], CAUSED * np.ptp(parity)) < width < WIDEST:
        return None
    # A velocity's filter moves the parity with the acceleration, which must not reach from flank to flank.
    acceleration = np.nan_to_num(np.diff(evidence.velocity[first:])) / sensors.period
    if sensors.filter_error[evidence.joint] * np.ptp(acceleration) > FLANK * width:
        return None
    flank = (parity > high - FLANK * width).astype(int) - (parity < low + FLANK * width)
    engaged = np.flatnonzero(flank)
    turns = np.flatnonzero(np.diff(flank[engaged]))
    crossings = [(first + int(engaged[turn]), first + int(engaged[turn + 1])) for turn in turns]
    least = HUNTING if len(crossings) >= FEWEST_SWINGS else ENGAGED
    if not crossings or np.mean(flank[evidence.alarm - first :] != 0) < least:
        return None
    flanks = [parity[flank == side] for side in (1, -1)]
    pattern = MotionPattern(
        "position",
        float(np.median(flanks[0]) - np.median(flanks[1])),
        f"Position crossed a gap against integrated velocity {len(crossings)} times.",
        min(crossings[0][0], evidence.onset),
        fit=FIT,
        error=float(np.hypot(flanks[0].std(), flanks[1].std())),
    )
    if len(crossings) == 1:
        return _lone_crossing(evidence, pattern, *crossings[0], from_the_middle=not flank[0])
    gradual = [not evidence.is_jump(max(start - 1, 0), stop + 1) for start, stop in crossings]
    reversing = [_at_reversal(evidence, *crossing) for crossing in crossings]
    return pattern if 2 * sum(gradual) > len(gradual) or all(reversing) else None


def _lone_crossing(
    evidence: MotionEvidence, pattern: MotionPattern, start: int, stop: int, from_the_middle: bool
) -> MotionPattern | None:
    """One crossing counts if it moved as two free bodies do, or if it came with a reversal.

    It spans the whole play if the joint reversed, or if the parity came to its start ``from_the_middle``.
    """
    if (stop - start) * evidence.sensors.period > LONGEST_CROSSING:
        return None
    paused = evidence.pause is not None and evidence.pause.signal == "velocity"
    free = not paused and (_recoils(evidence, start, stop) or _gathers_speed(evidence, start, stop))
    pattern = pattern._replace(evidence="The link moved free of its motor until the gear caught it.")
    reversing = _at_reversal(evidence, start, stop)
    if not free:
        sudden = evidence.is_jump(max(start - 1, 0), stop + 1) or _velocity_spiked(evidence, start, stop)
        return pattern if reversing and not sudden else None
    if from_the_middle or reversing:
        return pattern._replace(fit=1.0)
    words = " The load has kept it on that flank, so the size assumes as much play on the other side."
    return pattern._replace(
        size=2 * pattern.size, evidence=pattern.evidence + words, fit=1.0, error=pattern.size
    )


def _recoils(evidence: MotionEvidence, start: int, stop: int) -> bool:
    """Whether the motor and the link left their course in the same row, in opposite directions.

    A faulty sensor leaves it alone, and the controller's answer shows in the other signal one row later.
    """
    steps = np.diff(evidence.parity[: stop + 1], prepend=np.nan)
    steps *= np.sign(evidence.parity[stop] - evidence.parity[start])
    resting = np.flatnonzero(
        steps[: start + 2] < SIGMAS * np.sqrt(2) * evidence.sensors.row_noise[evidence.joint]
    )
    if not len(resting) or not COURSE_ROWS <= (row := int(resting[-1]) + 1) <= stop:
        return False
    if evidence.time[row] - evidence.time[row - 1] > evidence.sensors.longest_step:
        return False
    course = evidence.position[row - COURSE_ROWS : row + 1]
    bends = np.diff(course, 2) * np.sign(evidence.parity[stop] - evidence.parity[start])
    noise = max(bends[:-1].std(), evidence.sensors.stamp_scatter * abs(evidence.speed[row]))
    link, least = bends[-1] - np.median(bends[-4:-1]), max(RECOIL * steps[row], SIGMAS * noise)
    return bool(least < link < steps[row] - least)


def _gathers_speed(evidence: MotionEvidence, start: int, stop: int) -> bool:
    """Whether the parity set off gently and was stopped short, as by an impact."""
    reach = stop - start + 1
    way = evidence.parity[max(start - 3 * reach, 0) : stop + reach + 1]
    way = way - np.median(way[:reach])
    left, arrived = np.flatnonzero(way / way[-1] < ENDS[0]), np.flatnonzero(way / way[-1] > ENDS[1])
    if not len(left) or (last := arrived[0]) - (first := left[-1]) < 3:
        return False
    halfway = np.interp((first + last) / 2, np.arange(len(way)), way / way[-1])
    return bool(halfway < GATHERING and np.diff(way / way[-1]).max() < LAST_ROW)


def _rattle(evidence: MotionEvidence) -> MotionPattern | None:
    """The motor shakes while the link stays calm, yet never strays from it, as a noisy velocity would."""
    first = max(evidence.onset - 1, 0)
    motor, link = evidence.speed[first + 1 :], np.diff(evidence.position[first:]) / evidence.sensors.period
    slip = motor - link
    if len(slip) < 2 * BOUNCE_ROWS or not np.isfinite(slip).all():
        return None
    if np.diff(link).std() > CALMER * np.diff(motor).std():
        return None
    swings = _swings(evidence.parity[first:], CLEAR * evidence.sensors.row_noise[evidence.joint])
    if min((swings > 0).sum(), (swings < 0).sum()) < FEWEST_SWINGS / 2 or _is_white(slip):
        return None
    width = float(np.quantile(abs(swings), WIDE_SWING))
    # In a wide play the drive saturates short of the flanks, and the link swings between them more slowly.
    slow = _swings(np.convolve(evidence.parity[first:], np.ones(BOUNCE_ROWS) / BOUNCE_ROWS, "valid"), width)
    hunts = len(slow) >= max(FEWEST_SWINGS, HUNTING_RATE * len(slip) * evidence.sensors.period)
    if hunts and np.median(abs(slow)) > (1 + SWING_ERROR) * width:
        width = float(np.quantile(abs(slow), WIDE_SWING))
    words = "The motor rattled to and fro within a gap, while the link stayed calm."
    return MotionPattern("position", width, words, evidence.onset, error=SWING_ERROR * width)


def _is_white(slip: Array) -> bool:
    """Whether it may be a sensor's noise, which neither turns back at once nor comes in many bursts."""
    strayed, changes = np.convolve(slip, np.ones(BOUNCE_ROWS), "valid"), np.diff(slip)
    bounded = strayed.var() < BOUNDED * BOUNCE_ROWS * slip.var()
    alternates = changes[1:] @ changes[:-1] < -ALTERNATING * (changes @ changes)
    levels = np.convolve(abs(changes), np.ones(2 * BOUNCE_ROWS), "valid") / abs(changes).max()
    loud, quiet = levels > levels.max() / 3, levels < levels.max() / 12
    bursts = np.count_nonzero(np.diff(loud[loud | quiet].astype(int), prepend=0) > 0)
    return not (bounded or alternates or bursts >= FEWEST_BURSTS)


def _swings(values: Array, least: float) -> Array:
    """The ways between turning points that exceed ``least`` and half of the widest ones."""
    turns = np.flatnonzero(np.diff(np.diff(values) > 0)) + 1
    swings = np.diff(values[np.r_[0, turns, -1]])
    swings = swings[abs(swings) > least]
    return swings[abs(swings) > np.quantile(abs(swings), WIDE_SWING) / 2] if len(swings) else swings


def _lost_motion(evidence: MotionEvidence) -> MotionPattern | None:
    """The position waited while the motor set off, and never made up for it, as a stuck encoder would."""
    if evidence.pause is None or evidence.pause.signal != "position":
        return None
    _, first, last, _ = evidence.pause
    lost, after = abs(evidence.parity[last] - evidence.parity[first]), evidence.parity[last:]
    set_off = abs(evidence.speed[first]) < SETTING_OFF * abs(evidence.speed[last])
    if len(after) < 3 or not set_off or lost > WIDEST or np.ptp(after) > FLANK * lost:
        return None
    words = "The position waited while the velocity showed the joint setting off."
    return MotionPattern("position", float(lost), words, first, fit=FIT, error=float(np.ptp(after)))


def _at_reversal(evidence: MotionEvidence, start: int, stop: int) -> bool:
    """Whether the joint turned around, and the position lingered and fell behind in its new direction."""
    reach = evidence.sensors.rows(REVERSAL_SECONDS)
    before, after = (
        evidence.speed[max(start - reach, 0)],
        evidence.speed[min(stop + reach, len(evidence.speed) - 1)],
    )
    moved = abs(np.diff(evidence.position[start : stop + 1])).mean() / evidence.sensors.period
    lingered = moved < max(abs(before), abs(after))
    return bool(
        lingered and before * after < 0 and after * (evidence.parity[stop] - evidence.parity[start]) < 0
    )


def _velocity_spiked(evidence: MotionEvidence, start: int, stop: int) -> bool:
    """One wild velocity shifts the parity over two rows too."""
    spike = np.nan_to_num(abs(outliers(evidence.velocity)[start : stop + 1])).max() * evidence.sensors.period
    return bool(spike > abs(evidence.parity[stop] - evidence.parity[start]) / 2)
