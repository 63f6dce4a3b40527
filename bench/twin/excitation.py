"""What the logs did not excite, and a motion that would.

The motion is a finite Fourier series (Swevers and others 1997), faded in and out. Of some random ones, it is
that which adds the most information to what the logs gave: the D-optimal one.
"""

from typing import NamedTuple

import numpy as np

from bench.core.samples import Array, Samples
from bench.core.seeds import stream
from bench.identification.dynamics import Dynamics
from bench.identification.efforts import EffortModel
from bench.identification.friction import DRIVE_TERMS, drive_terms
from bench.identification.observations import CREEP, PRESLIDING, Observations
from bench.identification.regression import SMOOTHING, rms, smoothed
from bench.motion.trajectory import is_prismatic, top_speeds, travel_limits

SECONDS, RATE, HARMONICS, CANDIDATES = 30.0, 100.0, 12, 12
FADE = 0.1
"""The fraction of the motion over which it starts, and over which it stops."""
SWING = 1.0
"""rad. How far a joint leaves the logs' middle pose, which keeps the arm near space that was free."""
SHARE_OF_LIMITS = {"travel": 0.9, "speed": 0.5, "effort": 0.8}
"""How much of each of the URDF's limits the motion may use."""
POINTS = 100
"""A candidate is judged at this many moments."""
WEAK = 0.25
"""A drive's term is not excited if it varies by less than this fraction of the exciting motion's."""
DOUBTFUL_LINKS = 0.1
"""The links are not excited if their effort on that motion is in doubt by more than this fraction of it."""
DOUBTFUL_GAIN = 0.2
"""Nor is a gain whose standard error is more than this fraction of it."""

_PARAMETERS = {
    "armature": ("armature", "it hardly accelerated"),
    "coulomb": ("friction", "it hardly moved both ways"),
    "load_friction": ("load_friction", "it hardly moved both ways under load"),
    "viscous": ("damping", "it was never fast"),
}


class Unexcited(NamedTuple):
    """A parameter that rests more on the URDF, or on typical values, than on the logs."""

    joint: str
    parameter: str
    reason: str


def exciting_motion(model: EffortModel, windows: Observations) -> Samples:
    """A motion from rest to rest within the URDF's limits. It is not checked for collisions."""
    robot, rng = model.robot, stream(0, 0, "twin/excitation")
    lower, upper = travel_limits(robot)
    half = SHARE_OF_LIMITS["travel"] * (robot.upper - robot.lower) / 2
    swing = np.where(is_prismatic(robot), half, np.minimum(half, SWING))
    room = swing + (1 / SHARE_OF_LIMITS["travel"] - 1) * half
    middle = np.clip(
        np.median(windows.position, axis=0), lower + room, np.maximum(upper - room, lower + room)
    )
    shapes = [_fourier(rng, len(swing)) for _ in range(CANDIDATES)]
    motions = [_within_limits(model, middle, shape * swing) for shape in shapes]
    return max(motions, key=lambda motion: _information(model, _observed(motion)))


def unexcited(model: EffortModel, windows: Observations, motion: Samples) -> list[Unexcited]:
    """Compare the logs' ``windows`` with the exciting ``motion``, joint by joint."""
    wanted = _observed(motion)
    (_, logged), (regressor, needed) = _terms(model, windows), _terms(model, wanted)
    logged = smoothed(logged, SMOOTHING) * (windows.rest.min(axis=0) < 1)[:, None]
    weak = logged.std(axis=0) < WEAK * needed.std(axis=0)
    weak[:, DRIVE_TERMS.index("coulomb")] |= (
        logged[..., DRIVE_TERMS.index("viscous")].max(axis=0) < CREEP
    ) | (logged[..., DRIVE_TERMS.index("viscous")].min(axis=0) > -CREEP)
    rows = _slopes(model, regressor, needed * np.isin(DRIVE_TERMS, ("offset", "armature")))
    doubt = np.sqrt(((rows @ model.covariance) * rows).sum(axis=-1).mean(axis=0))
    level = rms(_torque(model, wanted) * model.gain)
    found = []
    for j, joint in enumerate(model.robot.joints):
        if model.gain[j] == 0:
            found.append(Unexcited(joint, "all", "it reports no effort"))
            continue
        found += [
            Unexcited(joint, *words)
            for term, words in _PARAMETERS.items()
            if weak[j, DRIVE_TERMS.index(term)]
        ]
        if doubt[j] > DOUBTFUL_LINKS * level[j]:
            found.append(
                Unexcited(
                    joint, "inertias", f"its load is in doubt by {doubt[j] / level[j]:.0%} in other poses"
                )
            )
        if not model.are_torques and model.errors()["gain"][j] > DOUBTFUL_GAIN * abs(model.gain[j]):
            found.append(Unexcited(joint, "gain", "it carried too little known weight"))
    return found


def _fourier(rng: np.random.Generator, joints: int) -> Array:
    """Positions from −1 to 1 that start and end at 0, shape (N, J)."""
    phase, order = np.linspace(0, 1, round(SECONDS * RATE) + 1)[:, None], np.arange(1, HARMONICS + 1)
    waves = np.hstack([np.sin(2 * np.pi * order * phase), np.cos(2 * np.pi * order * phase)])
    ramp = np.minimum(np.minimum(phase, 1 - phase) / FADE, 1)
    shape = waves @ rng.normal(size=(2 * HARMONICS, joints)) * ramp**3 * (10 - 15 * ramp + 6 * ramp**2)
    return np.asarray(shape / abs(shape).max(axis=0))


def _within_limits(model: EffortModel, middle: Array, offsets: Array) -> Samples:
    """Shrink each joint's swing to its speed limit, and then all of them until the efforts are in bounds."""
    robot, time = model.robot, np.arange(len(offsets)) / RATE
    fastest = abs(np.gradient(offsets, axis=0)).max(axis=0) * RATE
    offsets = offsets * np.minimum(SHARE_OF_LIMITS["speed"] * top_speeds(robot) / fastest, 1)
    for shrink in 0.8 ** np.arange(8):
        motion = Samples(
            time, robot.joints, middle + shrink * offsets, shrink * np.gradient(offsets, axis=0) * RATE
        )
        if (abs(_torque(model, _observed(motion))) < SHARE_OF_LIMITS["effort"] * robot.effort_limit).all():
            break
    return motion


def _observed(motion: Samples) -> Observations:
    rows = slice(None, None, len(motion) // POINTS)
    speed = motion.signals["velocity"]
    acceleration, states = np.gradient(speed, axis=0)[rows] * RATE, np.sign(speed[rows])[..., None]
    nothing = np.zeros_like(acceleration)
    return Observations(
        motion.signals["position"][rows],
        speed[rows],
        acceleration,
        nothing,
        nothing,
        np.repeat(states, len(PRESLIDING), axis=-1),
    )


def _terms(model: EffortModel, windows: Observations) -> tuple[Array, Array]:
    """The links' regressor (F, J, 10 J), and the `drive_terms`."""
    motion = windows.position, windows.speed, windows.acceleration
    regressor = Dynamics(model.robot, False).terms(*motion, with_tool=False).regressor
    return regressor, drive_terms(*motion[1:], windows.state(model.presliding), regressor @ model.links)


def _torque(model: EffortModel, windows: Observations) -> Array:
    regressor, drives = _terms(model, windows)
    coefficients = np.column_stack([getattr(model, name) * (name != "offset") for name in DRIVE_TERMS])
    return np.asarray(regressor @ model.links + (drives * coefficients).sum(axis=-1))


def _slopes(model: EffortModel, regressor: Array, drives: Array) -> Array:
    """The derivatives of the efforts by the model's parameters, shape (F, J, P)."""
    terms = np.concatenate([regressor, drives], axis=-1).swapaxes(0, 1)
    return np.asarray((terms @ model.linear()[1][:, :-1]).swapaxes(0, 1))


def _information(model: EffortModel, windows: Observations) -> float:
    """log det(I + Σ·XᵀX), with each joint's effort taken to be known to `DOUBTFUL_LINKS` of its RMS."""
    noise = DOUBTFUL_LINKS * rms(_torque(model, windows) * model.gain) + 1e-12
    rows = (_slopes(model, *_terms(model, windows)) / noise[:, None]).reshape(-1, len(model.mean))
    return float(np.linalg.slogdet(np.eye(len(model.mean)) + model.covariance @ rows.T @ rows)[1])
