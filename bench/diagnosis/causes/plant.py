"""What each change to the plant would add to the efforts and the wrench."""

import numpy as np

from bench.core.buffer import Tracks
from bench.core.samples import Array
from bench.diagnosis.reporting.unobservable import zero_is_hidden
from bench.diagnosis.residuals.loads import LoadModel

NUDGE = 1e-4
STRIDE = 4
"""Misalignments change the loads smoothly, so they are worked out on every this many windows."""

Change = tuple[str, int | None, Array]
"""A kind, the joint that it belongs to if any, and its effect for each of P unknowns, shape (F, J + 6, P)."""


def plant_changes(loads: LoadModel, windows: Tracks) -> list[Change]:
    """Every change that might explain a residual in ``windows``.

    A payload comes in four forms: at the tip, on the tip's axis, anywhere, and still growing.
    """
    if loads.robot is None:
        return []
    dynamics, gain = loads.dynamics, loads.gain[:, None]
    motion = np.nan_to_num(np.array(loads.motion(windows)))
    terms = dynamics.terms(motion[0], motion[1], motion[2])
    torques, wrench = dynamics.payload_response(terms)
    payload = np.concatenate([gain * torques, wrench], axis=1)

    count = len(payload)
    picked = np.unique(np.r_[0:count:STRIDE, count - 1])
    spread = np.array([np.interp(np.arange(count), picked, row) for row in np.eye(len(picked))]).T
    position, speed, acceleration = motion[:, picked]
    nominal = loads.rigid(terms)[picked, :, 0]
    nudged = [dynamics.tilted(tilt).terms(position, speed, acceleration) for tilt in NUDGE * np.eye(3)[:2]]
    nudged += [dynamics.terms(position + shift, speed, acceleration) for shift in NUDGE * np.eye(len(gain))]
    slopes = np.stack([(loads.rigid(each)[..., 0] - nominal) / NUDGE for each in nudged], axis=-1)
    torques, forces = dynamics.force_response(position)
    contact = np.concatenate([gain * torques, forces, 0 * forces], axis=1)
    slopes, contact = (np.tensordot(spread, values, axes=1) for values in (slopes, contact))
    return [
        ("payload", None, payload[..., :1]),
        ("payload", None, payload[..., [0, 3]]),
        ("payload", None, payload),
        ("payload", None, _growing(payload)),
        ("tool", None, payload[..., 1:]),
        ("base", None, slopes[..., :2]),
        ("contact", None, contact),
        ("contact", None, _growing(contact)),
        *(
            ("joint_zero", j, slopes[..., 2 + j, None])
            for j in np.flatnonzero(~zero_is_hidden(loads.robot)).tolist()
        ),
    ]


def _growing(effect: Array) -> Array:
    """The effects of a change that still grows: first those of its latest size, then those of its growth."""
    return np.concatenate([effect, effect * np.linspace(-1, 0, len(effect))[:, None, None]], axis=-1)
