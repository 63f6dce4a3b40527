"""Follows a push from its onset to its end, and finds its force and its link.

The residual less its level before the push is −Jᵀ·force (Haddadin, De Luca and Albu-Schäffer, "Robot
collisions", 2017). A joint beyond the touched link feels nothing, which is what tells the link.
"""

from dataclasses import replace

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.causes.contact import Contact
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.loads import EFFORTS, WRENCH
from bench.identification.regression import mean, trailing_means, zero_nan

MEAN_WINDOWS = 3
"""A push is judged on means over 120 ms, which cancel an arm's ringing at about 8 Hz."""
RISE_SECONDS = 0.5
"""A push builds up within about this long. What takes longer may be a drift, or a payload in a new pose."""
SAME_POSE = 0.02
"""The arm stands still if no joint moves this far, in rad or m."""
FELT = 0.5
"""A channel feels a push if its score is above this."""
RELEASED = 0.3
"""A push is over once it has fallen to this share of its recent peak, or of its limit."""
FOOT = 0.15
"""A push began when it passed this share of its size at the alarm."""
ECHO = 0.07
"""After a push, ringing and hysteresis leave up to this share of it."""
ECHO_SECONDS = 2.0
"""For this long after a push, a servo may swing back, by less than the push."""
LIMIT_SIGMAS = 4.0
"""A limit is taken to be this many standard deviations of its residual."""
MISFIT = 0.1
"""A hand is no point, so each joint's torque may be off by this share of itself."""
USUAL_FORCE = 50.0
"""N. The prior's standard deviation, which bounds the force in a direction that no joint feels."""


def begin(evidence: LoadEvidence, alarm: Alarm, over_others: bool) -> Isolation:
    """The contact that raised an alarm. With ``over_others``, a lasting fault has shifted the baseline."""
    windows, now = evidence.windows, len(evidence) - 1
    earliest = max(
        now - evidence.sensors.windows(RISE_SECONDS + (evidence.now - alarm.row) * evidence.sensors.period), 0
    )
    alarm.baseline = (
        mean(windows["residual"][max(earliest - MEAN_WINDOWS, 0) : earliest + 1])
        if over_others
        else windows["baseline"][min(evidence.window(alarm.row - evidence.history.delay), now)].copy()
    )
    scaled = _scaled(evidence, alarm.baseline, slice(earliest, None))
    scaled *= _felt(evidence, now + 1 - MEAN_WINDOWS)
    peak = int(np.argmax(np.square(scaled).sum(axis=1)))
    below = np.flatnonzero(scaled[:peak] @ scaled[peak] < FOOT * (scaled[peak] @ scaled[peak]))
    onset = evidence.row(earliest + (below[-1] + 1 if len(below) else 0))
    contact = Isolation(evidence.signal, (), Contact.kind, onset=onset, strength=float(abs(scaled).max()))
    return _measured(evidence, contact, alarm.baseline, earliest + peak)


def follow(evidence: LoadEvidence, alarm: Alarm, contact: Isolation, measure: bool) -> Isolation:
    """The contact as it stands now. Its force is worked out again at its end, or with ``measure``."""
    assert alarm.baseline is not None and contact.onset is not None
    first = min(evidence.window(contact.onset), len(evidence) - 1)
    scaled = _scaled(evidence, alarm.baseline, slice(first, None)) * _felt(evidence, first)
    means = trailing_means(scaled, MEAN_WINDOWS)
    sizes, recent = np.square(means).sum(axis=1), evidence.sensors.windows(RISE_SECONDS)
    peak = means[-recent:][np.argmax(sizes[-recent:])]
    # At rest a servo swings back at once. In motion, the channels' shares of a push change with the pose.
    along = scaled @ peak if stands_still(evidence) else np.linalg.norm(scaled, axis=1) * np.linalg.norm(peak)
    held = np.flatnonzero(along >= RELEASED * (peak @ peak))
    over = along[-MEAN_WINDOWS:].mean() < RELEASED * (peak @ peak) or abs(means[-1]).max() < RELEASED
    if over or measure:
        strongest = _measured(
            evidence, contact, alarm.baseline, first + int(np.argmax(np.square(scaled).sum(1)))
        )
        if first or strongest.size > contact.size:  # otherwise the peak is older than the evidence
            contact = strongest
    if not over:
        return contact
    end = evidence.row(first + (held[-1] if len(held) else 0)) + evidence.history.window_rows - 1
    return replace(contact, end=max(end, contact.onset or end), lasting=False)


def stands_still(evidence: LoadEvidence, seconds: float = RISE_SECONDS) -> bool:
    """Whether the arm has kept its pose for some time, give or take what a push bends it."""
    windows = evidence.sensors.windows(max(seconds, RISE_SECONDS))
    position = evidence.windows["readings"][-windows:, : len(evidence.sensors.joints)]
    return bool((np.ptp(position, axis=0) < SAME_POSE).all())


def rose_quickly(evidence: LoadEvidence, alarm: Alarm, column: int) -> bool:
    """Whether half of a channel's deviation since the alarm came within `RISE_SECONDS`."""
    deviation = zero_nan(evidence.windows["residual"][:, column] - evidence.windows["baseline"][-1, column])
    first = max(evidence.window(alarm.row - evidence.history.delay) + 1 - MEAN_WINDOWS, 0)
    peak = first + int(np.argmax(abs(deviation[first:])))
    before = deviation[max(peak - evidence.sensors.windows(RISE_SECONDS), 0) : peak + 1]
    return bool((before * deviation[peak]).min() < 0.5 * deviation[peak] ** 2)


def is_echo(evidence: LoadEvidence, contact: Isolation) -> bool:
    """Whether the latest windows are the arm ringing, or swinging back, after an earlier contact."""
    assert contact.onset is not None and contact.end is not None
    first, last = evidence.window(contact.onset), evidence.window(contact.end)
    age = (evidence.now - contact.end) * evidence.sensors.period
    if age > ECHO_SECONDS or first >= len(evidence):
        return False
    scaled = _scaled(evidence, evidence.windows["baseline"][first])
    push = scaled[first : last + 1][np.argmax(np.square(scaled[first : last + 1]).sum(axis=1))]
    now = scaled[-MEAN_WINDOWS:].mean(axis=0)
    share = np.linalg.norm(now) / (np.linalg.norm(push) + 1e-30)
    fading = last >= len(evidence) - MEAN_WINDOWS
    return bool(fading or share < ECHO or (share < 1 and now @ push < 0))


def _felt(evidence: LoadEvidence, first: int) -> np.ndarray:
    """The channels that have felt a push since a window, or all if none has.

    A joint that stops or starts may be far off its baseline too, but within its slack, so it has no score.
    """
    felt = (abs(evidence.windows["score"][max(first, 0) :]) > FELT).any(axis=0)
    return np.asarray(felt | ~felt.any())


def _scaled(evidence: LoadEvidence, baseline: Array, windows: slice | int = slice(None)) -> Array:
    """The residual less the baseline, as a multiple of the limits; zero on a channel that does not count."""
    return np.where(
        evidence.weight[windows] > 0, (evidence.residual[windows] - baseline) / evidence.limits, 0
    )


def _measured(evidence: LoadEvidence, contact: Isolation, baseline: Array, window: int) -> Isolation:
    """The contact with the force and the link that explain one window best."""
    scaled, limits = _scaled(evidence, baseline, window), evidence.limits
    words = f"The load left its level by {abs(scaled).max():.1f} times the limit, as it does under a push."
    contact, deviation = replace(contact, evidence=words), scaled * np.where(scaled, limits, 0)
    robot = evidence.loads.robot
    if robot is None or evidence.signal == "wrench" or (abs(scaled[WRENCH]) > 1).any():
        force, error = np.linalg.norm(deviation[WRENCH][:3]), limits[WRENCH][:3].min() / LIMIT_SIGMAS
        return replace(
            contact, size=(float(force),), uncertainty=(float(error),), link=robot.tip if robot else ""
        )
    dynamics = evidence.loads.dynamics
    torques, wrench = dynamics.force_response(
        zero_nan(evidence.loads.motion(evidence.windows)[0][window, None])
    )
    # A joint at rest holds part of a push by its friction, and its drive does not feel that.
    load = zero_nan(evidence.windows["predicted"][window, EFFORTS])
    variances = (limits / LIMIT_SIGMAS) ** 2 + (MISFIT * deviation) ** 2
    variances[EFFORTS] += (evidence.loads.coulomb(load) * evidence.windows["rest"][window]) ** 2
    weight = (evidence.weight[window] > 0) / np.sqrt(variances)
    effects = np.concatenate([evidence.loads.gain[:, None, None] * torques[0], wrench[0]]).swapaxes(0, 1)
    effects = effects * weight[:, None]
    information = effects.swapaxes(1, 2) @ effects + np.eye(3) / USUAL_FORCE**2
    pull = effects.swapaxes(1, 2) @ (deviation * weight)
    covariances = np.linalg.inv(information)
    forces = (covariances @ pull[..., None])[..., 0]
    # Twice the logarithm of each point's marginal likelihood, up to a constant.
    merits = (forces * pull).sum(axis=1) - np.log(np.linalg.det(information))
    best = int(merits.argmax())
    sizes, chances = np.sqrt(np.square(forces).sum(axis=1)), np.exp((merits - merits[best]) / 2)
    along = forces[best] / (sizes[best] + 1e-30)
    variance = along @ covariances[best] @ along + (sizes - sizes[best]) ** 2 @ chances / chances.sum()
    link = dynamics.points[best].link
    return replace(contact, size=(float(sizes[best]),), uncertainty=(float(np.sqrt(variance)),), link=link)
