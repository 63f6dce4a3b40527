"""A first estimate of what a driver's efforts mean: each joint's gain and sign, and whether gravity is in."""

import numpy as np

from bench.core.samples import Array
from bench.identification.friction import DRIVE_TERMS
from bench.identification.regression import SMOOTHING, rms, smoothed

WITHOUT_GRAVITY = 0.7
"""Gravity counts as removed if that leaves less than this share of the squared residual."""
TORQUE_GAINS = (0.4, 8.0)
"""Efforts of no stated unit are torques if they are within these multiples of the URDF's."""
CLEAR_GAIN = 0.3
"""A gain is clear if its doubt is under this share of it."""
UNSEEN_FRICTION = 0.1
"""This share of a joint's friction may pass for torque, however well a little motion is fitted."""
OFFSET, COULOMB = 2 + DRIVE_TERMS.index("offset"), 2 + DRIVE_TERMS.index("coulomb")
"""Columns of a table that begins with the effort and the torque."""
RUBS = 0.5
"""Friction dominates an effort that correlates by more than this with the direction of motion."""
OFFSET_RESTRAINT = 3.0
"""An offset is held near zero by this many times the data's weight, so that steady gravity tells the gain."""


def first_gains(
    efforts: Array,
    torques: Array,
    gravity: Array,
    friction: Array,
    drives: Array,
    weights: Array,
    unit: str | None,
) -> tuple[Array, bool, bool]:
    """Each joint's effort for one N·m, whether gravity was removed, and whether the efforts are torques.

    ``torques`` and ``gravity`` are the URDF's, ``friction`` (J,) is the Coulomb friction to expect, and
    ``drives`` are the `drive_terms`. A joint whose ``weights`` are all zero gets a gain of zero.
    """
    drives = np.delete(drives, DRIVE_TERMS.index("load_friction"), axis=-1)
    (with_gravity, left), (without, left_without) = (
        _gains(efforts, torques - share * gravity, friction, drives, weights) for share in (0, 1)
    )
    removed = left_without < WITHOUT_GRAVITY * left
    gain = without if removed else with_gravity
    heaviest = abs(gain[np.argmax(rms(torques) * (gain != 0))])
    are_torques = unit == "Nm" or (unit is None and TORQUE_GAINS[0] < heaviest < TORQUE_GAINS[1])
    return np.sign(gain) if are_torques else gain, bool(removed), bool(are_torques)


def _gains(
    efforts: Array, torques: Array, friction: Array, drives: Array, weights: Array
) -> tuple[Array, float]:
    """The gains by least squares, and the share of the efforts that they leave unexplained."""
    gains, doubts, left = np.zeros(efforts.shape[1]), np.full(efforts.shape[1], np.inf), 0.0
    usable, rubs = weights.any(axis=0), np.zeros(len(gains))
    for j in np.flatnonzero(usable):
        table = np.column_stack([efforts[:, j], torques[:, j], drives[:, j]]) * weights[:, j, None]
        table = smoothed(table[weights[:, j] > 0], SMOOTHING)
        if rms(table[:, COULOMB]) > RUBS:
            rubs[j] = np.nan_to_num(
                table[:, 0] @ table[:, COULOMB] / (len(table) * rms(table[:, 0]) * rms(table[:, COULOMB]))
            )
        table = np.vstack([table, OFFSET_RESTRAINT * np.sqrt(len(table)) * np.eye(table.shape[1])[OFFSET]])
        effort, torque = (table[:, :2] - table[:, 2:] @ np.linalg.lstsq(table[:, 2:], table[:, :2])[0]).T
        if rms(torque) > 1e-6:
            gains[j] = effort @ torque / (torque @ torque)
            missed = np.hypot(rms(effort - gains[j] * torque), UNSEEN_FRICTION * friction[j] * gains[j])
            doubts[j] = missed / rms(torque) + 1e-12
        left += float(rms(effort - gains[j] * torque) / (rms(table[:, 0]) + 1e-30)) ** 2
    # A light wrist says little about its own drive, so it leans on the joints that say more.
    clear = doubts < CLEAR_GAIN * abs(gains)
    # If none does, as when only the waist turns, the efforts are about as large as the weight and friction.
    expected = np.hypot(rms(torques), friction)[usable].sum()
    by_size = rms(efforts)[usable].sum() / expected if expected else 1.0
    typical = float(np.median(abs(gains[clear])) if clear.any() else by_size)
    # Friction opposes the motion, which tells the sign where it dominates the effort.
    signs = np.where(abs(rubs) > RUBS, np.sign(rubs), -1 if np.sign(gains[clear]).sum() < 0 else 1)
    trust = 1 / (1 + (doubts / (CLEAR_GAIN * typical)) ** 2)
    guesses = trust * np.where(abs(rubs) > RUBS, signs * abs(gains), gains) + (1 - trust) * signs * typical
    return np.where(usable, np.where(clear, gains, guesses), 0.0), left
