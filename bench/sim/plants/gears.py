"""Elasticity and backlash between each rotor and its link.

A rotor at θ with inertia A, and its link at q, are joined by the gear's effort s:

    A·θ'' = τ − s,    M·q'' + h = s,    s = k·(x + T·x'),

where x is θ − q less the play, and s is 0 within the play (Spong 1987, with a dead zone). Taking x' at the
end of the step and eliminating θ'' leaves the link one effort and one extra inertia, as in a rigid drive.
"""

import math

from bench.core.jit import kernel, subroutine
from bench.core.samples import Array
from bench.sim.plants import table as t
from bench.sim.plants.drives import CREEP_SPEED, accelerate, hard_stop, motor, remember, smooth_sign

GEAR_SECONDS = 0.001
"""T above: a damping ratio of 5% at 16 Hz. It is also the longest step, which keeps any stiffness stable."""
LINK_FRICTION = 0.25
"""The fraction of Coulomb friction in the link's own bearing, without which it would rattle freely."""
LEAST_ROTOR = 1e-9
"""kg·m² or kg. A rotor within the play needs some inertia."""


@kernel()
def prepare(table: Array, bodies: Array, work: Array, command: Array, step: float, first: bool) -> None:
    """As `bench.sim.plants.drives.prepare`, for the links behind the gears."""
    _drive(table, command, step, first, work[-1])
    _settle(table, work[-1], accelerate(table, t.LINK_POSITION, bodies, work), step)


@subroutine
def _drive(table: Array, command: Array, step: float, first: bool, extra_inertia: Array) -> None:
    """Turn the commanded effort (J,) into the links' NET_EFFORT and ``extra_inertia`` (J,)."""
    for joint in range(table.shape[1]):
        own = table[:, joint]
        position, velocity = own[t.LINK_POSITION], own[t.LINK_VELOCITY]
        if first:
            own[t.EARLIER_VELOCITY] = velocity
        effort, inertia = hard_stop(own, position, velocity, step)
        if math.isinf(own[t.GEAR_STIFFNESS]):
            gear_effort, gear_inertia = motor(own, command[joint], velocity, step)
        else:
            coulomb, speed = own[t.FRICTION], max(abs(velocity), CREEP_SPEED)
            own[t.FRICTION] = (1 - LINK_FRICTION) * coulomb
            own[t.ROTOR_EFFORT], rotor = motor(own, command[joint], own[t.MOTOR_VELOCITY], step)
            own[t.FRICTION], own[t.ROTOR_INERTIA] = coulomb, max(rotor, LEAST_ROTOR)
            gear_effort, gear_inertia = _gear(own, step)
            resistance = LINK_FRICTION * coulomb * smooth_sign(speed) / speed
            effort, inertia = effort - resistance * velocity, inertia + resistance * step
        own[t.GEAR_EFFORT], own[t.GEAR_INERTIA] = gear_effort, gear_inertia
        own[t.NET_EFFORT] = effort + gear_effort + own[t.OUTSIDE_EFFORT]
        extra_inertia[joint] = inertia + gear_inertia


@subroutine
def _settle(table: Array, extra_inertia: Array, acceleration: Array, step: float) -> None:
    """Leave in NET_EFFORT the part that accelerates the links, and move the rotors on."""
    for joint in range(table.shape[1]):
        own = table[:, joint]
        own[t.NET_EFFORT] -= extra_inertia[joint] * acceleration[joint]
        own[t.LOAD] = own[t.NET_EFFORT] - own[t.OUTSIDE_EFFORT]
        before = own[t.MOTOR_VELOCITY]
        if math.isinf(own[t.GEAR_STIFFNESS]):
            own[t.MOTOR_POSITION] = own[t.LINK_POSITION]
            own[t.MOTOR_VELOCITY] = own[t.LINK_VELOCITY] + acceleration[joint] * step
        else:
            carried = own[t.GEAR_EFFORT] - own[t.GEAR_INERTIA] * acceleration[joint]
            own[t.MOTOR_VELOCITY] += (own[t.ROTOR_EFFORT] - carried) / own[t.ROTOR_INERTIA] * step
        own[t.MOTOR_POSITION] += own[t.MOTOR_VELOCITY] * step
        own[t.MOTOR_TRAVEL] += own[t.MOTOR_VELOCITY] * step
        remember(own, before, own[t.MOTOR_VELOCITY], step)


@kernel()
def sense(table: Array, seconds: float) -> None:
    """Fill POSITION and VELOCITY after a step of ``seconds``, from the side on which each is measured.

    The engine's velocity is the mean over its last step. So is this one, however finely the step was cut:
    or else a gear or an obstacle would shift the timing of every joint's sensors, and look like their fault.
    """
    for joint in range(table.shape[1]):
        own = table[:, joint]
        own[t.POSITION] = own[t.MOTOR_POSITION] if own[t.MOTOR_ENCODER] else own[t.LINK_POSITION]
        own[t.VELOCITY], own[t.MOTOR_TRAVEL] = own[t.MOTOR_TRAVEL] / seconds, 0.0


@kernel(forceinline=True)
def _gear(own: Array, step: float) -> tuple[float, float]:
    """The effort on the link if it kept its speed, and the inertia that it feels through the gear."""
    twist, rate = own[t.MOTOR_POSITION] - own[t.LINK_POSITION], own[t.MOTOR_VELOCITY] - own[t.LINK_VELOCITY]
    # The teeth touch if they do so now, or if they are about to.
    reach = twist if abs(twist) >= own[t.HALF_PLAY] else twist + GEAR_SECONDS * rate
    if abs(reach) < own[t.HALF_PLAY]:
        return 0.0, 0.0
    stiffness, rotor = own[t.GEAR_STIFFNESS], own[t.ROTOR_INERTIA]
    effort = stiffness * (twist - math.copysign(own[t.HALF_PLAY], reach) + GEAR_SECONDS * rate)
    coupling = stiffness * GEAR_SECONDS * step
    share = coupling / (rotor + coupling)
    return effort + share * (own[t.ROTOR_EFFORT] - effort), share * rotor
