"""Names the fault behind an alarm on the parity: which of position and velocity, what kind, and how large.

Each cause may recognise its pattern in the rows, such as a grid or a pause. If none does, their signatures
are fitted to the parity, and the best fit names the fault.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.causes.gear_backlash import GearBacklash
from bench.diagnosis.causes.unknown import Unknown
from bench.diagnosis.evidence.motion import MotionEvidence, MotionPattern
from bench.diagnosis.isolation.alarms import GOOD_FIT, MOTION_SIGNALS, Alarm, Isolation
from bench.diagnosis.isolation.signatures import best_signature
from bench.diagnosis.residuals.history import KEEP_SECONDS, History

FEWEST_ROWS = 3
"""A review needs so many rows after the alarm. Without a velocity, it needs as many before it."""
LEAST_SHARE = 0.2
"""A signature that explains less of the parity than this is not named."""
OPENING_SECONDS = 1.0
"""A fault that shows this early may be older than the stream."""
FROM_THE_START = (
    "The two signals disagree from the start, so either may be the wrong one: move the joint through a known "
    "angle, and correct the sign or gear ratio of the one that is off."
)

Explanation = tuple[type[Cause], MotionPattern]


def review_motion(
    history: History,
    alarm: Alarm,
    isolation: Isolation,
    now: int,
    look_back: float,
    has_velocity: bool = True,
) -> Isolation:
    """Rework an isolation from ``look_back`` seconds before its alarm up to the row ``now``."""
    sensors = history.sensors
    if now - alarm.row < FEWEST_ROWS or (now - alarm.row) * sensors.period + look_back > KEEP_SECONDS:
        return isolation
    first = alarm.row + 1 - sensors.rows(look_back)
    for other in earlier_faults(alarm, isolation.joints):
        if other.lasting and GearBacklash.kind not in other.alternatives:
            return isolation  # the parity holds two faults, and each signature describes one
        last = other.end or other.onset or first
        first = max(first, last + sensors.step_rows) if last + 2 * sensors.step_rows < alarm.row else first
    rows = history.rows_until(now, now + 1 - first)
    first, onset = now + 1 - len(rows["time"]), isolation.onset if isolation.onset is not None else alarm.row
    if alarm.row - first < (1 if has_velocity else FEWEST_ROWS):
        return isolation  # it jumped across a gap, and only the rows before say where the position belongs
    explanations = []
    for j in map(sensors.joints.index, isolation.joints):
        position, velocity = rows["readings"][:, j], rows["readings"][:, len(sensors.joints) + j]
        tracks = [rows["time"], position, velocity, rows["speed"][:, j], rows["parity"][:, j]]
        if not has_velocity:  # the track of jumps runs one row late
            tracks = [each[:-1] for each in tracks[:-1]] + [rows["jumps"][1:, j]]
            tracks[2] = np.full(len(tracks[0]), np.nan)
        row = alarm.row - first - (not has_velocity)
        start = int(np.clip(onset - first, 1, row))
        time, position, velocity, speed, parity = tracks
        evidence = MotionEvidence(
            sensors, j, time, position, velocity, speed, parity, row, start, has_velocity
        )
        explanations.append(_explain(evidence))
    return _merged(isolation, explanations, first, opening=sensors.rows(OPENING_SECONDS))


def earlier_faults(alarm: Alarm, joints: tuple[str, ...]) -> Iterator[Isolation]:
    """The faults of these joints' position or velocity that began before the alarm, and may still show."""
    for other in alarm.others:
        began = other.onset is not None and other.onset < alarm.row
        if began and other.signal in MOTION_SIGNALS and set(other.joints) & set(joints):
            yield other


def is_echo(history: History, alarm: Alarm, joints: Sequence[int], sizes: Array, now: int, rows: int) -> bool:
    """Whether another joint's fault has shaken these hard enough to move their parity by ``sizes``.

    If the velocity changes by Δv at an unknown moment between two rows, the trapezoid rule errs by up to
    T·Δv/2. The bound is the sum of that over the last ``rows`` rows, for what exceeds the usual acceleration.
    A lag τ adds τ·Δv, but in one row only that row's share of it, so it cannot excuse a sharp jump.
    """
    sensors, names = history.sensors, {history.sensors.joints[j] for j in joints}
    if not any(each.signal in MOTION_SIGNALS and not names <= set(each.joints) for each in alarm.others):
        return False
    tracks, period, lag = history.rows_until(now, rows), sensors.period, abs(sensors.lag[joints])
    changes = abs(np.diff(tracks["readings"][:, sensors.columns("velocity")][:, joints], axis=0))
    excess = np.fmax(changes - sensors.usual_acceleration[joints] * period, 0)
    total, most = excess.sum(axis=0), excess.max(axis=0, initial=0)
    sharpest = abs(np.diff(tracks["parity"][:, joints], axis=0)).max(axis=0, initial=0)
    gradual = np.minimum(sharpest, abs(sizes)) < period / 2 * total + lag * most
    return bool((gradual & (abs(sizes) < (period / 2 + lag) * total)).all())


def _explain(evidence: MotionEvidence) -> Explanation:
    """The first pattern that is certain or fits better than any signature, or else the best signature."""
    fitted = None
    for cause in sorted(CAUSES.all().values(), key=lambda cause: cause.motion_precedence):
        if not (pattern := cause.in_motion(evidence)):
            continue
        if pattern.fit == 1 or not evidence.has_velocity:
            return cause, pattern
        fitted = fitted or _fitted(evidence)
        if pattern.fit > fitted[1].fit:
            return cause, pattern
    return fitted or _fitted(evidence)


def _fitted(evidence: MotionEvidence) -> Explanation:
    count = evidence.mean_rows
    skipped = evidence.onset % count
    latest = int(np.clip((evidence.alarm - skipped) // count, 1, max(len(evidence.means.time) - 1, 1)))
    fit = best_signature(evidence, latest)
    if fit.share < LEAST_SHARE:
        words = "Position parted from integrated velocity in no known pattern."
        return Unknown, MotionPattern("position", np.nan, words, evidence.onset, fit=0.0)
    what = f"{fit.signature.signal} {fit.cause.kind}"
    words = f"A {what} explains {fit.share:.0%} of how position parted from integrated velocity."
    onset, share = skipped + fit.onset * count, min(fit.share, np.nextafter(1, 0))
    rivals = tuple(dict.fromkeys(fit.rivals))  # a cause may have several signatures
    pattern = MotionPattern(
        fit.signature.signal, fit.size, words, onset, None, share, True, fit.error, rivals
    )
    for cause in CAUSES.all().values():
        if claimed := cause.behind_fit(evidence, fit.cause.kind, pattern):
            return cause, claimed
    return fit.cause, pattern


def _merged(isolation: Isolation, explanations: list[Explanation], first: int, opening: int) -> Isolation:
    """The isolation with the explanation that most of its joints share. ``first`` is their first row."""
    names = [(cause, pattern.signal) for cause, pattern in explanations]
    cause, pattern = max(explanations, key=lambda each: (names.count((each[0], each[1].signal)), each[1].fit))
    if pattern.fit < min(isolation.fit, GOOD_FIT):
        return isolation  # the fault has probably ended, and the longer look only blurs it
    if cause.of_plant:  # the other joints were only shaken by it
        kept = [index for index, (each, _) in enumerate(explanations) if each is cause]
        isolation = replace(isolation, joints=tuple(isolation.joints[index] for index in kept))
        names, explanations = [(cause, pattern.signal)], [explanations[index] for index in kept]
    sizes, errors = np.array([(each.size, each.error) for _, each in explanations]).T
    alike = len(set(names)) == 1
    ambiguous = cause.scales and first + pattern.onset < opening
    return replace(
        isolation,
        signal=pattern.signal,
        kind=cause.kind,
        size=tuple(sizes) if alike and np.isfinite(sizes).all() else (),
        uncertainty=tuple(errors) if alike and np.isfinite(errors).all() else (),
        evidence=pattern.evidence,
        fit=pattern.fit,
        lasting=pattern.lasting,
        onset=first + pattern.onset,
        end=None if pattern.end is None else first + pattern.end,
        alternatives=pattern.alternatives,
        advice=FROM_THE_START if ambiguous else "",
    )
