"""What PyBullet leaves out in torque mode: saturation, friction, brakes, rotor inertia and hard stops.

With rotor inertia A, the arm obeys (M + A)·a = τ + Jᵀf − h. The engine knows only M, so it is given
τ + Jᵀf − A·a, with a from that equation. A force f that the engine applied by itself would be missing from a.

Friction and stops are forces −c·v, taken at the *end* of the step so that they cannot overshoot however
light the link: −c·(v + a·dt) is one more force −c·v and one more inertia c·dt. Friction's c
depends on the velocity, and is taken at a forecast of that end. At the present velocity, Coulomb friction F
would act as a further inertia F·dt/|v|, which on a slow PUMA 560 is as much as its rotor's.
"""

import math

from bench.core.jit import kernel, subroutine
from bench.core.samples import Array
from bench.identification.friction import dahl_step, friction_effort
from bench.motion.control import SLIP_SPEED
from bench.robots.newton_euler import forward_dynamics
from bench.sim.plants import table as t

OVERSPEED = 0.2
"""A motor's effort fades to nothing over this fraction above its speed limit."""
STOP_SECONDS = 0.02
"""A stop's damping over its stiffness."""
CREEP_SPEED = 1e-6
"""rad/s or m/s. A closed brake slips more slowly than this. Friction's slope is taken no nearer to rest."""


@kernel()
def prepare(table: Array, bodies: Array, work: Array, command: Array, step: float, first: bool) -> None:
    """Find the engine's efforts, NET_EFFORT. ``work`` (J + 3, J) is left with the acceleration in row J."""
    _drive(table, command, step, first, work[-1])
    _settle(table, work[-1], accelerate(table, t.POSITION, bodies, work), step)


@subroutine
def accelerate(table: Array, row: int, bodies: Array, work: Array) -> Array:
    """The links' acceleration (J,), from their position in that ``row`` and their velocity in the next."""
    return forward_dynamics(bodies, table[row], table[row + 1], table[t.NET_EFFORT], work[-1], work[:-1])


@subroutine
def _drive(table: Array, command: Array, step: float, first: bool, extra_inertia: Array) -> None:
    """Turn the commanded effort (J,) into NET_EFFORT and ``extra_inertia`` (J,), for a rigid arm."""
    for joint in range(table.shape[1]):
        own = table[:, joint]
        position, velocity = own[t.POSITION], own[t.VELOCITY]
        if first:
            own[t.EARLIER_VELOCITY] = velocity
        effort, inertia = motor(own, command[joint], velocity, step)
        stop_effort, stop_inertia = hard_stop(own, position, velocity, step)
        own[t.NET_EFFORT] = effort + stop_effort + own[t.OUTSIDE_EFFORT]
        extra_inertia[joint] = inertia + stop_inertia


@subroutine
def _settle(table: Array, extra_inertia: Array, acceleration: Array, step: float) -> None:
    """Leave in NET_EFFORT the part that accelerates the links, and move the friction's memory on."""
    for joint in range(table.shape[1]):
        own = table[:, joint]
        own[t.NET_EFFORT] -= extra_inertia[joint] * acceleration[joint]
        own[t.LOAD] = own[t.NET_EFFORT] - own[t.OUTSIDE_EFFORT]
        remember(own, own[t.VELOCITY], own[t.VELOCITY] + acceleration[joint] * step, step)


@kernel(forceinline=True)
def motor(own: Array, command: float, velocity: float, step: float) -> tuple[float, float]:
    """The effort on one rotor after friction and the brake, and its inertia. It also sets EFFORT."""
    available = own[t.EFFORT_LIMIT]
    if command * velocity > 0:
        available *= min(max(1 - (abs(velocity) / own[t.SPEED_LIMIT] - 1) / OVERSPEED, 0.0), 1.0)
    switched_off = own[t.BRAKE] > 0 or math.isnan(command)
    own[t.EFFORT] = 0.0 if switched_off else min(max(command, -available), available)

    # Friction is what it holds at rest, plus its secant slope times the velocity.
    forecast = velocity + own[t.MOTOR_ACCELERATION] * step
    speed = math.copysign(max(abs(forecast), CREEP_SPEED), forecast)
    if own[t.PRESLIDING] > 0:
        held = _friction(own, own[t.FRICTION_STATE], 0.0)
        direction = dahl_step(own[t.FRICTION_STATE], speed * step, own[t.PRESLIDING])
    else:
        held, direction = 0.0, smooth_sign(speed)
    resistance = (_friction(own, direction, speed) - held + math.copysign(own[t.BRAKE], speed)) / speed
    effort = own[t.DELIVERED] * own[t.EFFORT] - held - resistance * velocity
    return effort, own[t.ARMATURE] + resistance * step


@kernel(forceinline=True)
def hard_stop(own: Array, position: float, velocity: float, step: float) -> tuple[float, float]:
    """The effort and the inertia that a joint's stop adds."""
    past_stop = position - min(max(position, own[t.LOWER]), own[t.UPPER])
    if past_stop == 0:
        return 0.0, 0.0
    resistance = own[t.STOP_STIFFNESS] * (STOP_SECONDS + step)
    return -own[t.STOP_STIFFNESS] * past_stop - resistance * velocity, resistance * step


@kernel(forceinline=True)
def remember(own: Array, before: float, after: float, step: float) -> None:
    """Note what friction needs to know of a step, from the rotor's velocity before and after it."""
    own[t.MOTOR_ACCELERATION] = (after - before) / step
    if own[t.PRESLIDING] > 0:
        own[t.FRICTION_STATE] = dahl_step(own[t.FRICTION_STATE], after * step, own[t.PRESLIDING])


@kernel(forceinline=True)
def smooth_sign(velocity: float) -> float:
    """The direction of Coulomb friction without memory."""
    return velocity / math.sqrt(velocity * velocity + SLIP_SPEED**2)


@kernel(forceinline=True)
def _friction(own: Array, direction: float, speed: float) -> float:
    return friction_effort(
        direction,
        speed,
        own[t.LOAD],
        own[t.FRICTION],
        own[t.LOAD_FRICTION],
        own[t.DAMPING],
        own[t.ROOT_FRICTION],
    )
