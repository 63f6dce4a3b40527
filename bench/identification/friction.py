"""Joint friction with memory: Dahl's model, a Coulomb level that grows with the load, and two viscous terms.

    friction = z·(coulomb + load_friction·|load|) + viscous·v + root_friction·sign(v)·√|v|
    dz = (sign(dx) − z)·|dx| / presliding

The state z runs from −1 to 1 as the joint travels dx, so a joint at rest keeps the friction of its last move
(P. R. Dahl, "A solid friction model", 1968, with exponent 1).
"""

import math

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array

DRIVE_TERMS = ("offset", "armature", "coulomb", "load_friction", "viscous", "root_friction")
"""The coefficients of `drive_terms`, in order."""


@kernel()
def dahl_step(state: float, travel: float, presliding: float) -> float:
    """The state after ``travel`` (rad or m) in one direction. It is exact for a step of any length."""
    if travel == 0:
        return state
    direction = math.copysign(1.0, travel)
    if state == direction:
        return state
    return direction + (state - direction) * math.exp(-abs(travel) / presliding)


@kernel()
def friction_effort(
    state: float,
    speed: float,
    load: float,
    coulomb: float,
    load_friction: float,
    viscous: float,
    root_friction: float,
) -> float:
    """The effort that friction takes from a joint, in N·m or N. ``load`` is the links' effort on it."""
    root = math.copysign(math.sqrt(abs(speed)), speed)
    return state * (coulomb + load_friction * abs(load)) + viscous * speed + root_friction * root


@kernel()
def dahl_states(time: Array, speed: Array, presliding: Array, state: Array) -> Array:
    """The state at each row of ``speed`` (N, J). ``time`` (N + 1,) begins with the stamp before the first.

    ``state`` (J,) is the state before the first row, and is updated in place.
    """
    states = np.empty(speed.shape)
    for row in range(len(speed)):
        for j in range(speed.shape[1]):
            travel = speed[row, j] * (time[row + 1] - time[row])
            if math.isfinite(travel):
                state[j] = dahl_step(state[j], travel, presliding[j])
            states[row, j] = state[j]
    return states


def drive_terms(speed: Array, acceleration: Array, state: Array, load: Array) -> Array:
    """What each of `DRIVE_TERMS` multiplies, shape (F, J, 6). Each argument has shape (F, J)."""
    terms = np.empty((*speed.shape, len(DRIVE_TERMS)))
    root = np.copysign(np.sqrt(abs(speed)), speed)
    for index, term in enumerate((np.ones(1), acceleration, state, state * abs(load), speed, root)):
        terms[..., index] = term
    return terms
