"""What each change to the plant would add to the efforts and the wrench."""

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.loads import LoadModel
from bench.diagnosis.tape import Tracks
from bench.diagnosis.unobservable import zero_is_hidden

NUDGE = 1e-4
STRIDE = 4
"""Misalignments change the loads smoothly, so they are worked out on every this many frames."""

Change = tuple[str, int | None, Array]
"""A kind, the joint that it belongs to if any, and its effect for each of P unknowns, shape (F, J + 6, P)."""


def plant_changes(loads: LoadModel, frames: Tracks) -> list[Change]:
    """Every change that might explain a residual in ``frames``.

    A payload comes in four forms: a mass at the tip, on the tip's axis, anywhere, and one that is still growing.
    """
    if loads.robot is None:
        return []
    dynamics, gain = loads.dynamics, loads.gain[:, None]
    motion = [np.nan_to_num(values) for values in loads.motion(frames)]
    terms = dynamics.terms(*motion)
    torques, wrench = dynamics.payload_response(terms)
    payload = np.concatenate([gain * torques, wrench], axis=1)

    count = len(payload)
    picked = np.unique(np.r_[0:count:STRIDE, count - 1])
    spread = np.array([np.interp(np.arange(count), picked, row) for row in np.eye(len(picked))]).T
    position, speed, acceleration = (values[picked] for values in motion)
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
        (
            "payload",
            None,
            np.concatenate([payload, payload * np.linspace(-1, 0, count)[:, None, None]], axis=-1),
        ),
        ("tool", None, payload[..., 1:]),
        ("base", None, slopes[..., :2]),
        ("contact", None, contact),
        *(
            ("joint_zero", j, slopes[..., 2 + j, None])
            for j in np.flatnonzero(~zero_is_hidden(loads.robot)).tolist()
        ),
    ]
