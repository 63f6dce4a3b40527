"""Identifies the links, drives and friction of an arm from its efforts, around the values in its URDF.

    torque = Y(q, v, a)·links + armature·a + friction
    effort = gain·(torque − gravity_removed·g(q)) + offset

Y is Pinocchio's joint torque regressor (Atkeson, An and Hollerbach, 1986), and friction is as in
`bench.identification.friction`. The estimate maximises a Gaussian posterior by Gauss-Newton steps. Each step
works on the joints' Gram matrices, so its cost does not grow with the log.
"""

from dataclasses import dataclass, replace

import numpy as np

from bench.core.samples import Array
from bench.identification.dynamics import Dynamics
from bench.identification.friction import DRIVE_TERMS, drive_terms
from bench.identification.gains import first_gains
from bench.identification.observations import PRESLIDING, Observations
from bench.identification.regression import ALIKE, FEWEST_WINDOWS, SMOOTHING, rms, smoothed
from bench.motion.sizing import worst_loads
from bench.robots import Robot

PER_JOINT = ("armature", "coulomb", "load_friction", "viscous", "root_friction", "offset", "gain")
"""The parameters that follow the links' in `EffortModel.mean`, J of each."""
NEVER_NEGATIVE = PER_JOINT[:5]
USUAL_PRESLIDING = 5e-4
"""rad or m. It was measured on a UR10e, and a joint keeps it unless another fits clearly better."""
CLEARLY_BETTER = 0.98
"""A presliding travel fits clearly better if it leaves less than this share of the squared residual."""
REST_WEIGHT = 0.2
"""A joint at rest counts this much, since its friction may point either way."""
IDLE = 0.9
"""A joint that rests for this share of the time has not shown its friction."""
GAIN_DOUBT = {True: 0.01, False: 0.3}
"""The prior's relative standard deviation of a gain, by whether the efforts are torques."""
LEAST_MOTION = np.array([1, 0.5, 0.5, 1e-9, 0.2, 0.3])
"""For each drive term, the least RMS that its prior is scaled by, in SI units: that of gentle motion."""
MOST_LOAD_FRICTION = 0.2
"""The prior's standard deviation of `load_friction`. Gears lose about this share of their load at worst."""
USUAL_FRICTION = 0.025
"""A geared joint's Coulomb friction is about this share of its rated effort."""
OVERSIZED = 2.5
"""An effort limit of more than this many times what the arm's masses call for is a placeholder."""
STEPS = 12
"""Gauss-Newton steps. The model is bilinear, and converges in about half as many."""


@dataclass(frozen=True, eq=False)
class EffortModel:
    """What predicts an arm's efforts. Each of `PER_JOINT` is an attribute too, of shape (J,).

    They are in SI units and N·m, but for ``offset``, which is in the efforts' unit, and ``gain``, which is
    the effort for each N·m or N. The gain is zero where a joint reports no effort.

    Attributes:
        mean: The links' 10 J inertial parameters in Pinocchio's order, then J of each of `PER_JOINT`.
        covariance: The posterior covariance of ``mean``.
        presliding: The travel over which each joint's friction reverses, in rad or m.
        gravity_removed: Whether the driver takes the URDF's gravity torque out of the efforts.
        are_torques: Whether the efforts are in N·m or N, and not currents.
    """

    robot: Robot
    mean: Array
    covariance: Array
    presliding: Array
    gravity_removed: bool
    are_torques: bool = True

    def __getattr__(self, name: str) -> Array:
        if name != "links" and name not in PER_JOINT:
            raise AttributeError(name)
        return self.mean[_place(name, len(self.presliding))]

    def errors(self) -> dict[str, Array]:
        """The standard errors of ``links`` and of each of `PER_JOINT`."""
        errors = np.sqrt(np.diag(self.covariance))
        return {name: errors[_place(name, len(self.presliding))] for name in ("links", *PER_JOINT)}

    def predict(self, observations: Observations) -> Array:
        """The efforts, shape (F, J)."""
        design = _design(self, observations, *_rigid_terms(Dynamics(self.robot, False), observations))
        return np.einsum("fjp,jp->fj", design, self.linear()[0])

    def linear(self) -> tuple[Array, Array]:
        """Each effort's coefficients, shape (J, 10 J + 7), and their derivatives by ``mean``.

        They multiply the joint's row of the regressor, its `drive_terms` in N·m, and the gravity torque.
        """
        count = len(self.presliding)
        joints, links = np.arange(count), np.arange(10 * count)
        slopes = np.zeros((count, len(links) + len(DRIVE_TERMS) + 1, len(self.mean)))
        slopes[:, links, links] = self.gain[:, None]
        for column, name in enumerate(DRIVE_TERMS, len(links)):
            slopes[joints, column, _place(name, count).start + joints] = 1 if name == "offset" else self.gain
        coefficients = slopes @ self.mean
        coefficients[:, -1] = -self.gain * self.gravity_removed
        per_gain = coefficients / np.where(self.gain == 0, np.inf, self.gain)[:, None]
        per_gain[:, len(links)] = 0  # the offset is in the efforts' own unit
        slopes[joints, :, _place("gain", count).start + joints] = per_gain
        return coefficients, slopes


def fit_efforts(robot: Robot, observations: Observations, unit: str | None = None) -> EffortModel:
    """The likeliest model of an arm with mass and without coupled joints.

    ``unit`` is ``Nm``, ``A``, or None to take efforts of about the right size for torques.
    """
    observations, dynamics = observations.thinned(), Dynamics(robot, False)
    regressor, gravity = _rigid_terms(dynamics, observations)
    usable = ((abs(observations.effort) > 0).sum(axis=0) > FEWEST_WINDOWS).astype(float)
    weights = (1 - (1 - REST_WEIGHT) * observations.rest) * np.isfinite(observations.effort) * usable
    presliding, torques = np.full(len(usable), USUAL_PRESLIDING), regressor @ dynamics.parameters
    drives = drive_terms(
        observations.speed, observations.acceleration, observations.state(presliding), torques
    )
    friction = usual_friction(robot)
    gain, gravity_removed, are_torques = first_gains(
        observations.effort, torques, gravity, friction, drives, weights, unit
    )

    centre = _centre(robot, dynamics, gain, are_torques)
    unshown = friction * (observations.rest.mean(axis=0) > IDLE)
    doubt = _prior(dynamics, rms(observations.effort), unshown, drives, gain, are_torques)
    model = EffortModel(robot, centre, np.diag(doubt**2), presliding, gravity_removed, are_torques)
    # The load on the gears and the presliding travel enter the terms themselves, so they take a second pass.
    design = _design(model, observations, regressor, gravity)
    model = _maximise(model, _grams(design, observations, weights), len(design), centre, doubt)
    model = replace(model, presliding=_best_presliding(model, observations, regressor, gravity, weights))
    design = _design(model, observations, regressor, gravity)
    return _maximise(model, _grams(design, observations, weights), len(design), centre, doubt)


def usual_friction(robot: Robot) -> Array:
    """Each joint's Coulomb friction by the URDF or, where that gives none, by the size of its drive."""
    sized = worst_loads(robot)[1]
    rated = np.where(robot.effort_limit <= OVERSIZED * sized, robot.effort_limit, sized)
    return np.where(robot.friction > 0, robot.friction, USUAL_FRICTION * rated)


def _place(name: str, joints: int) -> slice:
    """Where a parameter is in `EffortModel.mean`."""
    if name == "links":
        return slice(0, 10 * joints)
    first = (10 + PER_JOINT.index(name)) * joints
    return slice(first, first + joints)


def _rigid_terms(dynamics: Dynamics, observations: Observations) -> tuple[Array, Array]:
    """The regressor and the gravity torques."""
    motion = (observations.position, observations.speed, observations.acceleration)
    return dynamics.terms(*motion, with_tool=False).regressor, dynamics.gravity(observations.position)


def _design(model: EffortModel, observations: Observations, regressor: Array, gravity: Array) -> Array:
    """What the coefficients of `EffortModel.linear` multiply, shape (F, J, 10 J + 7)."""
    state, load = observations.state(model.presliding), regressor @ model.links
    drives = drive_terms(observations.speed, observations.acceleration, state, load)
    return np.concatenate([regressor, drives, gravity[..., None]], axis=-1)


def _grams(design: Array, observations: Observations, weights: Array) -> Array:
    """For each joint, the Gram matrix of its smoothed terms, with the effort as the last."""
    effort = observations.effort
    # The speed of a joint that never moves is noise, which says nothing of its rotor or its friction.
    design[:, observations.rest.all(axis=0), -len(DRIVE_TERMS) : -1] = 0
    tables = (
        smoothed(np.column_stack([design[:, j], effort[:, j]]) * weights[:, j, None], SMOOTHING)
        for j in range(effort.shape[1])
    )
    return np.array([table.T @ table for table in tables])


def _centre(robot: Robot, dynamics: Dynamics, gain: Array, are_torques: bool) -> Array:
    """The prior's mean, which is what the URDF says. A current always includes some friction."""
    known = {
        "armature": robot.pinocchio().armature,
        "coulomb": robot.friction if are_torques else usual_friction(robot),
        "viscous": robot.damping,
        "gain": gain,
    }
    return np.concatenate([dynamics.parameters, *(known.get(name, 0 * gain) for name in PER_JOINT)])


def _prior(
    dynamics: Dynamics, efforts: Array, unshown: Array, drives: Array, gain: Array, are_torques: bool
) -> Array:
    """The prior's standard deviations. Any one drive term may account for all of its joint's RMS effort.

    An idle joint may have had next to none, so a term may also be as large as its ``unshown`` friction.
    """
    torques = np.maximum(efforts / np.where(gain == 0, np.inf, abs(gain)), unshown * (gain != 0))
    doubts = dict(zip(DRIVE_TERMS, (torques[:, None] / np.maximum(rms(drives), LEAST_MOTION)).T, strict=True))
    doubts["load_friction"] = np.minimum(doubts["load_friction"], MOST_LOAD_FRICTION)
    doubts["offset"], doubts["gain"] = 0.3 * efforts * (gain != 0), GAIN_DOUBT[are_torques] * abs(gain)
    return np.concatenate([_link_prior(dynamics), *(doubts[name] for name in PER_JOINT)])


def _link_prior(dynamics: Dynamics) -> Array:
    """How far each inertial parameter may be from the URDF's: cables, covers and tools are often left out.

    A link may be off by 30% of its mass and 3% of the arm's, the last by 10% more, at 15% of the reach.
    """
    masses = dynamics.parameters[::10]
    lengths = (0.15 * dynamics.reach) ** np.array([0, 1, 1, 1, 2, 2, 2, 2, 2, 2])
    doubts = 0.3 * masses + 0.03 * masses.sum()
    doubts[-1] += 0.1 * masses.sum()
    return np.outer(doubts, lengths).ravel()


def _maximise(model: EffortModel, grams: Array, windows: int, centre: Array, doubt: Array) -> EffortModel:
    """The posterior's mode. Each joint's noise is estimated from its own residual as the steps go."""
    scale, least = np.where(doubt > 0, doubt, np.inf), np.full(len(centre), -np.inf)
    for place in (_place(name, len(grams)) for name in NEVER_NEGATIVE):
        least[place] = -centre[place] / scale[place]
    for _ in range(STEPS):
        coefficients, slopes = model.linear()
        signed = np.column_stack([-coefficients, np.ones(len(grams))])
        overlaps = np.einsum("jab,jb->ja", grams, signed)
        left = np.maximum((overlaps * signed).sum(axis=1), 1e-9 * grams[:, -1, -1]) + 1e-30
        trust = (grams[:, -1, -1] > 0) * windows / (ALIKE * left)
        slopes = slopes * doubt  # so that the prior is a unit Gaussian
        information = (trust[:, None, None] * slopes.swapaxes(1, 2) @ grams[:, :-1, :-1] @ slopes).sum(axis=0)
        here = (model.mean - centre) / scale
        pull = np.einsum("j,jap,ja->p", trust, slopes, overlaps[:, :-1]) + information @ here
        information += np.eye(len(centre))
        model = replace(model, mean=centre + doubt * _solve_bounded(information, pull, least))
    model = replace(model, mean=np.where(least > -np.inf, np.maximum(model.mean, 0), model.mean))  # rounding
    return replace(model, covariance=np.linalg.inv(information) * np.outer(doubt, doubt))


def _solve_bounded(information: Array, pull: Array, least: Array) -> Array:
    """Solve the normal equations, holding each unknown that would fall below its ``least`` at that."""
    free = np.ones(len(pull), bool)
    while True:
        solution = np.where(free, 0, least)
        solution[free] = np.linalg.solve(
            information[np.ix_(free, free)], (pull - information @ solution)[free]
        )
        worst = np.argmin(solution - least)
        if solution[worst] >= least[worst]:
            return solution
        free[worst] = False


def _best_presliding(
    model: EffortModel, observations: Observations, regressor: Array, gravity: Array, weights: Array
) -> Array:
    """For each joint, the one of `PRESLIDING` that leaves the least residual."""
    predicted = np.einsum("fjp,jp->fj", _design(model, observations, regressor, gravity), model.linear()[0])
    level = model.gain * (model.coulomb + model.load_friction * abs(regressor @ model.links))
    change = observations.states - observations.state(model.presliding)[..., None]
    residual = np.nan_to_num(observations.effort - predicted)[..., None] - level[..., None] * change
    left = np.square(residual * weights[..., None]).sum(axis=0)
    return PRESLIDING[
        np.argmin((left + 1e-30) * np.where(PRESLIDING == USUAL_PRESLIDING, CLEARLY_BETTER, 1), axis=1)
    ]
