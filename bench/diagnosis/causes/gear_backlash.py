"""A gear has play between the motor, where the velocity is read, and the link, where the position is."""

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.motion import CAUSED, MotionEvidence, MotionPattern
from bench.diagnosis.evidence.shapes import outliers

LEAD_SECONDS = 1.0
"""The first crossing began no longer than this before the alarm."""
FLANK = 0.22
"""The parity is at a flank if it is within this fraction of the width from it."""
EXTREME = 0.04
"""The flanks are this quantile of the parity and its opposite, which passes over the bounces."""
ENGAGED = 0.7
"""A gear with play rests on a flank for at least this fraction of the time."""
CLEAR = 8.0
"""The width must be this many times the parity's noise in one row."""
WIDEST = 0.25
"""No gear that still drives has more play than this, in rad or m."""
REVERSAL_SECONDS = 0.25
"""A single crossing counts only if the joint reversed within this long of it."""
SETTING_OFF = 0.5
"""A joint sets off if its speed at the start of a pause is under this fraction of that at its end."""
FIT = 0.93
"""A signature that explains more of the parity than this is the better explanation."""


@CAUSES.register("gear_backlash")
class GearBacklash(Cause):
    """position − ∫velocity = ±size/2, with the sign of the torque through the gear

    The parity rests at one of two levels, and takes a few rows to cross when that torque reverses. A fault of
    the encoder would jump in one row.
    """

    kind = "gear_backlash"
    unit = "{position}"
    advice = (
        "With the motor held, rock the link by hand and measure its play; check the gear and its coupling."
    )
    telling = "backlash comes back each time the load on the gear reverses"
    of_plant = True
    motion_precedence = 1

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        return _crossings(evidence) or _lost_motion(evidence)


def _crossings(evidence: MotionEvidence) -> MotionPattern | None:
    sensors = evidence.sensors
    first = max(evidence.alarm - sensors.rows(LEAD_SECONDS), 0)
    parity = evidence.parity[first:]
    low, high = np.quantile(parity, (EXTREME, 1 - EXTREME))
    width = float(high - low)
    if not evidence.has_velocity or not CLEAR * sensors.row_noise[evidence.joint] < width < WIDEST:
        return None
    if width < CAUSED * np.ptp(parity):
        return None
    # A velocity's filter moves the parity with the acceleration, which must not reach from flank to flank.
    acceleration = np.nan_to_num(np.diff(evidence.velocity[first:])) / sensors.period
    if sensors.filter_error[evidence.joint] * np.ptp(acceleration) > FLANK * width:
        return None
    flank = (parity > high - FLANK * width).astype(int) - (parity < low + FLANK * width)
    engaged = np.flatnonzero(flank)
    turns = np.flatnonzero(np.diff(flank[engaged]))
    crossings = [(first + int(engaged[turn]), first + int(engaged[turn + 1])) for turn in turns]
    if not crossings or np.mean(flank[evidence.alarm - first :] != 0) < ENGAGED:
        return None
    gradual = [not evidence.is_jump(max(start - 1, 0), stop + 1) for start, stop in crossings]
    reversing = [_at_reversal(evidence, *crossing) for crossing in crossings]
    if len(crossings) == 1:
        believed = gradual[0] and reversing[0] and not _velocity_spiked(evidence, *crossings[0])
    else:
        believed = 2 * sum(gradual) > len(gradual) or all(reversing)
    if not believed:
        return None
    flanks = [parity[flank == side] for side in (1, -1)]
    words = f"Position crossed a gap against integrated velocity {len(crossings)} times."
    return MotionPattern(
        "position",
        float(np.median(flanks[0]) - np.median(flanks[1])),
        words if len(crossings) > 1 else "The position lagged by a fixed way when the joint reversed.",
        min(crossings[0][0], evidence.onset),
        fit=FIT,
        error=float(np.hypot(flanks[0].std(), flanks[1].std())),
    )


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
    """Whether the joint turned around, and the position fell behind in its new direction."""
    reach = evidence.sensors.rows(REVERSAL_SECONDS)
    before, after = (
        evidence.speed[max(start - reach, 0)],
        evidence.speed[min(stop + reach, len(evidence.speed) - 1)],
    )
    return bool(before * after < 0 and after * (evidence.parity[stop] - evidence.parity[start]) < 0)


def _velocity_spiked(evidence: MotionEvidence, start: int, stop: int) -> bool:
    """One wild velocity shifts the parity over two rows too."""
    spike = np.nan_to_num(abs(outliers(evidence.velocity)[start : stop + 1])).max() * evidence.sensors.period
    return bool(spike > abs(evidence.parity[stop] - evidence.parity[start]) / 2)
